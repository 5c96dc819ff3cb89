"""Ladders, their standings and their tournaments."""
