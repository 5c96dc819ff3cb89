"""`sixgun-server bench`: real play beside the least that gRPC and the disk could cost."""
