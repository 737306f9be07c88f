"""Draws the picture in docs/performance.md from the figures of `throughput --json FILE`."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.parts.throughput import BASELINE

COLOURS = {
    BASELINE: "#d08a3c",
    "tickbridge, wait=zmq": "#8fb4dc",
    "tickbridge": "#24619e",
    "floor": "#c4c4c4",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.plot", description=__doc__)
    parser.add_argument("figures", type=Path)
    parser.add_argument("picture", type=Path)
    args = parser.parse_args()
    tables = json.loads(args.figures.read_text("utf-8"))["tables"]
    start = next(i for i, table in enumerate(tables) if table["title"].startswith("Throughput"))
    rates, ratios = tables[start]["rows"], tables[start + 1]["rows"]

    figure = Figure(figsize=(10, 2.4), dpi=110, layout="constrained")
    for axes, ratio in zip(figure.subplots(1, len(ratios), sharey=True), ratios, strict=True):
        agents = ratio["agents"]
        ways = {row["way"]: row["agent steps/s"] for row in rates if row["agents"] == agents}
        ways["floor"] = ratio["floor steps/s"]
        bars = axes.barh(list(COLOURS), [ways[way] for way in COLOURS], color=[*COLOURS.values()])
        axes.bar_label(bars, fmt="{:,.0f}", padding=3)
        axes.set(title=f"{agents:,} agent{'s' * (agents > 1)}", xticks=[], xmargin=0.35)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.supxlabel("agent steps a second, in Godot's editor binary", fontsize="medium")
    figure.savefig(args.picture)


if __name__ == "__main__":
    main()
