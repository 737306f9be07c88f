from types import SimpleNamespace

import pytest

from tickbridge.cli.main import main


@pytest.fixture
def cli(capfd):
    """`cli(*arguments)` runs the command in this process, and gives `status`, `out` and `err`."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capfd.readouterr()
        assert "Traceback" not in err
        return SimpleNamespace(status=status, out=out, err=err)

    return run
