"""`python -m tickbridge.sim NAME`: runs a world, launched by a hub or to attach to one."""

import ast
import contextlib
import inspect
import runpy
import sys
from typing import Any

from tickbridge.errors import BridgeError, InputError
from tickbridge.sim.catalog import find_world
from tickbridge.sim.world import World


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def _run(name: str) -> None:
    source = find_world(name)
    sys.path.insert(0, str(source.path.parent))
    build = runpy.run_path(str(source.path)).get("build")
    if not callable(build):
        raise InputError(f"{source.path} must define a function build(world).")
    options = {key: _literal(value) for key, value in source.options.items()}
    try:
        inspect.signature(build).bind(None, **options)
    except TypeError as error:
        known = list(inspect.signature(build).parameters)[1:]
        raise InputError(f"sim:{name}: {error}. Its options are {known}.") from error
    with World() as world:
        build(world, **options)
        world.run()


def main() -> int:
    try:
        if len(sys.argv) < 2:
            raise InputError("Usage: python -m tickbridge.sim NAME|FILE.py[?option=value&...]")
        with contextlib.suppress(KeyboardInterrupt):
            _run(sys.argv[1])
    except BridgeError as error:
        sys.stderr.write(f"{error}\n")
        return error.exit_status
    return 0


if __name__ == "__main__":
    sys.exit(main())
