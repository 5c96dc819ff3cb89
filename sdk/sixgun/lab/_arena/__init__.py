"""Runs of many matches, and their statistics."""
