"""How the search cuts, keeps and hands over its routes."""

import copy

import msgspec

from tickbridge.testing.driver.route import DEFAULT_TIMEOUT, Advance, Click, Hold, Switch
from tickbridge.testing.driver.telling import tell_route
from tickbridge.testing.explore import kept
from tickbridge.testing.explore.candidates import Candidate, Candidates
from tickbridge.testing.explore.news import CandidateExchange
from tickbridge.testing.explore.playthrough import START, Playthrough, as_timed
from tickbridge.testing.explore.shortening import as_patient, without
from tickbridge.testing.walking.trail import Sample, Trail


def press(name, before):
    step = Hold(tick=before.tick, device="key", name=name)
    return Playthrough(before, (step,), before.tick + 3)


def test_only_a_step_with_a_timeout_is_made_patient_even_where_steps_overlap():
    wait, click = Advance(tick=0, ticks=30), Click(tick=20, position=(1, 1), timeout=10)
    first, second = as_patient([wait, click], 22)
    assert (first, second.timeout) == (wait, DEFAULT_TIMEOUT)


def test_the_steps_in_which_a_game_was_lost_get_ticks_in_their_order():
    steps = [Advance(ticks=5), Advance(ticks=1), Advance(tick=200, ticks=1)]
    assert [step.tick for step in as_timed(steps, 100)] == [100, 105, 200]


def test_a_stretch_that_is_left_out_leaves_no_key_down():
    down = Switch(tick=0, device="key", name="A", down=True)
    up = Switch(tick=20, device="key", name="A", down=False)
    route = [down, Advance(tick=0, ticks=20), up, Hold(tick=30, device="key", name="B")]
    assert [(type(step), step.tick) for step in without(route, {1, 2})] == [
        (Switch, 0),
        (Switch, 0),
        (Hold, 0),
    ]


def test_a_corpus_keeps_what_its_entries_share_once():
    trunk = press("B", press("A", START))
    entries = {press("C", trunk): 1.0, press("E", press("D", trunk)): 2.0}
    stored = msgspec.json.encode(kept.to_parts(entries, {}))
    parts = msgspec.json.decode(stored, type=list[kept.KeptPart])
    assert sum(len(part.steps) for part in parts) == 5
    read = zip(kept.to_playthroughs(parts), parts, strict=True)
    assert {part.novelty: each.route() for each, part in read if part.novelty} == {
        novelty: each.route() for each, novelty in entries.items()
    }


def test_only_the_worker_with_the_shorter_route_proves_a_finding():
    workers = [Candidates(), Candidates()]
    exchanges = [CandidateExchange(each, index) for index, each in enumerate(workers)]
    for candidates, tick in zip(workers, (90, 40), strict=True):
        candidates.add(Candidate("failed", "cause", "text", route=[], tick=tick))
    news = [copy.deepcopy(each.share()) for each in exchanges]
    exchanges[0].absorb(1, news[1])
    exchanges[1].absorb(0, news[0])
    assert [[each.tick for each in worker.unproven] for worker in workers] == [[], [40]]

    workers[1].unproven[0].confirmed = True
    exchanges[0].absorb(1, copy.deepcopy(exchanges[1].share()))
    assert [each.confirmed for each in workers[0]] == [True]


def test_a_door_is_a_teleport_even_before_the_players_stride_is_known():
    places = [(0, 0), (20, 0), (100, 0), (3000, 900), (3020, 900)]
    trail = Trail([Sample(place) for place in places], None, 24, 6, size=32)
    assert trail.count_unbroken(stride=0) == 3


def test_a_key_that_goes_down_and_up_again_is_told_of_once():
    down, up = (Switch(tick=t, device="key", name="A", down=not t) for t in (0, 60))
    assert tell_route([down, Advance(ticks=60), up]) == ["Hold A for 1 second."]
    assert len(tell_route([down, Hold(tick=0, device="key", name="B", ticks=58), up])) == 3
