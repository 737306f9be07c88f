"""The search comes back to each control that it has seen and never operated."""

from tickbridge.testing.explore.operating.moves import Option
from tickbridge.testing.explore.operating.untried import Untried
from tickbridge.testing.explore.operating.view import Operable, View
from tickbridge.testing.explore.playthrough import START, Playthrough


def button(label, is_enabled=True, is_skipped=False, flags=""):
    return Operable(
        "Button", "/root/@1", (0, 0), (), ("click",), label, 0, flags, is_enabled, is_skipped
    )


def showing(*buttons):
    return View("", 1, (1, 1), False, False, 0, {}, [], [], list(buttons))


def click(mouse_button):
    return Option((("click", mouse_button, "Button"),), 1.0, list)


def test_each_comes_once_by_the_shortest_way_on_which_it_was_enabled():
    untried, poor, rich, later = Untried(), *(Playthrough(START, (), t) for t in (10, 50, 90))
    buy, leave, sell = button("Buy"), button("Leave"), button("Sell")
    untried.note_view(showing(button("Buy", is_enabled=False), leave, sell), poor)
    untried.note_view(showing(buy, leave, button("Wipe", is_skipped=True)), later)
    untried.note_view(showing(buy), rich)
    untried.note_move(click("left"), leave)
    untried.note_move(click("right"), sell)
    due = list(iter(lambda: untried.take(lambda _: 0), None))
    assert [(look[2], playthrough) for look, playthrough in due] == [("Sell", poor), ("Buy", rich)]
    untried.note_view(showing(buy, leave, sell), poor)
    assert untried.take(lambda _: 0) is None


def drain(untried):
    return [playthrough for _, playthrough in iter(lambda: untried.take(lambda _: 0), None)]


def test_a_door_is_tried_again_once_it_is_open():
    untried, later = Untried(), Playthrough(START, (), 50)
    untried.note_view(showing(button("Door", flags="0")), START)
    untried.note_move(click("left"), button("Door", flags="0"))
    untried.note_view(showing(button("Door", flags="1")), later)
    assert drain(untried) == [later]


def test_what_was_tried_only_after_an_error_is_tried_again_without_that_error():
    untried, buy = Untried(), button("Buy")
    for errors, is_due in [("a", True), ("ab", False), ("b", True), ("", True), ("c", False)]:
        play = Playthrough(START, (), 10, errors=tuple(errors))
        untried.note_view(showing(buy), play)
        assert drain(untried) == [play] * is_due
