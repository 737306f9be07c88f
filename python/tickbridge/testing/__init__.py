"""Tests games: by scripts, by exploring, by scenarios, and by inspecting their agents."""
