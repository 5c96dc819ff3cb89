"""All that is kept: the schema, the journal of live matches and the archive of finished ones."""
