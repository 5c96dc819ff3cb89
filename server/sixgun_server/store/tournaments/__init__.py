"""Tournaments and their entries. Their results are read from the archive, and kept nowhere else."""
