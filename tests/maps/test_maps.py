"""Maps of a floor with a hole, drawn by real Godot."""

import re

import numpy as np
import pytest

import tickbridge
from tickbridge.cli.main import main
from tickbridge.recording import Recording, record
from tickbridge.running.run_spec import RunSpec
from tickbridge.testing.maps import Heat, Mark, RecordingCue, draw_map
from tickbridge.testing.maps.frame import Frame
from tickbridge.testing.maps.marks import flatten
from tickbridge.testing.maps.painting import FAILURE
from tickbridge.testing.maps.traces import trace
from tickbridge.testing.playtest.outcome import Failure


def colour_at(drawn, across, down):
    level_map = drawn.level
    pixel = level_map.frame.to_pixels([across, down]).astype(int)
    return np.array(level_map.picture.getpixel(tuple(pixel.tolist())))


def heat_of(*places):
    heat = Heat()
    heat.add(places)
    return heat


def test_the_picture_lies_under_its_places_and_a_clip_shows_the_fall(game, tmp_path):
    with tickbridge.launch(game) as hub, record(hub, tmp_path / "fall.tbrec"):
        for _ in range(44):
            hub.receive(30)
            hub.send({"walker": tickbridge.Actions([[1]])})
    cue = RecordingCue(tmp_path / "fall.tbrec")
    marks = [
        Mark("fell", "Fell", (350, 300), [(330, 200), (350, 300)], cue),
        Mark("missed", "Coin", (600, 150)),
    ]
    drawn = draw_map(RunSpec(str(game)), heat_of((100, 150)), marks)
    assert drawn.notes == []
    for across, is_slab in ((295, True), (305, False), (395, False), (405, True)):
        assert (colour_at(drawn, across, 220)[1] > 80) == is_slab
    assert colour_at(drawn, 100, 150).sum() > 300 > colour_at(drawn, 200, 150).sum()
    assert np.abs(colour_at(drawn, 340, 250) - FAILURE).max() < 40
    white = [np.argwhere(np.asarray(s.image).min(axis=2) > 200) for s in drawn.clips[marks[0]]]
    (first_down, first_across), (last_down, last_across) = white[0].mean(0), white[-1].mean(0)
    assert last_across > first_across + 150
    assert last_down > first_down + 20


def draw_in_3d(game):
    return draw_map(RunSpec(str(game), parameters={"in_3d": 1}), heat_of((1, 0, 2)), [])


def test_a_3d_level_is_seen_from_under_its_roof(game):
    drawn = draw_in_3d(game)
    _, green, blue = colour_at(drawn, 10, 2.9)
    assert green > blue + 50
    assert max(colour_at(drawn, 7, 2)[1], colour_at(drawn, 10, 3.1)[1]) < 50


@pytest.mark.skipif("sys.platform != 'linux'")
@pytest.mark.usefixtures("no_display")
def test_without_a_display_the_map_has_the_collision_shapes(game):
    flat = draw_map(RunSpec(str(game)), heat_of((100, 150)), [])
    assert "apt-get install xvfb" in flat.notes[0]
    assert colour_at(flat, 295, 220).sum() > colour_at(flat, 305, 220).sum() + 100
    solid = draw_in_3d(game)
    assert colour_at(solid, 8.1, 2.9).sum() > colour_at(solid, 7.9, 2.9).sum() + 100


def test_a_game_that_cannot_draw_still_gets_its_heat_and_marks():
    mark = Mark("stuck", "Stuck", (3, 0, 1))
    drawn = draw_map(RunSpec("sim:balance"), heat_of((0, 0, 0), (np.nan,) * 3), [mark])
    assert colour_at(drawn, 0, 0).sum() > colour_at(drawn, 1.5, 0.5).sum() + 100
    assert draw_map(RunSpec("sim:balance"), Heat(), [Mark("crash", "Crash")]).level.picture is None


def test_heat_keeps_every_visit_in_bounded_memory():
    heat = Heat()
    for places in np.random.default_rng(0).uniform(-1e4, 1e4, (30, 10_000, 2)):
        heat.add(places)
    places, visits = heat.cells()
    assert visits.sum() == 300_000
    assert 10_000 < len(places) <= 50_000


def test_a_frame_leaves_out_an_endless_fall_and_the_unused_part_of_a_vast_floor():
    visited = flatten([(100, 0), (500, 0), (500, 1e6)])
    frame = Frame.around(2, flatten([(0, 0), (1000, 100)]), visited, flatten([]))
    assert (frame.end < (1100, 300)).all()
    frame = Frame.around(2, flatten([(0, 0), (1000, 100)]), visited, flatten([(2500, 900)]))
    assert (frame.end > (2500, 900)).all()
    frame = Frame.around(2, flatten([(-1e6, 0), (1e6, 100)]), visited[:2], flatten([]))
    assert (np.abs([frame.start, frame.end]) < 2100).all()


def test_a_playtests_report_shows_where_the_failing_episodes_fell(game, tmp_path):
    (tmp_path / "right.py").write_text(
        "import numpy, tickbridge\n"
        "def policy(batch): return tickbridge.Actions(numpy.ones((len(batch), 1)))"
    )
    (tmp_path / "walk.toml").write_text(
        f"game = '{game}'\npolicy = 'right.py:policy'\nepisodes = 2\n"
        "expect.walker.least_return = { min = 0 }"
    )
    assert main(["playtest", str(tmp_path / "walk.toml"), f"--report={tmp_path / 'a.html'}"]) == 1
    page = (tmp_path / "a.html").read_text("utf-8")
    places = [(float(x), float(y)) for x, y in re.findall(r"</span> .* at \((.*), (.*)\)", page)]
    assert len(places) == page.count('alt="A clip') == 2
    assert all(300 < x < 450 and y > 340 for x, y in places)
    assert page.count('src="') == page.count('src="data:image/webp') == 11


def test_a_trail_is_one_episode_of_one_agent(game, tmp_path):
    with tickbridge.launch(game, instances=2) as hub, record(hub, tmp_path / "two.tbrec"):
        ends = []
        for exchange in range(110):
            batch = hub.receive(30, all_engines=True)["walker"]
            ends += [Failure("", 0, exchange, agent) for agent in batch.ended.agent_id.tolist()]
            hub.send({"walker": tickbridge.Actions([[1], [0]])})
    moments = [ends[1], ends[1]._replace(agent_id=None), Failure("", 1, 5)]
    second, guessed, resting = trace(Recording(tmp_path / "two.tbrec"), moments).trails
    assert list(second) == list(guessed)
    assert list(second) == list(range(ends[0].exchange, ends[1].exchange + 1))
    assert second[ends[1].exchange][1] > 340
    assert {place[0] for place in resting.values()} == {50}
