"""`tickbridge dm-env-rpc`: serves a game to dm_env_rpc clients."""

import argparse
import contextlib
import os
import time
from dataclasses import replace

from tickbridge.cli import arguments
from tickbridge.cli.terminal import say
from tickbridge.running.run_spec import HEADLESS_TIMEOUT

_LOOPBACK = ("127.0.0.1", "localhost", "::1", "[::1]")
_SPARE_CONNECTIONS = 32  # beyond one for each world


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"'{text}' is not a port from 0 to 65535")
    return int(text)


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "dm-env-rpc",
        help="serve a game over the dm_env_rpc protocol",
        description="Serve a game over the dm_env_rpc protocol, until Ctrl-C. Each world that a "
        "client creates is one launched copy of the game.",
    )
    parser.add_argument("game", metavar="GAME", help=arguments.GAME_HELP)
    parser.add_argument(
        "--host", default=_LOOPBACK[0], help="the address to listen on (default: %(default)s)"
    )
    parser.add_argument(
        "--port", type=_port, default=10000, help="0 picks a free one (default: %(default)s)"
    )
    parser.add_argument(
        "--max-worlds",
        type=arguments.count,
        default=16,
        metavar="N",
        help="the most copies of the game at one time (default: %(default)s)",
    )
    arguments.add_run_flags(parser, "show")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tickbridge.adapters.extras import require

    require("dm-env-rpc", "tickbridge dm-env-rpc")
    # A child here only ever becomes a game, and gRPC's care for forked children would delay that.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
    from tickbridge.adapters.instances import Instances
    from tickbridge.adapters.rpc.server import serving
    from tickbridge.adapters.rpc.tensors import ResetSettings
    from tickbridge.adapters.rpc.worlds import Worlds
    from tickbridge.running.launcher import Watch

    spec = arguments.run_spec(args)
    # A client's step waits for a decision only so long, in a window too.
    spec = replace(spec, timeout=spec.timeout or HEADLESS_TIMEOUT)
    watch = Watch(spec)

    def launch(settings: ResetSettings, show: bool = spec.show) -> Instances:
        parameters = {**spec.parameters, **settings.parameters}
        run = replace(spec, seed=settings.seed, parameters=parameters, show=show)
        return Instances(run, run.silence_limit, watch)

    launch(ResetSettings(), show=False).close()  # A bad game is reported here, not to a client.
    worlds = Worlds(launch, args.max_worlds)
    with (
        serving(worlds, args.host, args.port, args.max_worlds + _SPARE_CONNECTIONS) as address,
        contextlib.suppress(KeyboardInterrupt),
    ):
        if args.host not in _LOOPBACK:
            say("warning: There is no authentication: whoever reaches this port can run the game.")
        print(f"Serving {args.game} on {address}", flush=True)
        while watch.fatal is None:
            time.sleep(0.1)
        raise watch.fatal
    return 0
