"""The Sixgun server. Its public surface is its command and `sixgun_server.testing`."""
