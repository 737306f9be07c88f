"""Operates a launched game as a person does. docs/protocol.md specifies its commands."""
