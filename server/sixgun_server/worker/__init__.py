"""Runs submitted bots in sandboxes, as a client of the server."""
