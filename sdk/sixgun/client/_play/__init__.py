"""Playing on a ladder: the play stream, reconnection, and checks of what the server sent."""
