"""The `tickbridge` command."""
