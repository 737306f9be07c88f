"""Sorts an exploration's heat, targets and findings onto the level that each belongs to."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.testing.explore.results import Exploration, Level, Route
from tickbridge.testing.maps import Heat, LevelMap, Mark, RecordingCue, RouteCue
from tickbridge.testing.maps.cues import Cue

MAPS = "maps.json"
VERSION = 1

_MOST_CELLS = 5000  # of one level in that file


def mark_findings(result: Exploration) -> list[Mark]:
    """They are numbered from 1, the confirmed ones first."""
    return [
        Mark(
            finding.kind,
            finding.kind.replace("_", " "),
            finding.position,
            finding.trail,
            _cue(finding.route, finding.tick, finding.recording, finding.exchange),
            confirmed=finding.confirmed,
            number=number,
        )
        for number, finding in enumerate([*result.findings, *result.unconfirmed], 1)
    ]


def lay_out_levels(result: Exploration, findings: list[Mark]) -> list[LevelMap]:
    """One for each scene in which anything has a place. `findings` are from `mark_findings`."""
    marks: dict[str, list[Mark]] = defaultdict(list)
    for finding, mark in zip([*result.findings, *result.unconfirmed], findings, strict=True):
        if finding.position:
            marks[finding.scene or ""].append(mark)
    for target in result.targets:
        if target.position:
            kind = "target" if target.reached else "missed"
            marks[target.scene or ""].append(Mark(kind, target.name, target.position))
    walked = {level.scene: level for level in result.levels}
    maps = []
    for scene in walked | marks:
        level = walked.get(scene) or Level(scene, Heat())
        if scene in walked:
            cue = _cue(level.route, level.tick, None)
        else:
            cue = next((mark.cue for mark in marks[scene] if mark.cue), None)
        maps.append(LevelMap(level.heat, marks.get(scene, []), cue, scene))
    return [each for each in maps if each.dimensions]


def maps_json(result: Exploration) -> bytes:
    """Each level's heat and marks in the game's own coordinates, for an editor to draw."""
    levels = [_level_json(level) for level in lay_out_levels(result, mark_findings(result))]
    return json.dumps({"version": VERSION, "levels": levels}, separators=(",", ":")).encode()


def _cue(
    route: Route | None, tick: int | None, recording: Path | None, exchange: int | None = None
) -> Cue | None:
    if route is not None:
        return RouteCue(tuple(route), tick or 0)
    return RecordingCue(recording, exchange) if recording else None


def _level_json(level: LevelMap) -> dict[str, Any]:
    heat = Heat(_MOST_CELLS)
    heat.absorb(level.heat)
    flat, visits = heat.cells()
    places = flat[:, :2] if level.dimensions == 2 else flat[:, [0, 2, 1]]
    marks = [
        {
            "kind": mark.kind,
            "label": mark.label,
            "position": _rounded(mark.position),
            "trail": _rounded(mark.trail),
            "finding": mark.number - 1 if mark.is_failure else None,
            "confirmed": mark.confirmed,
        }
        for mark in level.marks
    ]
    return {
        "scene": level.scene,
        "dimensions": level.dimensions,
        "cell_size": heat.cell_size,
        "heat": _rounded(np.column_stack([places, visits])),
        "marks": marks,
    }


def _rounded(numbers: Any) -> Any:
    """JSON has no NaN or infinity."""
    finite: NDArray[np.float64] = np.nan_to_num(np.asarray(numbers, np.float64), True, 0, 0, 0)
    return finite.round(2).tolist()
