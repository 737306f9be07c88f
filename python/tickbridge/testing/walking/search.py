"""The search: get to the known ground that is nearest to a promising goal, and try for it.

It is Go-Explore (Ecoffet et al., 2019). Most of that method's ticks go on returning and on random
input. This one walks on from where the player is if that is quicker, and it steers.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from math import dist
from random import Random

import numpy as np

from tickbridge.testing.walking.frontier import Goal, Kind
from tickbridge.testing.walking.ground import Cell, Point, way_to
from tickbridge.testing.walking.hazards import Hazards
from tickbridge.testing.walking.motion import Motion
from tickbridge.testing.walking.moves import Control, Move, Play, Return
from tickbridge.testing.walking.terrain import Terrain, Walk
from tickbridge.testing.walking.trail import DECISIONS_PER_SECOND, Place, Trail

MAX_CELLS = 50_000
MAX_ROUTE_MINUTES = 10

_RETURN_COST = 12  # decisions that a return takes as long as, beyond those that it plays
_LENGTH_COST = 0.15  # of each decision of a route, since it may have to be proved
_DETOUR_COST = 0.4  # of each decision by which a walk is longer than the best route
_SLIP = 0.3  # of a try, for a failure on the way to a goal
_MOST_IN_A_ROW = 8  # goals of a burst
_MOST_ENTRANCES = 12  # of a level
_ENTRANCE_CHANCE = 0.1
_RIDING_CHANCE = 0.9


@dataclass(eq=False)
class Landmark:
    """A target. `is_reached` says whether a route to it is known."""

    name: str
    scene: str
    place: Place | None
    is_reached: bool = False


class WalkingSearch:
    """Any number of games may play `advance` by turns.

    Args:
        spare: Controls to try only if the others do not steer.
        has_bounds: The engine tells when the player is outside the world.
        judges: It looks for hazards, and not only for ways.

    Attributes:
        terrains: By scene.
        probes: How many it has played.
        has_tried: It has learned the controls, and tried for a goal.
        has_forgotten: There were more than `MAX_CELLS`.
        has_long_walk: One was ended after `MAX_ROUTE_MINUTES`.
    """

    def __init__(
        self,
        controls: Sequence[Control],
        spare: Sequence[Control],
        random: Random,
        *,
        has_bounds: bool,
        judges: bool = True,
    ) -> None:
        self.terrains: dict[str, Terrain] = {}
        self.targets: dict[str, Landmark] = {}
        self.hazards = Hazards(self._play, has_bounds, self._is_won)
        self.has_forgotten = self.has_long_walk = self.has_tried = False
        self._controls, self._spare, self._random = controls, spare, random
        self._judges, self._has_bounds = judges, has_bounds
        self._motions: dict[str, Motion] = {}
        self._entrances: dict[str, deque[Return]] = {}
        self._areas: dict[str, dict[str, Place]] = defaultdict(dict)  # until there is a terrain
        self._outdated: set[str] = set()  # the scenes whose targets have changed
        self._replayed = 1.0  # the share of a route that a return plays, of late
        self.probes = 0
        self._period = 1
        self._has_reached = False

    @property
    def places(self) -> int:
        return sum(len(terrain.ground.cells) for terrain in self.terrains.values())

    @property
    def is_ready(self) -> bool:
        return bool(self._entrances)

    @property
    def is_learning(self) -> bool:
        """It has yet to finish its first probes of some player's controls."""
        return any(motion.is_new for motion in self._motions.values())

    @property
    def needless_controls(self) -> list[str]:
        """The names of those that neither steer nor jump."""
        return [
            m.controls[bit.bit_length() - 1].name
            for m in self._motions.values()
            for bit in m.others
        ]

    def announce(self, name: str, scene: str, place: Place | None) -> None:
        if name not in self.targets:
            self.targets[name] = Landmark(name, scene, place)
            self._outdated.add(scene)

    def set_reached(self, name: str, is_reached: bool = True) -> None:
        target = self.targets[name]
        if target.is_reached != is_reached:
            target.is_reached = is_reached
            self._has_reached |= is_reached
            self._outdated.add(target.scene)

    def offer(self, trail: Trail) -> None:
        """Takes a game in which a player may be in play, to walk on from there some time."""
        self.note_areas(trail)
        if trail.place and not trail.samples[-1].outside:
            if trail.scene not in self._entrances:
                self._motion(trail).starts.add(trail.place)
            entrances = self._entrances.setdefault(trail.scene, deque())
            entrances.append(Return(trail.route, trail.tick))
            if len(entrances) > _MOST_ENTRANCES:
                del entrances[1]

    def note_areas(self, trail: Trail) -> None:
        self._areas[trail.scene].update(trail.areas)

    def describe_effort(self, target: Landmark) -> str:
        """How near the player came. Empty if it was never in that level."""
        terrain, goal = self.terrains.get(target.scene), target.place
        if not (terrain and terrain.ground.cells and goal and len(goal) == terrain.grid.dimensions):
            return ""
        nearest = min((cell.place for cell in terrain.ground.cells), key=lambda at: dist(at, goal))
        where = ", ".join(f"{number:.1f}" for number in nearest)
        return f"came within {dist(nearest, goal):,.1f} of it, at ({where})"

    def advance(self, walk: Walk | None) -> Play[Walk]:
        """One try, in the walk or in another. `walk` is `None` if its game has played on since."""
        if walk and not self._goes_on(walk):
            walk = None
        if walk is None and (entrance := self._choose_entrance()):
            walk = yield from self._return(entrance)
            if not self._goes_on(walk):
                return walk
            walk.earned = walk.trail.tick  # Whatever made it an entrance was worth its ticks.
        if walk and not (walk.has_probed or self._motion(walk.trail).is_known):
            walk.has_probed = True  # A player who begins in the air could not jump.
            yield from self._play(walk, [Move(buttons=[0])])
            return walk
        if walk and (probe := self._motion(walk.trail).next_probe(walk.trail.samples[-1])):
            yield from self._play(walk, [probe], is_probe=True)
            self.probes += 1
            walk.has_probed, walk.is_spent = True, bool(walk.trail.samples[-1].outside)
            return walk
        if walk and walk.has_probed and not walk.terrain:
            walk.is_spent = True  # No route is to begin with the probes.
            return walk
        if walk and (yield from self._look_after(walk)):
            return walk
        return (yield from self._try_goal(walk))

    def _goes_on(self, walk: Walk) -> bool:
        trail = walk.trail
        is_long = trail.tick >= MAX_ROUTE_MINUTES * 60 * DECISIONS_PER_SECOND * trail.period
        self.has_long_walk |= is_long
        return bool(trail.place) and not (walk.is_spent or is_long)

    def _choose_entrance(self) -> Return | None:
        """Always while no ground is known, and otherwise now and then."""
        random = self._random
        walkable = {scene for scene, terrain in self.terrains.items() if terrain.ground.cells}
        unknown = [each for scene, each in self._entrances.items() if scene not in walkable]
        if unknown and (not walkable or random.random() < 3 * _ENTRANCE_CHANCE):
            entrances = random.choice(unknown)
            return (
                entrances[0]
                if self.is_learning and random.random() < 0.8
                else random.choice(entrances)
            )
        waiting = [each for each in self._entrances.values() if len(each) > 1]
        if waiting and random.random() < _ENTRANCE_CHANCE:
            return random.choice(waiting).pop()
        return None

    def _look_after(self, walk: Walk) -> Play[bool]:
        """Deals with a player who is not simply standing somewhere. Returns whether it was so."""
        terrain, hazards = self._settle(walk), self.hazards
        if terrain is None:
            walk.is_spent = True
        elif hazards.seems_to_leave(walk):
            if self._judges:
                yield from hazards.judge_fall(walk, terrain)
            walk.is_spent |= hazards.seems_to_leave(walk)
        elif walk.cell is None or self._rides_on(walk, terrain):
            yield from self._play(walk, [Move(buttons=[0] * (6 if walk.cell else 1))])
            walk.is_spent |= walk.cell is None and walk.terrain is terrain
        elif self._refresh(terrain).lacks_survey and not terrain.floors and self._has_bounds:
            yield from self._play(walk, [])  # The first plan should know of the floors.
        elif hazards.seems_frozen(walk):
            yield from hazards.judge_freeze(walk, terrain, is_thorough=self._judges)
            walk.is_spent |= bool(walk.still)
        else:
            return False
        return True

    def _rides_on(self, walk: Walk, terrain: Terrain) -> bool:
        """For as long as that leads to new ground."""
        is_new = walk.cell is terrain.ground.cells[-1] and not terrain.grid.is_flat
        return is_new and _rides(walk.trail) and self._random.random() < _RIDING_CHANCE

    def _try_goal(self, walk: Walk | None) -> Play[Walk]:
        terrain = self._choose_terrain(walk)
        here = walk.cell if walk and walk.terrain is terrain else None
        period = walk.trail.period if walk else self._period
        share = self._replayed + _LENGTH_COST
        returns = _RETURN_COST + share * terrain.ground.rows["tick"] / period
        costs, start, detour = returns.copy(), None, 0.0
        ways: tuple[dict[Cell, float], dict[Cell, Cell]] = ({}, {})
        if walk and here and walk.trail.place:
            best = min(here.arrivals.values(), key=lambda each: each.tick).tick
            detour = _DETOUR_COST * max(walk.trail.tick - best - walk.earned, 0) / period
            ways = terrain.ground.ways_from(here)
            indices = [cell.index for cell in ways[0]]
            costs[indices] = np.minimum(costs[indices], detour + np.array([*ways[0].values()]))
            if detour < returns[here.index]:
                start = terrain.grid.point(walk.trail.place)
        goal, takeoff, stones = terrain.choose_goal(costs, start)
        progress = terrain.choose_progress(goal)
        if walk and here and progress in (None, walk.trail.samples[-1].progress):
            if start and not stones and terrain.frontier.is_direct(start, goal):
                yield from self._go(walk, terrain, [here], [], goal)
                return walk
            if detour + ways[0].get(takeoff, np.inf) <= returns[takeoff.index]:
                yield from self._go(walk, terrain, [*way_to(takeoff, ways[1])][::-1], stones, goal)
                return walk
        if walk and walk.terrain and self._judges:
            yield from self.hazards.judge_trap(walk, walk.terrain)
        cell, arrival = terrain.choose_arrival(takeoff, progress)
        walk = yield from self._return(Return(arrival.route, arrival.tick))
        arrival.route = walk.trail.route if walk.trail.tick == arrival.tick else arrival.route
        place = walk.trail.place
        if not place or walk.terrain is not terrain or terrain.find(place) is not cell:
            terrain.note_miss(cell, arrival)
            terrain.frontier.note_try(goal, has_arrived=False)
            return walk
        walk.cell, walk.stood_at, walk.arrival = cell, place, (cell, arrival)
        before = terrain.ground.ways_from(cell, takeoff)[1]
        way = [*way_to(takeoff, before)][::-1] if takeoff in before else [cell]
        yield from self._go(walk, terrain, way, stones if way[-1] is takeoff else [], goal)
        return walk

    def _go(
        self, walk: Walk, terrain: Terrain, way: list[Cell], stones: list[Point], goal: Goal
    ) -> Play[None]:
        """Along known ground, over planned floors, for the goal, and on to any that lie near."""
        planner, frontier = terrain.planner, terrain.frontier
        legs = list(planner.follow(way))
        crossings = list(planner.cross(stones, terrain.floors))
        start = stones[-1] if stones else way[-1].point
        if goal.kind != Kind.GROUND and not terrain.motion.steering.headings:
            frontier.note_try(goal, has_arrived=False)
            goal = goal._replace(kind=Kind.GROUND, point=start)
        goals = [goal]
        if goal.kind == Kind.GROUND:
            moves = planner.roam(start, frontier.nearest_target(start))
        else:
            while len(goals) < _MOST_IN_A_ROW and (later := frontier.choose_next(goals)):
                goals.append(later)
            starts = [start, *(each.point for each in goals[:-1])]
            moves = list(map(planner.approach, starts, goals))
        legs = legs if terrain.motion.steering.headings else []
        before = [move for move, _ in legs] + [move for move, _, _ in crossings]
        yield from self._play(walk, before + moves)
        trail, self.has_tried = walk.trail, True
        if 0 < trail.begun <= len(before):
            if trail.begun <= len(legs):
                terrain.note_slip(legs[trail.begun - 1][1], trail)
            else:
                terrain.floors.note_slip(*crossings[trail.begun - len(legs) - 1][1:])
            frontier.note_try(goal, has_arrived=False, weight=_SLIP)
            return
        tried = goals[: max(trail.begun - len(before), 1)]
        if stones and len(tried) == 1 and trail.has_failed:
            terrain.floors.note_slip(start, goal.point)
        for each in tried:
            frontier.note_try(each, each is not tried[-1] or not trail.has_failed)

    def _return(self, request: Return) -> Play[Walk]:
        trail = yield request
        self._period = trail.period
        if request.tick:
            self._replayed += 0.1 * (min(trail.replayed / request.tick, 1) - self._replayed)
        self._has_reached = False
        walk = Walk(trail)
        self._settle(walk)
        return walk

    def _play(self, walk: Walk, moves: list[Move], is_probe: bool = False) -> Play[None]:
        terrain, motion = walk.terrain, self._motion(walk.trail)
        survey = terrain.take_survey() if terrain else None
        burst = motion.burst(moves, walk.trail.samples[-1], survey)
        burst.cliffs = list(terrain.cliffs) if terrain and not self._has_bounds else ()
        self._has_reached = False
        trail = walk.trail = yield burst
        is_disrupted = motion.learn(burst, trail, is_probe)
        count = trail.count_unbroken(burst.stride)
        is_broken = count < len(trail.samples) or trail.is_over
        if terrain:
            terrain.take(walk, trail, count)
            if self._has_reached:
                walk.note_target()
            terrain.note_ending(walk, is_broken, is_disrupted, moves[-1].goal if moves else None)
        if is_broken:
            if trail.scene != trail.first_scene and trail.scene not in self._entrances:
                self.offer(trail)
            walk.terrain, walk.cell, walk.flight, walk.still = None, None, [], 0
            walk.places.clear()
        self.note_areas(trail)
        if terrain and self.places > MAX_CELLS:
            self.has_forgotten = walk.is_spent = True
            max(self.terrains.values(), key=lambda each: len(each.ground.cells)).forget_half()

    def _settle(self, walk: Walk) -> Terrain | None:
        """Finds the walk's terrain, and its cell if the player stands."""
        trail = walk.trail
        if walk.terrain is None and trail.place and (motion := self._motion(trail)).is_known:
            if trail.scene not in self.terrains:
                self.terrains[trail.scene] = Terrain(trail.scene, motion, self._random)
                self._outdated.add(trail.scene)
            terrain, now = self.terrains[trail.scene], trail.samples[-1]
            if terrain.motion is motion:
                walk.terrain = terrain
                walk.places.append(trail.place)
                if (motion.is_flat or now.on_floor) and not now.outside:
                    terrain.stand(walk, trail, len(trail.samples) - 1)
        return walk.terrain

    def _motion(self, trail: Trail) -> Motion:
        if trail.build not in self._motions:
            dimensions = len(trail.place or ())
            self._motions[trail.build] = Motion(self._controls, self._spare, dimensions)
        return self._motions[trail.build]

    def _choose_terrain(self, walk: Walk | None) -> Terrain:
        def weigh(terrain: Terrain) -> float:
            is_here = walk is not None and walk.terrain is terrain
            return terrain.promise * self._random.uniform(0.5, 1) * (3 if is_here else 1)

        return self._refresh(
            max((each for each in self.terrains.values() if each.ground.cells), key=weigh)
        )

    def _refresh(self, terrain: Terrain) -> Terrain:
        """Tells it of the areas and targets that are new."""
        if areas := self._areas.pop(terrain.scene, None):
            terrain.add_areas(areas)
        if terrain.scene in self._outdated:
            self._outdated.remove(terrain.scene)
            terrain.set_targets(
                {
                    each.name: each.place
                    for each in self.targets.values()
                    if each.scene == terrain.scene and each.place and not each.is_reached
                }
            )
        return terrain

    def _is_won(self, terrain: Terrain, place: Place) -> bool:
        """A game may well hold the player at a target."""
        near = (each.place for each in self.targets.values() if each.scene == terrain.scene)
        return any(
            at and len(at) == len(place) and dist(at, place) < 3 * terrain.grid.size for at in near
        )


def _rides(trail: Trail) -> bool:
    """On a floor that rises or sinks, as a lift does."""
    if len(trail.samples) < 2:
        return False
    before, now = trail.samples[-2:]
    if not (before.on_floor and now.on_floor and before.place and now.place):
        return False
    return abs(now.place[1] - before.place[1]) > 1e-2 + dist(now.place[::2], before.place[::2])
