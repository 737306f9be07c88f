"""Which episodes count."""

from dataclasses import replace

import numpy as np

from policy.support import batch_of, ended_of, spec_of
from tickbridge.running.serving import Tally


def start(tally, *ids, engine=0):
    batch = batch_of(spec_of(1), len(ids), ids=ids, first=True)
    tally.enrol(replace(batch, engine=np.full(len(ids), engine)))


def test_short_episodes_that_start_later_do_not_crowd_out_a_long_one():
    tally = Tally("agent", limit=3)
    start(tally, 0, 1)
    for episode_return in (1, 2, 4, 8):
        tally.finish(ended_of((1, episode_return, 1)))
        start(tally, 1)
    assert (tally.episodes, tally.complete) == (2, False)
    tally.finish(ended_of((0, 99, 50)))
    assert (tally.mean_return, tally.complete) == (34, True)


def test_an_episode_that_ends_before_its_first_decision_takes_a_place():
    episodes = []
    tally = Tally("agent", limit=2, on_episode=episodes.append)
    start(tally, 0)
    tally.finish(ended_of((7, 0, 0), gone=True))
    tally.finish(ended_of((0, 1, 5), (0, 2, 0), (0, 4, 0)))
    assert [episode.episode_return for episode in episodes] == [1, 2]


def test_a_lost_engines_places_go_to_later_episodes():
    tally = Tally("agent", limit=2)
    start(tally, 0)
    start(tally, 1, engine=1)
    assert not tally.enrolling
    tally.forget_engine(1)
    start(tally, 2)
    tally.finish(ended_of((0, 1, 5), (2, 3, 5)))
    assert (tally.mean_return, tally.complete) == (2, True)
