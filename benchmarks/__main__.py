"""Measures tickbridge in real Godot. Use an otherwise idle machine, and trust the ratios."""

import argparse
import dataclasses
import importlib
import json
import os
import pkgutil
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import parts
from benchmarks.harness import Bench, Table
from tickbridge import BridgeError


def main() -> int:
    names = [module.name for module in pkgutil.iter_modules(parts.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(names)}")
    parser.add_argument("--full", action="store_true", help="measure for longer")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    args = parser.parse_args()
    if unknown := sorted(set(args.parts) - set(names)):
        parser.error(f"no part is named {', '.join(unknown)}; choose from {', '.join(names)}")

    machine = f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    print(machine)
    tables: list[Table] = []
    with tempfile.TemporaryDirectory(prefix="tickbridge-benchmarks-") as scratch:
        bench = Bench(Path(scratch), args.full)
        for name in args.parts or names:
            try:
                found = importlib.import_module(f"{parts.__name__}.{name}").run(bench)
            except BridgeError as error:
                print(error, file=sys.stderr)
                return error.exit_status
            for table in found:
                table.show()
            tables += found
    if args.json:
        report = {"version": 1, "machine": machine, "tables": list(map(dataclasses.asdict, tables))}
        args.json.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
