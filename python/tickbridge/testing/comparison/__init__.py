"""Plays policies or skills on the same seeds, and ranks them."""
