"""Records a person who plays a game, and writes that play as a test."""
