"""How a game's settings differ from those that a policy was trained with."""

import ctypes
import logging
from pathlib import Path

from tickbridge.bridge.specs import BehaviorSpec, pack_settings
from tickbridge.bridge.transport.native import load_core

ERROR_SIZE = 1024  # TB_POLICY_ERROR_SIZE

_log = logging.getLogger("tickbridge")


def setting_changes(trained: BehaviorSpec, now: BehaviorSpec) -> str:
    """Returns the sentences that a game would show, or an empty text if nothing has changed."""
    changes = ctypes.create_string_buffer(ERROR_SIZE)
    load_core().tb_compare_settings(
        pack_settings(trained.settings), pack_settings(now.settings), changes
    )
    return changes.value.decode(errors="replace")


def warn_of_changes(path: Path, trained: BehaviorSpec, now: BehaviorSpec) -> None:
    if changes := setting_changes(trained, now):
        _log.warning("%s, for the behavior '%s': %s", path, now.name, changes)
