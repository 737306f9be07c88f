"""Writes a run's policies: the one to use, the last one, and a few earlier ones."""

import logging
from collections.abc import Mapping
from pathlib import Path

from tickbridge.errors import BridgeError
from tickbridge.export import export_policy
from tickbridge.train.export import export
from tickbridge.train.folder import EARLIER, LAST, RunFolder
from tickbridge.train.learner import Learner
from tickbridge.train.network.actor_critic import Snapshot

_log = logging.getLogger("tickbridge")


def publish(folder: RunFolder, uses_best: Mapping[Learner, bool]) -> None:
    """A behavior whose export fails does not cost the others theirs."""
    failure = None
    for learner, best in uses_best.items():
        try:
            _publish(folder, learner, best)
        except BridgeError as error:
            failure = error
    if failure:
        raise failure


def _publish(folder: RunFolder, learner: Learner, uses_best: bool) -> None:
    name, selection = learner.spec.name, learner.selection
    if uses_best and selection.best:
        _write(folder, learner, selection.best.snapshot, "")
        _write(folder, learner, None, LAST)
    else:
        _write(folder, learner, None, "", LAST)
    for steps, snapshot in selection.earlier:
        if not folder.model(name, within=f"{EARLIER}/{steps}").exists():
            _write(folder, learner, snapshot, f"{EARLIER}/{steps}")
    while selection.dropped:
        folder.remove_models(name, f"{EARLIER}/{selection.dropped.pop()}")


def _write(folder: RunFolder, learner: Learner, snapshot: Snapshot | None, *places: str) -> None:
    model, name = export(learner.actor.copy(snapshot)), learner.spec.name

    def paths(suffix: str) -> list[Path]:
        return [folder.model(name, suffix, within) for within in places]

    folder.write(dict.fromkeys(paths(".onnx"), model.SerializeToString()))
    try:
        compiled = export_policy(model, learner.spec)
    except BridgeError as error:
        # A user's own encoder may have an operator that games lack. A stale file must not stay.
        for path in paths(".tbpolicy"):
            folder.remove(path)
        if "" in places:
            _log.warning("'%s' has no .tbpolicy file. %s", name, error)
    else:
        folder.write(dict.fromkeys(paths(".tbpolicy"), compiled))
