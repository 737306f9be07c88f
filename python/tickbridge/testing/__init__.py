"""Tests games: by scripts, by exploring, by scenarios, and by inspecting their agents.

The public API, for scripted tests, is this module's `__all__`.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tickbridge.testing.scripted.assertions import expect
    from tickbridge.testing.scripted.failure import GameAssertionError
    from tickbridge.testing.scripted.game import Game
    from tickbridge.testing.scripted.locator import Locator
    from tickbridge.testing.scripted.opening import open_game

# Imported on first use, since pytest imports this package in every project, for the plugin.
_MODULES = {
    "Game": "game",
    "GameAssertionError": "failure",
    "Locator": "locator",
    "expect": "assertions",
    "open_game": "opening",
}

__all__ = ["Game", "GameAssertionError", "Locator", "expect", "open_game"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return getattr(importlib.import_module(f"{__name__}.scripted.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
