"""`tickbridge install`: puts the engine plugin into a game's project."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from tickbridge.running.install import Installation, install

# More new files than this are counted rather than named, as in a first install.
_MAXIMUM_NAMED_ADDITIONS = 12


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "install",
        help="add the tickbridge plugin to a game",
        description="Copy the plugin into a game's project and enable it. Run it again to upgrade. "
        "Your own files and settings stay, and a copy is kept of any plugin file that you edited.",
    )
    parser.add_argument("game_dir", metavar="GAME_DIR", type=Path, help="the project's folder")
    parser.add_argument(
        "--platform",
        action="append",
        default=[],
        metavar="NAME",
        help="also add the library for exports to linux, windows, macos, android, ios, web or all, "
        "building it if need be; may be repeated",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    done = install(args.game_dir, args.platform)
    if done.changed:
        print(f"Installed {done.plugin_dir} for {', '.join(done.platforms)}.")
        print(*_describe_changes(done, args.game_dir), *done.notes, sep="\n")
        print("If the project is open in its editor, reload it.")
    else:
        print(f"{done.plugin_dir} is up to date.")
    for warning in done.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    return 0


def _describe_changes(done: Installation, project: Path) -> Iterator[str]:
    names_additions = len(done.added) <= _MAXIMUM_NAMED_ADDITIONS
    if not names_additions:
        yield f"  added {len(done.added)} files"
    for path in sorted(done.changed):
        verb = "added" if path in done.added else "removed" if path in done.removed else "updated"
        line = f"  {verb} {path.relative_to(project)}"
        if path in done.backups:
            yield f"{line}; the file that was there is now {done.backups[path]}"
        elif verb != "added" or names_additions:
            yield line
