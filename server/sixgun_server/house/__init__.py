"""House bots, which play over gRPC from processes of their own."""
