"""`tickbridge install`: puts the engine plugin into a game's project."""

import argparse
from pathlib import Path

from tickbridge.install import install


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "install",
        help="add the tickbridge plugin to a game",
        description="Copy the plugin into a game's project and enable it. The project's other "
        "settings stay as they are. Run it again to upgrade.",
    )
    parser.add_argument("game_dir", metavar="GAME_DIR", type=Path, help="the project's folder")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    done = install(args.game_dir)
    if done.changed:
        print(f"Installed {done.plugin_dir} for {', '.join(done.platforms)}.")
        print("If the project is open in its editor, reload it.")
    else:
        print(f"{done.plugin_dir} is up to date.")
    return 0
