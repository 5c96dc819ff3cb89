"""The bots that come with Sixgun, written on the public SDK alone."""
