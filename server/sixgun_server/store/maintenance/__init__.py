"""Work on a whole database: backups, copies, rebuilds, pruning and erasure."""
