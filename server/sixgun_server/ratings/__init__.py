"""Matchmaking, ratings and tournaments, with no I/O."""
