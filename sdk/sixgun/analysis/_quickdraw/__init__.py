"""Quick Draw by tables: the race for each target, and the timing of cards."""
