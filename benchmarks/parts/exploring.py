"""The ticks that it takes to reach every coin: `explore`, plain Go-Explore, and random play."""

from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import median

from benchmarks.harness import Bench, Table
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.explore.agent.game import ExploredGame
from tickbridge.testing.explore.agent.leads import Leads
from tickbridge.testing.explore.agent.search import Search
from tickbridge.testing.explore.agent.walk import Input, Play, Route, Walk, start
from tickbridge.testing.explore.settings import ExploreSettings

WORLD = Path(__file__).parent.parent / "worlds" / "ledges.py"
MOST_TICKS = 300_000
CELL = 32  # pixels
ROLLOUT = 40  # decisions
EPISODE = 600  # decisions of random play
REDRAW = 0.3  # the chance that a key is drawn anew in a decision


def _press_at_random(search: Search, walk: Walk, held: Input) -> Play[Input]:
    random = search.random
    held = tuple(random.randrange(2) if random.random() < REDRAW else key for key in held)
    yield from walk.step(held)
    search.note_sightings(walk)
    return held


def ours(search: Search) -> Play[None]:
    while True:
        walk = yield from search.explore_once(lambda walk: True)
        yield from walk.finish()
        yield from search.effect.judge(lambda decisions: True)


def plain(search: Search) -> Play[None]:
    """Replays the shortest route to a rarely tried cell, and then presses sticky random keys."""
    routes: dict[tuple[float, ...], Route] = {(): Route()}
    tries = dict.fromkeys(routes, 0)
    random: Random = search.random
    while True:
        chosen = random.choices(list(tries), [1 / (1 + n) ** 2 for n in tries.values()])[0]
        tries[chosen] += 1
        walk = yield from start()
        search.note_sightings(walk)
        yield from walk.follow(routes[chosen].inputs())
        held = walk.route.last or search.pilot.controls.rest
        for _ in range(ROLLOUT):
            held = yield from _press_at_random(search, walk, held)
            if walk.now.over or walk.now.place is None:
                break
            cell = tuple(number // CELL for number in walk.now.place)
            if cell not in routes or walk.route.length < routes[cell].length:
                routes[cell] = walk.route
                tries.setdefault(cell, 0)


def random_play(search: Search) -> Play[None]:
    while True:
        walk = yield from start()
        search.note_sightings(walk)
        held = search.pilot.controls.rest
        while not walk.now.over and walk.route.length < EPISODE:
            held = yield from _press_at_random(search, walk, held)


def race(game: str, seed: int, method: Callable[[Search], Play[None]]) -> tuple[int, int, int]:
    """Returns the ticks, the targets that were reached, and all targets."""
    engine, leads = (
        ExploredGame(RunSpec(game, seed=seed), ExploreSettings(reach=("Coin",))),
        Leads(("Coin",)),
    )
    try:
        engine.open()
        search = Search(
            engine.controls,
            leads,
            seed,
            has_bounds=engine.has_added_agent,
            clock=lambda: engine.ticks,
            on_place=lambda stage, place: None,
        )
        play = method(search)
        request = next(play)
        while engine.ticks < MOST_TICKS and not leads.has_all_targets:
            engine.send(request)
            request = play.send(engine.receive())
    finally:
        engine.close()
    return engine.ticks, len(leads.targets) - len(leads.missing), len(leads.targets)


def run(bench: Bench) -> list[Table]:
    seeds = range(5 if bench.full else 1)
    table = Table(f"Ticks to reach every coin, at most {MOST_TICKS:,}: the median over seeds")
    for level in ("short", "long"):
        for name, method in (("explore", ours), ("plain", plain), ("random", random_play)):
            runs = [race(f"sim:{WORLD}?level={level}", seed, method) for seed in seeds]
            table.rows.append(
                {
                    "level": level,
                    "method": name,
                    "ticks": median(ticks for ticks, _, _ in runs),
                    "coins": f"{median(reached for _, reached, _ in runs):g} of {runs[0][2]}",
                    "seeds with all": f"{sum(r == n for _, r, n in runs)} of {len(runs)}",
                }
            )
    return [table]
