"""Script errors as each engine prints them."""

import pytest

from processes import eventually
from tickbridge.running.launcher import Watch
from tickbridge.running.launcher.script_errors import ErrorReader, ScriptError
from tickbridge.running.run_spec import RunSpec

IN_ACT = """SCRIPT ERROR: Invalid access.
          at: Pawn.move (res://a (copy)/pawn.gd:7)
          GDScript backtrace (most recent call first):
              [0] move (res://a (copy)/pawn.gd:7)
              [1] _act (res://agent.gd:17)"""
PUSHED = """ERROR: low on 3 coins
   at: push_error (core/variant/variant_utility.cpp:1024)
   GDScript backtrace (most recent call first):
       [0] _on_enact (res://shop.gd:4)"""
PYTHON = """Traceback (most recent call last):
  File "/x/tickbridge/sim/tasks.py", line 9, in carry_out
    group.act()
  File "/x/world.py", line 3, in act
    raise KeyError
KeyError"""
UNITY = "NullReferenceException: No object\n  at Player.Update () [0x0] in C:\\Game\\Player.cs:12 "
UNITY_AGENT = (
    "tickbridge: A: System.InvalidOperationException: trouble\n  at A.Act () in A.cs:line 5"
)


def read(text):
    errors = []
    reader = ErrorReader(errors.append)
    for line in f"chatter\n{text}\nchatter".split("\n"):
        reader.hear(line)
    return errors


@pytest.mark.parametrize(
    ("printed", "told", "in_callback"),
    [
        (IN_ACT, "res://a (copy)/pawn.gd:7: Invalid access.", True),
        ("SCRIPT ERROR: x\n   at: Agent._observe (res://a.gd:2)", "res://a.gd:2: x", True),
        (PUSHED, "res://shop.gd:4: low on 3 coins", False),
        ("USER ERROR: x\n   at: push_error (core/variant/variant_utility.cpp:1)", "x", False),
        ("ERROR: System.IOException: x\n   at Player._Ready()", "System.IOException: x", False),
        (PYTHON, "/x/world.py:3: KeyError", True),
        (UNITY, "C:\\Game\\Player.cs:12: NullReferenceException: No object", False),
        (UNITY_AGENT, "A.cs:5: A: System.InvalidOperationException: trouble", True),
    ],
)
def test_an_error_has_its_place(printed, told, in_callback):
    (error,) = read(printed)
    assert (str(error), error.in_callback, error.printed) == (told, in_callback, printed)


@pytest.mark.parametrize(
    "printed",
    [
        "ERROR: 1 resources still in use at exit.\n   at: clear (core/io/resource.cpp:1)",
        "WARNING: x\n   at: push_warning (a.cpp:1)\n   GDScript backtrace (most recent",
        "The boss says: ERROR: none",
    ],
)
def test_only_scripts_errors_count(printed):
    assert read(printed) == []


def test_the_last_thing_that_a_game_prints_is_not_held_back():
    errors = []
    reader = ErrorReader(errors.append)
    for line in IN_ACT.split("\n"):
        reader.hear(line)
    eventually(lambda: errors)


def test_repeats_are_counted_by_place_whatever_their_text_and_engine(caplog):
    watch, hub = Watch(RunSpec("game")), object()
    engines = [watch.listener(hub, index) for index in range(2)]
    for coins in range(500):
        for line in PUSHED.replace("3 coins", f"{coins} coins").split("\n"):
            for hear in engines:
                hear(line)
    watch.remove_hub(hub)
    assert watch.fatal is None
    assert caplog.messages == [
        "Script error: res://shop.gd:4: low on 0 coins",
        "A script error was repeated: res://shop.gd:4: low on 0 coins (1,000 times)",
    ]


def test_past_its_limits_a_watch_counts_what_it_does_not_show(caplog):
    watch = Watch(RunSpec("game"))
    for number in range(1200):
        watch.add_error(0, ScriptError("broken", "res://a.gd", number), "printed")
        watch.add_stop("files", f"res://{number}")
        watch.warn_once("x" * (number + 1))
    watch.add_error(0, ScriptError("broken", "res://agent.gd", 1, in_callback=True), "printed")
    watch.remove_hub(object())
    assert sum(each.count for each in watch.script_errors) == 1201
    assert sum(stop.count for stop in watch.stopped) == 1200
    assert "res://agent.gd" in str(watch.fatal)
    assert "1,151 script errors were not shown." in caplog.messages
    assert "The rest are not shown." in caplog.text
    assert len(caplog.messages) < 110
