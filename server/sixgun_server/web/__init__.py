"""The HTTP port: the site, its JSON, the metrics and the probes."""
