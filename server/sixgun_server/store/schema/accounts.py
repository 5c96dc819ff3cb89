"""Owners, bots, versions, tokens, invites, and the record of voids and bans."""
