"""Assembles a node and runs it: start-up, ports, TLS and the demo."""
