"""One match on this machine."""
