"""Checks that an engine's conformance world fills the tables as the simulator's does."""

import argparse
import logging
import sys
from pathlib import Path

from script import find_difference, play

from tickbridge import BridgeError


def main():
    parser = argparse.ArgumentParser(prog="python tests/conformance", description=__doc__)
    parser.add_argument("game", metavar="GAME", help="the world of tests/conformance/README.md")
    parser.add_argument("args", nargs=argparse.REMAINDER, help="for the game's own command line")
    args = parser.parse_args()
    # The script overfills a buffer on purpose.
    logging.getLogger("tickbridge").addFilter(lambda note: "entities" not in note.getMessage())
    try:
        actual = play(args.game, args.args)
    except BridgeError as error:
        print(error, file=sys.stderr)
        return error.exit_status
    expected = play(f"sim:{Path(__file__).with_name('world.py')}")
    difference = find_difference(expected, actual)
    print(
        difference or f"{args.game} conforms: all {len(actual)} columns and results are the same."
    )
    return 1 if difference else 0


if __name__ == "__main__":
    sys.exit(main())
