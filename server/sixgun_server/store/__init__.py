"""The database: accounts, ladders, the journal of live matches and the archive of the rest."""
