"""Has the game in outgoing/ try things."""

from tickbridge import Actions
from tickbridge.running.launcher import open_hub
from tickbridge.running.run_spec import RunSpec

_MOST_TICKS = 20_000


def start(game, **run):
    return open_hub(RunSpec(str(game), **run))


def attempt(hub, way, *arguments):
    hub.call("attempt", way, list(arguments))
    for _ in range(_MOST_TICKS):
        hub.send(dict.fromkeys(hub.receive(), Actions(heuristic=True)))
        if (outcome := hub.call("outcome")) is not None:
            return outcome
    raise AssertionError(f"{way} never ended:\n{hub.output()}")


def stopped(hub, kind):
    return [stop.what for stop in hub.watch.stopped if stop.kind == kind]


def contents(folder):
    """Of all but Godot's import cache."""
    paths = (path for path in folder.rglob("*") if ".godot" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in paths}
