"""Ladders and their standings."""
