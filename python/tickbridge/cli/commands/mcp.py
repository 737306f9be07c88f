"""`tickbridge mcp`: lets a coding assistant operate a game."""

import argparse

from tickbridge.cli import arguments


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "mcp",
        help="let a coding assistant play a game, and save that as a test",
        description="Serve a Godot game over stdio by the Model Context Protocol. Give this "
        "command to your assistant as a server; it runs until the assistant ends it.",
    )
    parser.add_argument(
        "game", metavar="GAME", help="a Godot project folder, one of its scenes, or a debug export"
    )
    arguments.add_run_flags(parser, "seed", "show")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tickbridge.adapters.extras import require

    require("mcp", "tickbridge mcp")
    from tickbridge.testing.mcp.server import serve

    serve(arguments.run_spec(args))
    return 0
