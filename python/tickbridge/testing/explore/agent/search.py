"""The search: return to a rarely tried place, and go on from there while that finds anything new.

It is Go-Explore (Ecoffet et al., 2019). Most of that method's ticks go on returning, so this one
prefers places that are quick to reach, gets to them by known hops from where it is, and steers.
"""

from collections import deque
from collections.abc import Callable
from math import dist, inf
from random import Random

from tickbridge.testing.explore.agent import hazards
from tickbridge.testing.explore.agent.archive import MAX_ROUTE, Archive, Cell, Goal
from tickbridge.testing.explore.agent.disruptions import Disruptions
from tickbridge.testing.explore.agent.effect import InputEffect
from tickbridge.testing.explore.agent.leads import MAX_FINDINGS, Lead, Leads
from tickbridge.testing.explore.agent.outing import Outing, manoeuvre
from tickbridge.testing.explore.agent.pilot import Controls, Pilot
from tickbridge.testing.explore.agent.walk import (
    DECISIONS_PER_SECOND,
    Input,
    Place,
    Play,
    Sighting,
    Walk,
    start,
)

_STRIDES_2D, _STRIDES_3D = 1.5, 2.5  # the size of a cell; a volume has many more of them
_FRESH_VISITS = 2  # Ground with fewer is news.
_PATIENCE, _PATIENCE_PER_INPUT = 2, 0.03  # decisions without news; more after a long return
_DETOUR_COST = 0.2  # of each decision by which a walk is longer than the best route
_WORTH_HOPPING = 0.8  # of a route's length
_MOST_PLANS = 4  # for one way by hops
_MENU_PATIENCE = 30 * DECISIONS_PER_SECOND  # in a game that has shown no player yet
_DEATH_PATIENCE = 3 * DECISIONS_PER_SECOND
_SAME_PLACE = 4  # cells
_SAME_EDGE_3D = 12  # cells; a level in 3D may be open all round
_MOST_HANDLED = 500
_MOST_GOALS = 50
_CRASHES_TO_SHUN = 2
OUT_OF_WORLD = (
    f"The player left the world here, and the game had not reacted {hazards.FALL_SECONDS} s later."
)
FROZEN = "frozen"  # the cause of being stuck on one point
STUCK = (
    f"The player is stuck here: {hazards.STRUGGLE_SECONDS} s of input found no way out, and the "
    "game went on."
)


