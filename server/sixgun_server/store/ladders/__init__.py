"""Ladders, their leases, standings and tournaments."""
