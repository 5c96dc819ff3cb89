"""Runs a bot under bubblewrap on Linux, for workers and `sixgun try`.

This package is internal: it is not promised to users.
"""
