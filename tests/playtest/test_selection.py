"""Which episodes and samples are judged. In each game, wins are quick and half of all episodes."""

from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tickbridge import Actions, launch
from tickbridge.bridge.hub.info import add_sample
from tickbridge.recording import record
from tickbridge.testing.playtest.runner import run_scenario
from tickbridge.testing.playtest.samples import Samples

LEVELS = f"sim:{Path(__file__).with_name('levels.py')}"
MOSTLY_WON = "expect_stats.won.mean = { min = 0.9 }"
HALF_WON = "expect_stats.won.mean = { min = 0.4, max = 0.6 }"


@pytest.fixture
def judged(scenario):
    return lambda options, *lines: run_scenario(
        scenario("\n".join(lines), game=f"{LEVELS}?{options}")
    )


def test_a_stat_is_judged_on_the_judged_episodes_alone(judged):
    # While the two lost episodes last, the other two agents win 40.
    outcome = judged("", "episodes = 4", MOSTLY_WON)
    assert outcome.checks[-1][1:] == ("failed", "0.5; expected at least 0.9")
    assert [failure.exchange for failure in outcome.failures] == [40, 40]


def test_the_episodes_that_start_within_the_steps_are_played_to_their_end(judged):
    bounds = (
        "expect.walker.mean_return = { min = 0.9 }",
        "expect.walker.mean_length = { max = 3 }",
    )
    outcome = judged("", "steps = 16", "instances = 2", "repeatable = true", MOSTLY_WON, *bounds)
    assert [check.text.partition(";")[0] for check in outcome.checks[2:5]] == ["0.5", "21", "0.5"]
    assert [check.verdict for check in outcome.checks[2:]] == ["failed"] * 3 + ["passed"]


@pytest.mark.parametrize("limit", ["steps = 100", "episodes = 16"])
@pytest.mark.parametrize("tied", [0, 1])
def test_quick_wins_do_not_make_a_pass(judged, limit, tied):
    options = f"kind=Gamblers&tied={tied}&lose_after=200"
    check = judged(options, limit, "instances = 2", MOSTLY_WON).checks[-1]
    assert check.verdict == "failed"
    assert ("named no agent" in check.text) == (not tied)


def test_a_stat_of_no_agent_passes_once_the_doubt_is_small(judged):
    assert judged("kind=Gamblers&tied=0", "episodes = 400", HALF_WON).verdict == "passed"


@pytest.mark.parametrize("limit", ["episodes = 16", "steps = 24"])
def test_a_stat_of_no_agent_is_exact_where_all_end_together(judged, limit):
    outcome = judged("kind=Duellists", limit, "instances = 2", HALF_WON)
    assert outcome.checks[-1][1:] == ("passed", "0.5; expected from 0.4 to 0.6")


def test_an_episode_that_never_ends_is_not_left_out(judged):
    run, _, stat = judged("lose_after=0", "steps = 40", "time_limit = 4", MOSTLY_WON).checks
    assert (run.verdict, stat.verdict) == ("failed", "skipped")
    assert "2 episodes that began within them never ended" in run.text


@pytest.mark.parametrize("limit", ["episodes = 4", "steps = 12"])
def test_episodes_that_a_quit_cuts_off_leave_no_pass(judged, limit):
    check = judged("", limit, "parameters.quit_at = 20", MOSTLY_WON).checks[-1]
    assert (check.verdict, "ended during 2 judged episodes" in check.text) == ("failed", True)


def test_a_sum_must_be_reached_within_the_steps_and_hold_to_the_end(scenario):
    def verdict(bounds, world):
        text = f"steps = 8\nexpect_stats.coins.total = {bounds}"
        return run_scenario(scenario(text, world=f"lengths={world}")).verdict

    # 3 decisions each are known at the steps. In the end there are 2 + 2 + 10.
    assert verdict("{ min = 12, max = 28 }", [2, 10]) == "passed"
    assert verdict("{ min = 13 }", [2, 10]) == verdict("{ max = 27 }", [2, 10]) == "failed"
    assert verdict("{ min = 14, max = 14 }", [0]) == "passed"  # a game without episodes


def test_steps_wait_for_no_episode_that_nothing_judges(judged):
    run = judged("lose_after=0", "steps = 40").checks[0]
    assert run[1:] == (
        "passed",
        "8 episodes, 40 agent steps; not judged: 4 episodes still under way",
    )


def test_quick_wins_do_not_stand_in_for_an_episode_that_a_recording_finished(scenario):
    text = "expect.walker.greatest_length = { max = 10 }"
    path = scenario(text, game=f"{LEVELS}?lose_after=0", policy='"mine"')
    with launch(f"{LEVELS}?lose_after=10") as hub, record(hub, path.with_name("mine")):
        for _ in range(12):
            hub.receive(60)
            hub.send({"walker": Actions([[0.0]] * 4)})
    assert run_scenario(path).checks[-1][1:] == ("failed", "12; expected at most 10")


def stat_of(values):
    totals = {}
    for value in values:
        add_sample(totals, "", value)
    return totals.get("")


@settings(derandomize=True)
@given(
    st.lists(st.integers(-9, 9), max_size=4), st.lists(st.integers(-9, 9), min_size=1, max_size=6)
)
def test_a_span_holds_whichever_doubtful_samples_count(certain, doubtful):
    samples = Samples(stat_of(certain), stat_of(doubtful))
    for measure in ("mean", "least", "greatest", "total", "count"):
        low, high = samples.span(measure)
        for size in range(not certain, len(doubtful) + 1):
            for some in combinations(doubtful, size):
                assert low - 1e-9 <= getattr(stat_of([*certain, *some]), measure) <= high + 1e-9
