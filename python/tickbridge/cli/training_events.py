"""What `train` tells the stream of JSON lines."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from tickbridge.cli import stream

if TYPE_CHECKING:
    from tickbridge.train.run import Run


def tell_progress(run: "Run") -> None:
    from tickbridge.train.report import Progress

    stream.emit("training", **asdict(Progress.of(run)))


def tell_curves(run: "Run") -> None:
    for name, learner in run.trained.items():
        stream.emit("curve", behavior=name, points=learner.curve)


def tell_policies(run: "Run") -> None:
    """Call it when the run has ended, however it did."""
    if not (stream.is_open() and run.is_saved):
        return
    tell_progress(run)
    tell_curves(run)
    for name in run.trained:
        files = {"model": run.folder.model(name), "policy": run.folder.model(name, ".tbpolicy")}
        written = {key: path if path.is_file() else None for key, path in files.items()}
        stream.emit("trained", behavior=name, **written)
