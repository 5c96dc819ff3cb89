"""Live matches, the bots connected to them, recovery, and which node hosts a ladder."""