class Search:
    """Any number of engines may play `explore_once` at the same time.

    Args:
        has_bounds: The engine tells when the player is outside the world.
        clock: The ticks played so far.
        on_place: Gets each place that exploring comes by.

    Attributes:
        seeds: Routes to try before any other.
        quiet: Decisions since the last new ground, target or finding.
        first_sight: The inputs after which a player was first in play.
        has_long_walk: One was ended at `MAX_ROUTE`.
    """

    def __init__(
        self,
        controls: Controls,
        leads: Leads,
        seed: int,
        *,
        has_bounds: bool,
        clock: Callable[[], int],
        on_place: Callable[[int, Place], None],
    ) -> None:
        self.random = Random(seed)
        self._disruptions = Disruptions(self.random)
        self.pilot = Pilot(controls, self.random, self._disruptions.key_chance)
        self.effect = InputEffect(controls.rest)
        self.archive = Archive()
        self.leads = leads
        self.has_bounds = has_bounds
        self.seeds: deque[list[Input]] = deque()
        self.quiet = 0
        self.first_sight: list[Input] | None = None
        self.first_stage = 0
        self.has_long_walk = False
        self.clock = clock
        self._next: Cell | None = None
        self._on_place = on_place
        self._handled: deque[tuple[int, Place]] = deque(maxlen=_MOST_HANDLED)

    def radius(self, kind: str, place: Place | None) -> float | None:
        """How near two findings of a kind must be to have one cause, if their place matters."""
        if kind in ("script_error", "failed"):
            return None
        is_edge = kind == "out_of_world" and place is not None and len(place) == 3
        return (_SAME_EDGE_3D if is_edge else _SAME_PLACE) * (self.archive.size or float("inf"))

    def explore_once(self, goes_on: Callable[[Walk], bool]) -> Play[Walk]:
        """One walk, from a restart until another is the quicker way to somewhere promising."""
        cell, self._next = self._next, None
        if self.seeds or not (self.archive.size or self.first_sight is None):
            cell = None
        elif cell is None:
            cell = self.archive.choose(self.random, self._goals(), {})
        outing = Outing((yield from start()), goes_on)
        self._take_in(outing)
        if cell:
            cell.tries += 1
            yield from self._return_to(outing, cell)
        else:
            for pressed in self.seeds.popleft() if self.seeds else self.first_sight or []:
                yield from self._step(outing, pressed)

        while not outing.is_done:
            yield from self._roam(outing)
            if outing.is_done:
                break
            here = outing.ground if outing.walk.now.place else None
            costs = self.archive.ways_from(here)[0] if here else {}
            # What is found after a detour gets a long route, which makes each return to it dear.
            detour = _DETOUR_COST * (outing.walk.route.length - here.route.length) if here else 0
            costs = {cell: cost + detour for cell, cost in costs.items()}
            cell = self.archive.choose(self.random, self._goals(), costs)
            is_frozen = hazards.is_frozen(outing.walk, hazards.FROZEN_SUSPICION)
            if is_frozen or cell is None or costs.get(cell, MAX_ROUTE) > cell.route.length:
                self._next = cell
                yield from self._check_for_trap(outing)
                break
            cell.tries += 1
            yield from self._hop_to(outing, cell)
        return outing.walk

    def note_other_walk(self, walk: Walk) -> None:
        """Takes the targets, new trouble and the player's first sight from a proof's walk."""
        place = None
        for length, moment in enumerate(walk.moments):
            place = moment.place or place
            for sighting in moment.sightings:
                if sighting.kind == "target":
                    self.leads.announce(sighting, moment.stage)
                elif sighting.kind in MAX_FINDINGS:
                    placed = sighting._replace(position=sighting.position or place)
                    if not self.leads.find(placed, moment.stage, None):
                        self._report(placed, walk, length)
        seen = next((index for index, moment in enumerate(walk.moments) if moment.place), None)
        if self.first_sight is None and seen is not None:
            self.first_sight = walk.route.inputs()[:seen]
            self.first_stage = walk.moments[seen].stage

    def dismiss(self, lead: Lead) -> None:
        """For a trap that the player has got out of after all."""
        self.leads.findings.remove(lead)
        for cell in self.archive.cells.values():
            if cell.shunned and lead.is_near(cell.place, self.archive.size):
                cell.shunned, cell.has_outcome = False, True

    def _goals(self) -> list[Goal]:
        missing = self.leads.missing
        if len(missing) > _MOST_GOALS:
            missing = self.random.sample(missing, _MOST_GOALS)
        return [Goal(lead.stage, lead.position) for lead in missing if lead.position]

    def _return_to(self, outing: Outing, cell: Cell) -> Play[None]:
        """By its route, which is sure to work in a game that repeats, or by hops if far shorter."""
        may_hop = not cell.was_missed_by_hops
        for pressed in cell.route.inputs():
            if may_hop and outing.ground:
                may_hop = False
                cost = self.archive.ways_from(outing.ground, cell)[0].get(cell, MAX_ROUTE)
                if cost < _WORTH_HOPPING * (cell.route.length - outing.walk.route.length):
                    yield from self._hop_to(outing, cell)
                    cell.was_missed_by_hops = outing.ground is not cell
                    return
            yield from self._step(outing, pressed, is_return=True)
        cell.was_missed_by_hops = False
        cell.misses += cell is not outing.cell

    def _hop_to(self, outing: Outing, goal: Cell) -> Play[None]:
        """Follows known hops, and plans anew from wherever one leads instead."""
        for _ in range(_MOST_PLANS):
            here = outing.ground
            if here is None or here is goal or outing.is_done:
                return
            before = self.archive.ways_from(here, goal)[1]
            if goal not in before:
                return
            way = [goal]
            while way[-1] is not here:
                way.append(before[way[-1]])
            slips = 0
            while outing.ground is not goal and outing.ground in way:
                way = way[: way.index(outing.ground) + 1]
                hop = way[-1].exits.get(way[-2])
                if hop is None or outing.is_done:
                    return
                for pressed in outing.until_landing(hop.inputs, hop.inputs[-1]):
                    yield from self._step(outing, pressed, is_return=True)
                if outing.ground in way[:-1]:
                    hop.failures, slips = hop.failures / 2, 0
                elif outing.ground is way[-1] and len(hop.inputs) == 1 and slips < 2:
                    slips += 1  # A cell may be wider than a step.
                else:
                    hop.failures += 1
                    break

    def _roam(self, outing: Outing) -> Play[None]:
        """Manoeuvres, until they have found nothing new for a while."""
        walk, goals, clicks = outing.walk, self._goals(), self.pilot.controls.clicks
        idle = 0
        while not outing.is_done:
            if self.first_sight is None or not self.archive.size:
                patience: float = _MENU_PATIENCE
            else:
                patience = (
                    _PATIENCE + _PATIENCE_PER_INPUT * walk.route.length
                    if walk.now.place
                    else _DEATH_PATIENCE
                )
            if idle > patience:
                for pressed in outing.until_landing([], self.pilot.controls.rest):
                    yield from self._step(outing, pressed)
                return
            for pressed in manoeuvre(outing, self.pilot, self.archive, goals, self.random):
                spared = self._disruptions.sparing_click(pressed, walk.now) if clicks else pressed
                yield from self._step(outing, spared)
                idle = 0 if outing.has_news else idle + 1

    def note_sightings(self, walk: Walk) -> bool:
        """Takes the last moment's targets and trouble. Returns whether a target was reached."""
        now, has_reached = walk.now, False
        for sighting in now.sightings:
            if sighting.kind == "target":
                self.leads.announce(sighting, now.stage)
            elif sighting.kind == "reached" and sighting.text in self.leads.targets:
                self._offer(self.leads.targets[sighting.text], walk)
                has_reached = True
            elif sighting.kind in MAX_FINDINGS:
                self._report(sighting._replace(position=sighting.position or walk.last_place), walk)
        return has_reached

    def _step(self, outing: Outing, pressed: Input, is_return: bool = False) -> Play[None]:
        walk, archive = outing.walk, self.archive
        if outing.is_done:
            return
        before = walk.now
        yield from walk.step(pressed)
        now = walk.now
        if now.is_cut:
            outing.is_done = True
            return
        yield from self.effect.watch(walk)
        self.quiet += 1
        # A game's own agent, which does not click, cannot quit or pause either.
        if self.pilot.controls.clicks and self._disruptions.learn(
            walk, outing.recent, self.pilot.stride
        ):
            outing.ground = None  # It says nothing of the place, or of the ways from there.
        is_one_life = (before.stage, before.life) == (now.stage, now.life)
        if not is_return and before.place and now.place and is_one_life:
            self.pilot.learn(pressed, before.place, now.place)
            if not archive.size:
                archive.size = self._choose_cell_size(walk, len(now.place))
        self._take_in(outing)
        cell = outing.cell
        outing.has_news = False
        if cell and not is_return:
            outing.has_news = walk.stands and cell.visits < _FRESH_VISITS
            cell.visits += 1
            archive.visits[cell.spot] += 1
            outing.is_done |= cell.shunned
        if now.place and not is_return and not now.outside:
            self._on_place(now.stage, now.place)
        if not outing.is_done and now.place and hazards.seems_to_leave(walk, self.has_bounds):
            yield from self._check_for_fall(outing)

    def _choose_cell_size(self, walk: Walk, dimensions: int) -> float:
        stride = self.pilot.stride
        if dimensions == 3:
            return _STRIDES_3D * stride
        # A jump depends on where it begins, so no step along a floor may stay within one cell.
        is_on_floors = self.has_bounds and any(moment.on_floor for moment in walk.moments)
        return min(_STRIDES_2D * stride, self.pilot.longest_stride if is_on_floors else inf)

    def _take_in(self, outing: Outing) -> None:
        walk = outing.walk
        has_reached = self.note_sightings(walk)
        if walk.now.place and self.first_sight is None:
            self.first_sight, self.first_stage = walk.route.inputs(), walk.now.stage
        known_ground = len(self.archive.ground)
        cell = outing.cell = self.archive.enter(walk)
        if len(self.archive.ground) > known_ground:
            self.quiet = 0
        if cell and walk.stands:
            if outing.ground and outing.ground is not cell:
                hop = walk.route.inputs(outing.stood_at)
                # A jump key that was merely still held would make a jump of a step.
                hop = [self.pilot.only_steering(hop[0])] if len(hop) == 1 else hop
                outing.ground.note_hop(cell, hop)
            outing.ground, outing.stood_at = cell, walk.route.length
        if outing.ground and (has_reached or walk.now.over or not walk.now.place):
            outing.ground.has_outcome = True
        is_long = walk.route.length >= MAX_ROUTE
        self.has_long_walk |= is_long
        outing.is_done |= walk.now.over or is_long or not outing.goes_on(walk)

    def _check_for_fall(self, outing: Outing) -> Play[None]:
        walk, stage = outing.walk, outing.walk.now.stage
        gap = hazards.find_gap(walk, self.archive)
        sighting = Sighting("out_of_world", OUT_OF_WORLD, position=gap)
        radius = self.radius(sighting.kind, gap)
        length = walk.route.length
        assert gap is not None
        if outing.ground:
            outing.ground.has_outcome = True
        outing.is_done = True
        if self.leads.find(sighting, stage, radius):
            self._report(sighting, walk)
        elif not any(s == stage and dist(p, gap) < 2 * self.archive.size for s, p in self._handled):
            rest = self.pilot.controls.rest
            if (yield from hazards.has_left(walk, rest, self.archive.size, self.has_bounds)):
                self._report(sighting, walk, length)
            elif walk.now.place and dist(walk.now.place, gap) < 4 * self.archive.size:
                outing.is_done = walk.now.over or bool(walk.now.outside)  # It was a high jump.
            else:
                self._handled.append((stage, gap))
            self._note_late_sightings(walk, length)

    def _note_late_sightings(self, walk: Walk, length: int) -> None:
        """Those that came while a hazard was judged."""
        if any(moment.sightings for moment in walk.moments[length + 1 :]):
            late = [s for moment in walk.moments[length + 1 :] for s in moment.sightings]
            walk.now = walk.now._replace(sightings=tuple(late))
            self.note_sightings(walk)

    def _check_for_trap(self, outing: Outing) -> Play[None]:
        """Struggles on for as long as the place looks like a trap."""
        walk, began = outing.walk, outing.walk.route.length
        place, stage = walk.now.place, walk.now.stage
        if not hazards.seems_trapped(outing, self.archive, began):
            return
        length = began
        if hazards.is_frozen(walk, hazards.FROZEN_SUSPICION):
            sighting = Sighting("stuck", STUCK, FROZEN, place)
            while length and walk.moments[length - 1].place == place:
                length -= 1
        else:
            ground = outing.ground.place if outing.ground else None
            sighting = Sighting("stuck", STUCK, "pit", ground)
        if not self.leads.find(sighting, stage, self.radius("stuck", place)):
            inputs = self.pilot.wander()
            for _ in range(hazards.STRUGGLE_SECONDS):
                for _ in range(DECISIONS_PER_SECOND):
                    yield from self._step(outing, next(inputs))
                    if outing.is_done:
                        return
                if not hazards.seems_trapped(outing, self.archive, began):
                    return
        lead = self._report(sighting, walk, length)
        trap = hazards.find_trap(outing, self.archive) or ({outing.cell} if outing.cell else set())
        for cell in trap:
            cell.shunned = True
        if lead and lead.count == 1 and lead.cause != FROZEN:
            lead.places += [cell.place for cell in trap if cell.place]

    def _report(self, sighting: Sighting, walk: Walk, length: int | None = None) -> Lead | None:
        radius = self.radius(sighting.kind, sighting.position)
        stage = (walk.now if length is None else walk.moments[length]).stage
        lead = self.leads.add_finding(sighting, stage, radius)
        if lead is None:
            return None
        if self._offer(lead, walk, length):
            lead.text, lead.position = sighting.text, sighting.position
        # Each crash costs a launch, and each hang a time-out.
        if lead.kind == "crash" and (lead.count >= _CRASHES_TO_SHUN or lead.cause == "hung"):
            for moment in walk.moments[-2:]:
                if moment.place and (cell := self.archive.find(moment)):
                    cell.shunned = True
        return lead

    def _offer(self, lead: Lead, walk: Walk, length: int | None = None) -> bool:
        """Counts the lead, and gives it the walk's route if that is shorter."""
        lead.count += 1
        if lead.tick is None:
            lead.tick, self.quiet = self.clock(), 0
        length = walk.route.length if length is None else length
        if lead.is_settled or (lead.inputs is not None and len(lead.inputs) <= length):
            return False
        lead.take_route(walk, length)
        return True
