"""The journal of live matches, and the archive of finished ones."""
