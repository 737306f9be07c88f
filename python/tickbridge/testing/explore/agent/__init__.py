"""Explores a game through an agent of its own, as in Unity and the simulator."""
