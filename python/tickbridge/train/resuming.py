"""Which settings a run takes over: from its own checkpoint, or from the run that it starts from."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tickbridge.errors import InputError
from tickbridge.train.folder import RunFolder
from tickbridge.train.settings import check, combine, resolve

NOTHING_SAVED: Mapping[str, Any] = {
    "chosen": {},
    "policies": {},
    "behaviors": [],
    "lesson": 0,
    "self_play": None,
}
_SHAPE = ("hidden", "layers", "memory", "normalise")
_BIAS_OF_A_PART = r"actor\.encoder\.parts\.\d+\.bias"
_LIMITS = ("steps", "minutes")
NOT_REMEMBERED = ("device", "threads", "show", "timeout", "game_output", "allow")


def choose(
    saved: Mapping[str, Any], now: Mapping[str, Any]
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Returns the run's chosen settings, and the behaviors that `init_from` gives it."""
    # A new limit takes the place of both old ones, and the machine may be another one.
    dropped = (*NOT_REMEMBERED, *(_LIMITS if now.keys() & set(_LIMITS) else ()))
    chosen = check(combine({k: v for k, v in saved["chosen"].items() if k not in dropped}, now))
    for name in (behavior["spec"]["name"] for behavior in saved["behaviors"]):
        before, after = resolve(saved["chosen"], name), resolve(chosen, name)
        for key in ("algo", *_SHAPE):
            if (value := getattr(before, key)) != getattr(after, key):
                raise InputError(
                    f"This run began with {key} = {'its default' if value is None else value}, "
                    f"which cannot change to {getattr(after, key)}. Leave the setting out, or "
                    "train again with another --out."
                )
    if saved["behaviors"] or not chosen.get("init_from"):
        return chosen, []
    path = Path(chosen["init_from"])
    folder = RunFolder(path.parent if path.stem == "checkpoint" and path.is_file() else path)
    if not folder.holds_a_run:
        raise InputError(f"--init-from takes another run's folder, and {path} has no checkpoint.")
    donor = folder.load_checkpoint()
    shapes = {name: _shape(each) for name, each in donor["chosen"].get("behaviors", {}).items()}
    inherited = _shape(donor["chosen"])
    if "hidden" not in inherited | chosen:  # Its default follows the sensors, which may have grown.
        hidden = {each["spec"]["name"]: _hidden(each["tensors"]) for each in donor["behaviors"]}
        if len(hidden) == 1:  # That behavior may have another name now.
            (inherited["hidden"],) = hidden.values()
        else:
            shapes |= {n: {"hidden": units} | shapes.get(n, {}) for n, units in hidden.items()}
    inherited["behaviors"] = {name: shape for name, shape in shapes.items() if shape}
    return combine(inherited, chosen), donor["behaviors"]


def changes_the_game(saved: Mapping[str, Any], chosen: Mapping[str, Any]) -> bool:
    """If so, scores from before the resume cannot be held against new ones."""
    before = check(saved["chosen"])
    keys = ("parameters", "scene", "args", "saves", "lessons")
    return any((before.get(key) or None) != (chosen.get(key) or None) for key in keys)


def _shape(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: table[key] for key in _SHAPE if key in table}


def _hidden(tensors: Mapping[str, Any]) -> int:
    """The last of an encoder's parts is a hidden layer."""
    return [len(v) for k, v in tensors.items() if re.fullmatch(_BIAS_OF_A_PART, k)][-1]
