"""Work on a whole database: backing it up, restoring it, copying it and rebuilding its indexes."""
