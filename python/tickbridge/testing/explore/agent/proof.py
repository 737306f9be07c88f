"""Shortens the route to a lead, and then proves it in a fresh game, which is recorded."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import dist
from pathlib import Path

from tickbridge.testing.explore.agent import hazards
from tickbridge.testing.explore.agent.leads import Lead, cause_of
from tickbridge.testing.explore.agent.search import FROZEN, Search
from tickbridge.testing.explore.agent.walk import (
    DECISIONS_PER_SECOND,
    Input,
    Place,
    Play,
    Walk,
    start,
)

MARGIN = 150  # decisions, for the judging and the proof of what a walk may yet find
_GRACE = 10  # decisions after a route's end, in which the lead may still show
_AFTERMATH = 5  # decisions that a recording goes on for
_SHOWN_STRUGGLE = 5 * DECISIONS_PER_SECOND
_SECOND_STRUGGLE = 30 * DECISIONS_PER_SECOND
_TRIES = {"target": 3, "crash": 5}  # of shorter routes; a crash costs a launch each time
_OTHER_TRIES = 14
_SHARED_RECORDING = 2 * DECISIONS_PER_SECOND
_SAME_SPOT = 2  # cells
_MOST_PROOFS = 3  # of one target
_SAME_PLACE = 0.1  # cells
_NO_TICKS = "The budget ran out before a fresh game could confirm it. Raise --ticks."
_OTHER_WAY = (
    "Given the same input, a fresh game went another way after {seconds:g} s. So it probably "
    "depends on more than its seed and its input, such as threads, the real clock or a file."
)
_SAME_WAY = (
    "Given the same input, a fresh game went the same way, and this did not happen. It probably "
    "depends on chance that the seed does not reach, on threads, or on the machine's load."
)


def cost(lead: Lead) -> int:
    """The most decisions that proving it takes."""
    waits = {
        "out_of_world": hazards.FALL_SECONDS * DECISIONS_PER_SECOND,
        "stuck": _SECOND_STRUGGLE + _SHOWN_STRUGGLE + len(lead.inputs or ()),
    }
    return len(lead.inputs or ()) + _GRACE + _AFTERMATH + waits.get(lead.kind, 0)


def find_parting(trail: Sequence[Place | None], walk: Walk, distance: float) -> int | None:
    """The number of inputs after which the walk was first farther than that from the trail."""
    for decisions, (was, moment) in enumerate(zip(trail, walk.moments, strict=False)):
        now = moment.place
        if was and (not now or len(now) != len(was) or dist(was, now) > distance):
            return decisions
    return None


class Prover:
    """It plays on the engines of a search.

    Args:
        folder: For the recordings.
        can_spend: Whether so many decisions may go on a try that is not needed.
    """

    def __init__(self, search: Search, folder: Path, can_spend: Callable[[int], bool]) -> None:
        self._search = search
        self._folder = folder
        self._can_spend = can_spend
        self._rest = search.pilot.controls.rest
        self._names: dict[Lead, str] = {}
        self._copies_are_true = False  # A new process has repeated a route to a target.

    def prove(self, lead: Lead) -> Play[None]:
        """A target whose route fails goes back to the search, a few times."""
        lead.is_settled = True
        lead.proofs += 1
        found = (lead.inputs, lead.trail)
        if lead.kind == "stuck" and self._can_spend(0) and (yield from self._escapes(lead)):
            self._search.dismiss(lead)
            return
        yield from self._shorten(lead)
        yield from self.confirm(lead)
        if not lead.confirmed and found[0] is not lead.inputs and self._can_spend(cost(lead)):
            lead.inputs, lead.trail = found
            yield from self.confirm(lead)
        if lead.kind == "target" and not lead.confirmed and lead.proofs < _MOST_PROOFS:
            lead.inputs, lead.is_settled = None, False

    def confirm(self, lead: Lead) -> Play[Walk]:
        """Plays the lead's route as it is. The recording stays even if nothing shows."""
        assert lead.inputs is not None
        # Copies share any chance from before the first tick, which a replay would not repeat.
        is_new_process = lead.kind != "target" or not self._copies_are_true
        walk = yield from start(self._path(lead), is_new_process)
        if walk.now.is_cut:
            lead.doubt = lead.doubt or _NO_TICKS
            return walk
        lead.recording = self._path(lead)
        lead.confirmed = yield from self._play(lead, lead.inputs, walk)
        lead.exchange, length = walk.now.exchange, walk.route.length
        if lead.confirmed and lead.kind == "out_of_world":
            search = self._search
            size, has_bounds = search.archive.size, search.has_bounds
            lead.confirmed = yield from hazards.has_left(walk, self._rest, size, has_bounds)
        elif lead.kind == "stuck":
            yield from walk.follow(islice(self._search.pilot.wander(), _SHOWN_STRUGGLE))
            lead.confirmed &= self._is_trapped(lead, walk)
        else:
            yield from walk.follow([self._rest] * _AFTERMATH)
        yield from walk.finish()
        self._search.note_other_walk(walk)
        if lead.kind == "script_error":  # One that is only printed comes late.
            sightings = (sighting for moment in walk.moments for sighting in moment.sightings)
            lead.confirmed = any(
                s.kind == lead.kind and cause_of(s) == lead.cause for s in sightings
            )
        if lead.confirmed:
            self._copies_are_true |= lead.kind == "target"
            lead.take_route(walk, length)
            self._share(lead, walk)
        else:
            lead.doubt = self._explain_failure(lead, walk)
        return walk

    def _explain_failure(self, lead: Lead, walk: Walk) -> str:
        if walk.now.is_cut:
            return _NO_TICKS
        parting = find_parting(lead.trail, walk, _SAME_PLACE * self._search.archive.size)
        if parting is None:
            return _SAME_WAY
        return _OTHER_WAY.format(seconds=parting / DECISIONS_PER_SECOND)

    def _share(self, lead: Lead, walk: Walk) -> None:
        """Targets that lie together need only one fresh game."""
        targets = self._search.leads.targets
        for length, moment in enumerate(walk.moments):
            for sighting in moment.sightings:
                other = targets.get(sighting.text) if sighting.kind == "reached" else None
                if lead.kind != "target" or other is None or other.is_settled:
                    continue
                own = length if other.inputs is None else len(other.inputs)
                if walk.route.length <= own * 1.25 + _SHARED_RECORDING:
                    other.take_route(walk, length)
                    other.is_settled = other.confirmed = True
                    other.recording, other.exchange = lead.recording, moment.exchange
                    other.tick = self._search.clock() if other.tick is None else other.tick

    def _path(self, lead: Lead) -> Path:
        if lead not in self._names:
            label = lead.text if lead.kind == "target" else lead.kind
            label = re.sub(r"[^A-Za-z0-9_]+", "-", label)[-60:].strip("-")
            self._names[lead] = f"{len(self._names) + 1}-{label}.tbrec"
        return self._folder / self._names[lead]

    def _play(self, lead: Lead, inputs: list[Input], walk: Walk) -> Play[bool]:
        """Stops as soon as the lead shows."""
        if lead.kind == "stuck":
            yield from walk.follow(inputs)
            if lead.cause == FROZEN:
                yield from walk.follow(
                    islice(self._search.pilot.wander(), hazards.FROZEN_SUSPICION)
                )
            return self._is_trapped(lead, walk)
        for pressed in [*inputs, *[self._rest] * _GRACE]:
            if self._shows(lead, walk) or walk.now.over:
                break
            yield from walk.step(pressed)
        return self._shows(lead, walk)

    def _shows(self, lead: Lead, walk: Walk) -> bool:
        search = self._search
        radius = search.radius(lead.kind, lead.position)
        if lead.kind == "out_of_world":
            if not walk.now.place or not hazards.seems_to_leave(walk, search.has_bounds):
                return False
            # Before any search, as with an earlier run's route, no ground is known.
            gap = hazards.find_gap(walk, search.archive)
            return not search.archive.ground or lead.is_near(gap, radius or 0)
        kind = "reached" if lead.kind == "target" else lead.kind
        return any(
            sighting.kind == kind and cause_of(sighting) == lead.cause
            for sighting in walk.now.sightings
        )

    def _is_trapped(self, lead: Lead, walk: Walk) -> bool:
        """Whether the player is where the search found no way out."""
        size = self._search.archive.size
        if walk.now.over:
            return False
        if lead.cause == FROZEN:
            is_frozen = hazards.is_frozen(walk, hazards.FROZEN_SUSPICION)
            return is_frozen and lead.is_near(walk.now.place, _SAME_SPOT * size)
        places = [moment.place for moment in walk.moments[-DECISIONS_PER_SECOND:]]
        return any(place and lead.is_near(place, size) for place in places)

    def _escapes(self, lead: Lead) -> Play[bool]:
        """A second struggle, with other inputs."""
        assert lead.inputs is not None
        walk = yield from start()
        if not (yield from self._play(lead, lead.inputs, walk)):
            return False
        archive = self._search.archive
        for pressed in islice(self._search.pilot.wander(), _SECOND_STRUGGLE):
            yield from walk.step(pressed)
            if walk.now.over or not walk.now.place:
                return not walk.now.is_cut
            if walk.stands and not lead.is_near(walk.now.place, _SAME_SPOT * archive.size):
                return True
        return False

    def _shorten(self, lead: Lead) -> Play[None]:
        if lead.cause == "hung":  # Each try would take a time-out.
            return
        failed: list[list[Input]] = []
        for _ in range(_TRIES.get(lead.kind, _OTHER_TRIES)):
            assert lead.inputs is not None
            inputs = next((each for each in self._shortcuts(lead) if each not in failed), None)
            if inputs is None or not self._can_spend(len(inputs) + _GRACE):
                return
            walk = yield from start()
            shows = yield from self._play(lead, inputs, walk)
            length = len(inputs) if lead.kind == "stuck" else walk.route.length
            yield from walk.finish()
            self._search.note_other_walk(walk)
            if shows and length < len(lead.inputs):
                lead.take_route(walk, length)
            else:
                failed.append(inputs)

    def _shortcuts(self, lead: Lead) -> Iterator[list[Input]]:
        """The route by the best known way to one of its places, and then without stretches."""
        assert lead.inputs is not None
        inputs, archive = lead.inputs, self._search.archive
        ground = {cell.spot: cell for cell in reversed(archive.cells.values()) if cell.stands}
        joins = []
        for index, place in enumerate(lead.trail if archive.size else ()):
            cell = ground.get(archive.spot(lead.stage, place))
            if (
                place
                and cell
                and cell.place
                and index - cell.route.length >= max(5, len(inputs) / 5)
            ):
                # The rest is likelier to work the nearer the two places are, and the shorter it is.
                doubt = 1 + 6 * dist(place, cell.place) / archive.size + (len(inputs) - index) / 20
                joins.append(((index - cell.route.length) / doubt, index, cell))
        for _, index, cell in sorted(joins, key=lambda join: -join[0])[:4]:
            yield cell.route.inputs() + inputs[index:]
        for parts in (2, 4, 8) if lead.kind != "target" else ():
            if (step := len(inputs) // parts) >= 2:
                yield from (inputs[: n * step] + inputs[(n + 1) * step :] for n in range(parts))
