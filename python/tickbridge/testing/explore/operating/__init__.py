"""The stage that operates whatever a game shows: controls, things in its world, keys and text."""
