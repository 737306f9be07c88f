"""Keeps a launched game from harming anything: docs/isolation.md says what is held, and where."""
