import math

import numpy as np
import pytest

from tickbridge.common.statistics import (
    Jackknife,
    Score,
    elo_ratings,
    ranks,
    rated,
    share_of_wins,
    t_quantile,
)


@pytest.mark.parametrize(
    ("freedom", "confidence", "tabled"),
    [(1, 0.95, 12.706), (2, 0.95, 4.303), (9, 0.99, 3.250), (30, 0.9, 1.697), (120, 0.95, 1.980)],
)
def test_t_is_that_of_the_tables(freedom, confidence, tabled):
    assert t_quantile(freedom, confidence) == pytest.approx(tabled, abs=0.001)


def test_independent_returns_have_the_usual_standard_error():
    returns = [1.0, 2.0, 4.0, 9.0]
    assert Score.of(returns) == pytest.approx((4, np.std(returns, ddof=1) / 2, 4))


def test_one_world_is_one_sample_however_many_agents_it_has():
    assert Score.of([7.0] * 30, [0] * 30) == (7, math.inf, 1)
    assert Score.of([1.0] * 30 + [3.0] * 30, [0] * 30 + [1] * 30) == pytest.approx((2, 1, 2))


def test_intervals_cover_the_truth_when_agents_share_their_luck():
    random = np.random.default_rng(0)
    worlds = random.normal(size=(1000, 6, 1)) + 0.3 * random.normal(size=(1000, 6, 16))
    intervals = [Jackknife.of_mean(each.tolist()).score().interval() for each in worlds]
    assert np.mean([low < 0 < high for low, high in intervals]) == pytest.approx(0.95, abs=0.02)


def test_equal_players_share_a_rank_and_the_same_seeds_show_a_small_lead():
    random = np.random.default_rng(0)

    def ranked(leads):
        luck = random.normal(size=(20, 1))
        played = (lead + luck + 0.1 * random.normal(size=(20, 1)) for lead in leads)
        return ranks([Jackknife.of_mean(each.tolist()) for each in played])

    assert np.mean([ranked([0] * 6) == [1] * 6 for _ in range(200)]) > 0.93
    assert ranked([0, 0.3, 0]) == [2, 1, 2]


def test_ratings_are_those_that_made_the_games():
    true = np.array([-500.0, -100, 100, 500])
    wins = 100_000 / (1 + 10 ** ((true - true[:, None]) / 400)) * (1 - np.eye(4))
    assert elo_ratings(wins) == pytest.approx(true, abs=0.1)


def test_a_player_who_wins_everything_has_a_finite_rating_and_the_first_rank():
    winner, loser = rated([np.array([[0.0, 8], [0, 0]])] * 10)
    assert 300 < winner.value == pytest.approx(-loser.value)
    assert ranks([winner, loser]) == [1, 2]


def test_the_share_of_wins_pairs_the_best_games_with_the_worst():
    assert share_of_wins([1, 1, 0, -1], [-1, 1, -1, 0]) == 0.625
    assert share_of_wins([5, 3], [4, 4, 4, 4, 4, 4]) == 0.5


def test_a_score_shows_only_the_digits_that_count():
    assert str(Score(3.81234, 0.2, 21)) == "3.81 +/- 0.42"
    assert str(Score(100.0, 0.0, 21)) == "100"
