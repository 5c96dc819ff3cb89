"""Connections, the schema, migrations, and the leases that fence writes."""
