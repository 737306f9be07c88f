"""`tickbridge describe`: says what a model takes and gives."""

import argparse
import json
from pathlib import Path
from typing import Any

from tickbridge.cli import arguments
from tickbridge.cli.terminal import table


def add_parser(subparsers: arguments.Subparsers) -> None:
    parser = subparsers.add_parser(
        "describe",
        help="show a model's convention, inputs and outputs",
        description="Show a model's convention, and what each input and output is for.",
    )
    parser.add_argument("model", metavar="MODEL", type=Path, help="an .onnx or .tbpolicy file")
    parser.add_argument("--bench", action="store_true", help="also time it at several batch sizes")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    arguments.add_runtime_flags(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from tickbridge.policy import describing
    from tickbridge.policy.exported import PolicyFile
    from tickbridge.policy.files import is_exported
    from tickbridge.policy.model import Model
    from tickbridge.policy.options import PolicyOptions
    from tickbridge.policy.sessions import check_runtime_options

    options = PolicyOptions(providers=tuple(args.provider), threads=args.threads)
    check_runtime_options(options)
    if is_exported(path := args.model.expanduser()):
        file = PolicyFile(path)
        description = describing.describe_exported(file)
        times = args.bench and describing.time_exported(file)
    else:
        model = Model(path)
        description = describing.describe(model)
        times = args.bench and describing.time_by_batch_size(model, options)
    if args.bench:
        description["bench"] = [
            {"batch_size": rows, "seconds": seconds} for rows, seconds in times.items()
        ]
    print(json.dumps(description) if args.json else _text(args.model, description))
    return 0


def _text(path: Path, description: dict[str, Any]) -> str:
    facts = [f"{path}", f"Convention: {description['title']}"]
    if trained_on := description["trained_on"]:
        sensors = ", ".join(
            f"{s['name']} {s['dtype']}{list(s['shape'])}" for s in trained_on["sensors"]
        )
        facts.append(
            f"Trained on '{trained_on['name']}': {sensors}; {trained_on['continuous_actions']} "
            f"continuous actions; discrete branches {list(trained_on['discrete_branches'])}"
        )
        if settings := trained_on.get("settings"):
            facts.append(f"Settings: {'; '.join(f'{name} {value}' for name, value in settings)}")
    if description["recurrent"]:
        facts.append("It is recurrent: each agent has its own memory.")
    if description["samples_in_graph"]:
        facts.append(
            "It samples inside its graph. --seed repeats that, and --deterministic stops it."
        )
    if dropped := description["dropped_outputs"]:
        facts.append(f"Dropped, because no node makes them: {', '.join(dropped)}")
    tensors = [
        (side, tensor["name"], tensor["dtype"], _shape(tensor["shape"]), tensor["role"])
        for side in ("input", "output")
        for tensor in description[f"{side}s"]
    ]
    sections = ["\n".join(facts), table([("", "name", "type", "shape", "role"), *tensors], 5)]
    if "bench" in description:
        times = [
            _bench_row(entry["batch_size"], entry["seconds"]) for entry in description["bench"]
        ]
        sections.append(table([("batch size", "us a call", "us an agent", "agents/s"), *times], 0))
    return "\n\n".join(sections)


def _shape(dims: list[int | str] | None) -> str:
    return "any" if dims is None else f"[{', '.join(map(str, dims))}]"


def _bench_row(rows: int, seconds: float) -> tuple[str, ...]:
    micros = seconds * 1e6
    return f"{rows:,}", f"{micros:,.1f}", f"{micros / rows:,.2f}", f"{rows / seconds:,.0f}"
