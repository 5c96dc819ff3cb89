"""What the networks for 25 Outlaws are told of a table."""
