"""A tournament's plan, what is left of it to play, and how its entries stand."""
