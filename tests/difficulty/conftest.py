import json

import pytest

from cli.conftest import cli  # noqa: F401 - a fixture


@pytest.fixture
def compare(cli, tmp_path):  # noqa: F811
    """`compare(game, *arguments)` returns the JSON, with `by_name` for its policies."""

    def run(game, *arguments):
        done = cli("compare", *arguments, "--launch", game, "--out", tmp_path / "ranks", "--json")
        assert done.status == 0, done.err
        found = json.loads(done.out)
        return found | {"by_name": {each["name"]: each for each in found["policies"]}}

    return run
