"""Finds, builds, versions and runs bots. It is internal to Sixgun, and not promised to users.

Import from its modules: this file stays empty so that a bot's process starts quickly.
"""
