"""What the networks for Monster Gunslingers are told of a table."""
