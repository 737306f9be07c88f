"""The built-in worlds: `sim:NAME` runs NAME.py."""
