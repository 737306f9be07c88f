"""What `tickbridge inspect` finds out about a game. Private: the command is the interface."""
