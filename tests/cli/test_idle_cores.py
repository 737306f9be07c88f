"""`--instances auto`, and the note of a run that leaves cores idle."""

import pytest

from tickbridge.cli import idle_cores
from tickbridge.cli.main import main
from tickbridge.running.run_spec import RunSpec, automatic_instances


def test_auto_launches_a_game_for_each_core(capsys):
    flags = ["--launch=sim:balance", "--policy=random", "--steps=200"]
    assert main(["serve", *flags, "--instances=auto"]) == 0
    assert capsys.readouterr().err.count(" connected.") == automatic_instances()


@pytest.mark.parametrize(
    ("run", "busy", "waiting", "notes"),
    [
        (RunSpec("game"), 9, 1, 1),
        (RunSpec("game"), 1, 0, 0),
        (RunSpec("game"), 4, 6, 0),
        (RunSpec("game", instances=4), 9, 1, 0),
        (RunSpec("game", show=True), 9, 1, 0),
        (RunSpec(), 9, 1, 0),
    ],
)
def test_only_a_long_run_that_waits_for_its_game_is_told_once(
    monkeypatch, capsys, run, busy, waiting, notes
):
    monkeypatch.setattr(idle_cores, "automatic_instances", lambda: 4)
    cores = idle_cores.IdleCores(run)
    cores.check(busy, waiting)
    cores.check(busy, waiting)
    assert capsys.readouterr().err.count("3 of 4 cores") == notes
