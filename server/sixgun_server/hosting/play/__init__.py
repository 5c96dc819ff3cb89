"""Matches in play, and their recovery."""
