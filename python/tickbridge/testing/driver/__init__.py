"""Operates a launched game as a person does. docs/driver.md specifies its commands."""
