"""One guided pass leaves out the moves of a route that led nowhere."""

from contextlib import closing

from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.driver.route import Advance, ByText, Click, Drag, Hold, Place
from tickbridge.testing.explore.executor import Executor
from tickbridge.testing.explore.operating.state import GameState, changes
from tickbridge.testing.explore.operating.trimming import Trimmer
from tickbridge.testing.explore.operating.view import Observer, digest
from tickbridge.testing.explore.playthrough import Waypoint
from tickbridge.testing.explore.settings import ExploreSettings

SPELLS = [(ByText(f"Spell {letter}"),) for letter in "CACCACC"]  # Each hurts the dragon.


def play(executor, observer, moves):
    waypoints, before = [], observer.look()
    for move in moves:
        began = executor.tick
        executor.perform(move)
        after = observer.look()
        changed = tuple(map(digest, changes(before, after)))
        modes = before.mode, after.mode
        waypoints.append(Waypoint(began, executor.tick, *modes, changed, not changed, False))
        before = after
    return waypoints


def test_idle_moves_go_and_a_drag_that_only_clicked_becomes_a_click(godot_project):
    run = RunSpec(str(godot_project("tests/explore/table")), scene="res://duel.tscn")
    idle = [Hold(device="key", name="Q"), Click(position=(600, 400)), Advance(ticks=50)]
    moves = [Drag(target=SPELLS[0], to=Place(SPELLS[0]))]
    for spell in SPELLS[1:]:
        moves += [*idle * 3, Click(target=spell)]
    with closing(Executor(run, ExploreSettings())) as executor:
        executor.restart()
        executor.perform(Advance(ticks=2))
        observer = Observer(executor)
        waypoints = play(executor, observer, moves)
        found, ticks, shown = executor.playthrough, executor.ticks, []

        def finish(base, steps):
            executor.return_to(base)
            incidents = executor.perform(*steps).incidents
            shown.append((executor.playthrough.route(), [each.text for each in incidents]))
            return True

        # The search finds a bug in the midst of a move, which so has no waypoint.
        Trimmer(executor, observer, GameState()).trim(found.route(), waypoints[:-1], finish)
        ((route, incidents),) = shown
        inputs = [step for step in route if not isinstance(step, Advance)]
        assert [(type(step), step.target) for step in inputs] == [(Click, s) for s in SPELLS]
        assert incidents == ["The dragon is dead."]
        assert executor.ticks - ticks < found.tick / 10
