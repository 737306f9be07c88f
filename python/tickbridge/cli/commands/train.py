"""`tickbridge train`: from a game to a policy for each of its behaviors."""

import argparse
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tickbridge.cli import arguments
from tickbridge.cli.main import INTERRUPTED
from tickbridge.cli.terminal import progress, say, table
from tickbridge.errors import EngineLostError, InputError
from tickbridge.train import settings

if TYPE_CHECKING:
    from tickbridge.hub import Hub
    from tickbridge.train.run import OnLoss, Run

_EXTRA = ("torch", "tensorboard", "matplotlib")
_LINE_SECONDS = 10.0  # between progress lines, where stderr is not a terminal


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "train",
        help="train a policy for each of a game's behaviors",
        description="Train a policy for each of a game's behaviors, and write it to "
        "DIR/BEHAVIOR.onnx. Ctrl-C saves, and --resume goes on.",
    )
    game = parser.add_mutually_exclusive_group(required=True)
    game.add_argument(
        "game",
        nargs="?",
        metavar="GAME",
        help="a Godot project folder, an exported game or sim:NAME",
    )
    game.add_argument(
        "--attach",
        nargs="?",
        const="default",
        metavar="CHANNEL",
        help="wait for a game that starts by itself, such as by Play in the editor",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the run's folder")
    earlier = parser.add_mutually_exclusive_group()
    earlier.add_argument("--resume", action="store_true", help="go on from the checkpoint in DIR")
    earlier.add_argument("--overwrite", action="store_true", help="replace the run in DIR")
    parser.add_argument("--show", action="store_true", help="launch with a window, at normal speed")
    arguments.add_timeout_flag(parser, "for a launched game without a window, otherwise never")
    _add_setting_flags(parser.add_argument_group("settings"))
    parser.set_defaults(run=run)


def _add_setting_flags(group: "argparse._ArgumentGroup") -> None:
    group.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="a TOML file of these settings; flags go over it",
    )
    for key, field in settings.FIELDS.items():
        defaults = [str(field.default)] + [
            f"{algorithm} {values[key]}"
            for algorithm, values in settings.ALGORITHM_DEFAULTS.items()
            if key in values
        ]
        only = " and ".join(field.metadata["only"])
        kind = field.metadata["rule"].kind
        group.add_argument(
            f"--{key.replace('_', '-')}",
            type=_reader(key, kind),
            metavar={int: "N", float: "X", str: "NAME"}[kind],
            help=(f"{only}: " if only else "")
            + field.metadata["help"]
            + ("" if field.default is None else f" (default: {', '.join(defaults)})"),
        )
    arguments.add_parameter_flag(group)


def _reader(key: str, kind: type) -> Callable[[str], Any]:
    def read(text: str) -> Any:
        try:
            value = text if kind is str else int(text) if text.isdecimal() else float(text)
        except ValueError:
            value = text
        try:
            return settings.checked(key, value)
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    return read


def run(args: argparse.Namespace) -> int:
    flags = {key: value for key in settings.FIELDS if (value := getattr(args, key)) is not None}
    in_file = settings.read_file(args.config) if args.config else {}
    chosen = settings.combine(in_file, flags | {"parameters": dict(args.parameter)})
    if args.game is None and (args.show or args.instances):
        flag = "--show" if args.show else "--instances"
        raise InputError(f"{flag} is for a game that tickbridge starts, not for --attach.")
    if missing := [name for name in _EXTRA if importlib.util.find_spec(name) is None]:
        raise InputError(
            f'Training needs {", ".join(missing)}. Install with: pip install "tickbridge[train]"'
        )

    from tickbridge.train.folder import RunFolder
    from tickbridge.train.run import Run

    folder = RunFolder(args.out)
    with folder.claimed():
        if folder.checkpoint.exists() and not (args.resume or args.overwrite):
            raise InputError(
                f"{args.out} holds an earlier run. Go on with --resume, replace it with "
                "--overwrite, or choose another --out."
            )
        training = Run(folder, chosen, resume=args.resume)
        if training.collector.finished:
            training.save()
            say(
                f"This run has made its {training.collector.steps:,} steps. Give more with --steps."
            )
            return 0
        return _train(training, args)


def _train(training: "Run", args: argparse.Namespace) -> int:
    from tickbridge.train.progress import summary_rows, totals_text

    headless = args.game is not None and not args.show
    timeout = args.timeout or (arguments.HEADLESS_TIMEOUT if headless else None)
    on_loss: OnLoss = "restart" if headless else "restart_unless_quit" if args.show else "wait"
    interrupted = False
    with _open_hub(training, args, timeout) as hub:
        try:
            training.train(hub, on_loss=on_loss, timeout=timeout, on_progress=_progress_shower())
        except KeyboardInterrupt:
            if not training.is_saved:
                raise
            interrupted = True
        finally:
            progress.clear()
    print(f"{totals_text(training)}\n\n{table(summary_rows(training), text_columns=2)}")
    if interrupted:
        say("Interrupted, and saved. The same command with --resume goes on.")
        return INTERRUPTED
    return EngineLostError.exit_status if training.lost_for_good else 0


def _open_hub(training: "Run", args: argparse.Namespace, timeout: float | None) -> "Hub":
    from tickbridge import launch, listen

    seed, parameters = training.game_seed, training.settings.parameters
    if args.game is None:
        hub = listen(args.attach, seed=seed, mode="lockstep", parameters=parameters)
        say(f"Waiting for games on the channel '{args.attach}'. Ctrl-C stops.")
        return hub
    return launch(
        args.game,
        training.settings.instances,
        seed,
        show=args.show,
        parameters=parameters,
        startup_timeout=timeout or arguments.HEADLESS_TIMEOUT,
        hang_timeout=timeout,
    )


def _progress_shower() -> Callable[["Run"], None]:
    from tickbridge.train.progress import progress_text

    next_line = 1.0

    def show(training: "Run") -> None:
        nonlocal next_line
        if sys.stderr.isatty():
            progress.show(progress_text(training))
        elif training.seconds >= next_line:
            next_line = training.seconds + _LINE_SECONDS
            say(progress_text(training))

    return show
