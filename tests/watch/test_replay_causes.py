"""What `replay` says of a difference, and how it plays on."""

import pytest

from recording.runs import WORLD, play
from tickbridge import launch
from tickbridge.recording import Recording, record
from tickbridge.recording.comparison import Difference, likely_cause
from tickbridge.recording.replayer import Replayer
from tickbridge.running.run_spec import RunSpec


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("recording") / "run.tbrec"
    with launch(WORLD, seed=2) as hub, record(hub, path):
        play(hub, 30)
    return Recording(path)


def test_a_difference_comes_with_its_likely_cause_and_an_offer(cli, recording):
    result = cli("replay", recording.path, "--launch", f"{WORLD}?flaw=vector")
    assert result.status == 1
    assert "differs at exchange 7" in result.out
    assert "depends on something besides its seed" in result.out
    assert "--play-on" in result.err


@pytest.mark.parametrize(
    ("exchange", "size", "cause"), [(9, 1e-7, "--tolerance"), (0, 0.5, "from the start")]
)
def test_the_cause_follows_from_where_and_how_much_it_differs(exchange, size, cause):
    assert cause in likely_cause(Difference(exchange, 0, "", size=size), shown=False)


@pytest.mark.parametrize("change", ["flaw=vector", "flaw=end", "choosers=0"])
def test_it_plays_on_to_the_end_even_with_other_agents(recording, change):
    told = []
    run = RunSpec(f"{WORLD}?{change}")
    replayer = Replayer(recording, run, on_difference=lambda found: not told.append(found))
    assert [replayer.run()] == told
    assert replayer.exchange == 30
