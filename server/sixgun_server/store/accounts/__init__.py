"""Owners, bots, tokens, invites and sanctions."""
