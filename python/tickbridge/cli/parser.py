"""The command line's parser, made from the modules in `commands`."""

import argparse
import importlib
import pkgutil

from tickbridge.cli import commands, stream


class _ShowVersion(argparse.Action):
    """Looks the version up only when asked, because that is slow."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        from importlib.metadata import version

        if namespace.json_lines:
            with stream.opened(["--json-lines", "--version"]):
                stream.end(0)
        else:
            print(f"tickbridge {version('tickbridge')}")
        parser.exit()


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tickbridge",
        description="The bridge between game engines and learned agents.",
        epilog="Exit status: 0 fine, 1 a check failed or an engine was lost, 2 bad input.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    parser.add_argument(
        "--json-lines", action="store_true", help="write only events to stdout, one JSON a line"
    )
    parser.add_argument(
        "--watch-stdin",
        action="store_true",
        help="stop as for Ctrl-C when stdin gets a line or is closed",
    )
    parser.add_argument("--directory", metavar="DIR", help="run the command in this folder")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in pkgutil.iter_modules(commands.__path__):
        if not module.name.startswith("_"):
            importlib.import_module(f"{commands.__name__}.{module.name}").add_parser(subparsers)
    for command in subparsers.choices.values():
        command.allow_abbrev = False  # A flag added later would break a script's abbreviation.
    return parser
