"""Training from Python."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tickbridge.errors import InputError
from tickbridge.train.report import Progress
from tickbridge.train.settings import check, combine, read_file

if TYPE_CHECKING:
    from torch import nn

    from tickbridge.policy.loading import Source


class Trained(NamedTuple):
    """One behavior after its training.

    Attributes:
        model: The ONNX file of the policy to use.
        mean_return: Of its last 100 episodes in training, if any has ended.
    """

    model: Path
    steps: int
    episodes: int
    mean_return: float | None


def train(
    game: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    config: str | os.PathLike[str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    policies: "Mapping[str, Source] | None" = None,
    encoder: "nn.Module | Mapping[str, nn.Module] | None" = None,
    callback: Callable[[Progress], object] | None = None,
    cluster: str | None = None,
    **settings: Any,
) -> dict[str, Trained]:
    """Does what `tickbridge train` does, and returns the results by behavior.

    Args:
        game: As for `launch`.
        out: The run's folder.
        config: A TOML file of settings.
        resume: Go on from the checkpoint in `out`.
        overwrite: Replace the run in `out`.
        policies: The behaviors that are not trained, each with a source as for `load_policy`.
        encoder: A module, or one for each of some behaviors, in place of the sensors' own
            encoders. It takes a dict of the normalised sensors, each `[rows, *shape]`, and returns
            `[rows, features]`. The actor and the critic each train a copy of it.
        callback: Is given the `Progress` after each update, a few times a second in between, and
            at the end. If it returns `False`, the run ends as if it had reached its limit. If it
            raises, the run is saved first.
        cluster: The address of a running Ray cluster, whose nodes are to play the games.
        settings: The keys of the file, which these go over.

    Raises:
        InputError: A setting, the folder or the game cannot be used.
        EngineLostError: Every engine was lost. The run is saved, as it is after Ctrl-C.
    """
    if not (callback is None or callable(callback)):
        raise InputError(f"callback must be a function, not {callback!r:.80}.")
    chosen = combine(read_file(Path(config)) if config else {}, check(settings))
    from tickbridge.train.games import open_games
    from tickbridge.train.run import Run, open_run

    def report(run: Run) -> None:
        answer = callback(Progress.of(run)) if callback else None
        if isinstance(answer, bool | np.bool_) and not answer:
            run.stop()

    with open_run(
        Path(out), chosen, resume=resume, overwrite=overwrite, policies=policies, encoder=encoder
    ) as run:
        if run.budget.is_spent:
            run.save()
        else:
            with open_games(run, cluster, game=os.fspath(game)) as games:
                run.train(games, report)
    return {
        name: Trained(run.folder.model(name), each.steps, each.episodes, each.mean_return)
        for name, each in run.trained.items()
    }
