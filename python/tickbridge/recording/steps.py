"""How the driver's steps went. In a game without agents, a replay has nothing else to compare."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from tickbridge.recording.comparison import Difference

_ENDING_COMMANDS = ("tickbridge.driver.perform", "tickbridge.driver.finish")


def outcome_of(command: str, result: Any) -> dict[str, Any] | None:
    """The fields of a `steps` event, if this call has ended a list of steps."""
    if command not in _ENDING_COMMANDS or not isinstance(result, dict):
        return None
    problem = result.get("problem", {}).get("text", "")
    return {"tick": result["tick"], "starts": result["starts"], "problem": problem}


def compare_steps(
    recorded: Mapping[str, Any], replayed: Mapping[str, Any], exchange: int, engine: int
) -> Difference | None:
    """Problems' texts are not compared, since they may hold names that Godot makes up."""
    tick = recorded["tick"]
    starts = zip_longest(recorded["starts"], replayed["starts"])
    late = next(((old, new) for old, new in starts if old != new), None)
    if replayed["problem"] and not recorded["problem"]:
        tick, what = replayed["tick"], f"a step cannot be done now: {replayed['problem']}"
    elif late:
        tick = min(start for start in late if start is not None)
        what = "a step begins at another tick, as the one before it takes another time"
    elif recorded["problem"] and not replayed["problem"]:
        what = f"a step no longer ends with this: {recorded['problem']}"
    else:
        return None
    return Difference(exchange, engine, what, tick=tick)
