"""Several nodes on one PostgreSQL: who hosts each ladder, and how the others reach it."""
