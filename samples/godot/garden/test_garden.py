"""Scripted tests of the garden. Run `pytest` in this folder."""

import pytest

from tickbridge.testing import GameAssertionError, expect


@pytest.fixture
def game(open_game):
    return open_game(".")


def plant(game, crop, bed):
    game.get(crop).click()
    game.get("Bag/*").last.drag_to(bed)


def test_seeds_cost_gold_until_there_is_too_little(game):
    expect(game.get("Pumpkin")).to_be_disabled()
    for _ in range(3):
        game.get_by_text("Carrot").click()
    expect(game.get("Gold")).to_have_text("Gold: 1")
    expect(game.get("Bag/*")).to_have_count(3)
    expect(game.get("Carrot")).to_be_disabled()


def test_a_carrot_can_be_harvested_only_when_it_is_ripe(game):
    bed = game.get("Bed1")
    plant(game, "Carrot", bed)
    bed.click()
    assert bed["crop"] == "Carrot"
    expect(bed).to_have("ripe", True)
    with bed.expect_signal("harvested") as arguments:
        bed.click()
    assert arguments == ["Carrot"]
    expect(game.get("Gold")).to_have_text("Gold: 12")


def test_a_bed_takes_one_packet(game):
    plant(game, "Carrot", game.get("Bed2"))
    plant(game, "Carrot", game.get("Bed2"))
    expect(game.get("Bag/*")).to_have_count(1)


def test_a_pumpkin_wins_the_game_which_closes_the_shop(game):
    game.get("Garden")["gold"] = 30  # A test need not earn what it starts with.
    plant(game, "Pumpkin", game.get("Bed4"))
    game.step(30 * 60)
    game.get("Bed4").click()
    expect(game.get_by_text("What a harvest!")).to_be_visible()
    with pytest.raises(GameAssertionError, match="covered by Won"):
        game.get("Carrot").click(timeout=10)
    game.get_by_text("Play again").click()
    expect(game.get("Gold")).to_have_text("Gold: 10")
