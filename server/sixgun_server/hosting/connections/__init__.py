"""Bots' connections to a ladder."""
