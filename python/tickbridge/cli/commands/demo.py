"""`tickbridge demo`: serves the balance sample with its own policy."""

import argparse
from pathlib import Path

from tickbridge.cli import arguments
from tickbridge.cli.commands import serve
from tickbridge.cli.terminal import say
from tickbridge.errors import InputError

_SAMPLE = "godot/balance"
_EPISODES = 48


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "demo",
        help="watch a policy play the balance sample",
        description="Play the balance sample with its policy: in Godot where that is found "
        "(through GODOT, then PATH), and otherwise in the built-in simulator.",
    )
    parser.add_argument("--show", action="store_true", help="play in a window until it is closed")
    parser.add_argument(
        "--episodes",
        type=arguments.count,
        metavar="N",
        help=f"how many episodes to play (default: {_EPISODES}, or no limit with --show)",
    )
    parser.add_argument("--json", action="store_true", help="print only a JSON summary on stdout")
    arguments.add_run_flags(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tickbridge.running.install.resources import sample_dir
    from tickbridge.running.launcher.godot import find_godot

    if find_godot() is not None:
        game = str(_installed_sample())
        say("Playing the balance sample in Godot. A perfect episode returns 100.")
    elif args.show:
        raise InputError("--show needs Godot 4. Put it on PATH as godot, or set GODOT to its path.")
    else:
        game = "sim:balance"
        say("Godot was not found, so balance runs in the simulator. A perfect episode returns 100.")
    parser = argparse.ArgumentParser()
    serve.add_flags(parser)
    policy = sample_dir(_SAMPLE) / "balance.onnx"
    served = parser.parse_args([f"--launch={game}", f"--policy={policy}", "--deterministic"])
    vars(served).update(vars(args))
    served.episodes = args.episodes or (None if args.show else _EPISODES)
    return serve.run(served)


def _installed_sample() -> Path:
    """Returns a copy of the sample with the addon in it. It is kept, so Godot imports it once."""
    from importlib.metadata import version

    from filelock import FileLock
    from platformdirs import user_cache_path

    from tickbridge.running.install import install
    from tickbridge.running.install.resources import copy_sample

    cache = user_cache_path("tickbridge", appauthor=False) / version("tickbridge")
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / "demo.lock"):
        project = copy_sample(_SAMPLE, cache / "balance")
        install(project)
    return project
