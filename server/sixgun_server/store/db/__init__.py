"""Connections, the schema, migrations and backups."""
