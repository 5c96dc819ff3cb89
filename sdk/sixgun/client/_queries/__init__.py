"""Blocking calls to a server, with one module for each service."""
