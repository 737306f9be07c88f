"""`--from`: the plays of people, and the launch in which they repeat."""

from collections.abc import Sequence
from dataclasses import replace

from tickbridge.errors import InputError
from tickbridge.recording import Recording
from tickbridge.recording.replayer import as_recorded
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.driver.recorded_route import read_route
from tickbridge.testing.driver.route import CallMethod, RouteStep, WaitFor, Write

_OWN_PARAMETERS = "tickbridge."


def read_plays(run: RunSpec, paths: Sequence[str]) -> tuple[RunSpec, list[list[RouteStep]]]:
    """The first recording fills in what the run leaves open, such as the seed and the scene.

    Raises:
        InputError: One has no input, or began otherwise than the run will.
    """
    plays: list[list[RouteStep]] = []
    for path in paths:
        recording = Recording(path)
        steps = read_route(recording)
        if all(isinstance(step, WaitFor | Write | CallMethod) for step in steps):
            raise InputError(
                f"{path} holds no play of a person or a test. Make one with `tickbridge record`."
            )
        if recording.saves != {} and run.saves is None:
            raise InputError(f"{path} began with saves. Give the same folder with --saves.")
        parameters = {
            name: value
            for name, value in recording.parameters.items()
            if not name.startswith(_OWN_PARAMETERS)
        }
        if not plays:
            seed = run.seed or recording.seed
            run = replace(as_recorded(run, recording), parameters=parameters | dict(run.parameters))
            run = replace(run, seed=seed)
        if (recording.seed or 0) != (run.seed or 0):
            raise InputError(
                f"{path} was played with seed {recording.seed}, and would go another way with "
                f"seed {run.seed}. Explore from it in a run of its own, with no --seed."
            )
        plays.append(steps)
    return run, plays
