"""The exchange with engines: its tables, its transport, and the hub that answers."""
