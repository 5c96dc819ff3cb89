"""Submitted bots, and the workers and slots that run them."""
