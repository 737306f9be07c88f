"""Writes a run's policies: the one to use, the last one, and a few earlier ones."""

import functools
import logging
from collections.abc import Mapping
from pathlib import Path

import onnx

from tickbridge.bridge.specs import BehaviorSpec, pack_settings
from tickbridge.errors import BridgeError
from tickbridge.export import export_policy
from tickbridge.export.calibration import with_calibration
from tickbridge.policy.notes import TRAINING, with_notes
from tickbridge.train.export import export
from tickbridge.train.folder import EARLIER, LAST, RunFolder
from tickbridge.train.learner import Learner
from tickbridge.train.network.actor_critic import Snapshot
from tickbridge.train.selection import Assessment, Candidate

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


def compile_policy(learner: Learner, snapshot: Snapshot | None) -> bytes:
    """Returns the .tbpolicy of a snapshot, or of the last policy. Raises `BridgeError`."""
    return _compile(export(learner.actor.copy(snapshot)).SerializeToString(), learner.spec)


@functools.lru_cache(maxsize=2)  # The policy that was calibrated is published next.
def _compile(model: bytes, spec: BehaviorSpec) -> bytes:
    return export_policy(onnx.load_from_string(model), spec)


def _publish(folder: RunFolder, learner: Learner, uses_best: bool) -> None:
    name, selection = learner.spec.name, learner.selection
    if uses_best and selection.best:
        _write(folder, learner, selection.best, [""], selection.assessment)
        _write(folder, learner, None, [LAST])
    else:
        _write(folder, learner, None, ["", LAST], selection.assessment)
    for each in selection.earlier:
        if not folder.model(name, within=f"{EARLIER}/{each.steps}").exists():
            _write(folder, learner, each, [f"{EARLIER}/{each.steps}"])
    while selection.dropped:
        folder.remove_models(name, f"{EARLIER}/{selection.dropped.pop()}")


def _write(
    folder: RunFolder,
    learner: Learner,
    candidate: Candidate | None,
    places: list[str],
    assessment: Assessment | None = None,
) -> None:
    """With no candidate, it writes the last policy."""
    name = learner.spec.name
    model = export(learner.actor.copy(candidate and candidate.snapshot)).SerializeToString()

    def paths(suffix: str) -> list[Path]:
        return [folder.model(name, suffix, within) for within in places]

    folder.write(dict.fromkeys(paths(".onnx"), model))
    try:
        compiled = _compile(model, learner.spec)
    except BridgeError as error:
        # A user's own encoder may have an operator that games lack. A stale file must not stay.
        for path in paths(".tbpolicy"):
            folder.remove(path)
        if "" in places:
            _log.warning("'%s' has no .tbpolicy file. %s", name, error)
        return
    compiled = with_notes(compiled, {TRAINING: _describe_training(learner, candidate, assessment)})
    compiled = with_calibration(compiled, assessment.handicaps if assessment else ())
    folder.write(dict.fromkeys(paths(".tbpolicy"), compiled))


def _describe_training(
    learner: Learner, candidate: Candidate | None, assessment: Assessment | None
) -> bytes:
    """The lines that the editor shows for a policy."""
    settings = learner.settings
    facts = {
        "algorithm": settings.algo.upper(),
        "steps": f"{(candidate or learner).steps:,}",
        "episodes": None if candidate else f"{learner.episodes:,}",
        "mean return": assessment and assessment.score,
        "skill": "calibrated" if assessment and assessment.handicaps else "default curve",
        "scene": settings.scene,
        "seed": settings.seed,
    }
    return pack_settings((name, str(value)) for name, value in facts.items() if value is not None)
