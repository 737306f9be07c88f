"""What `serve` says while it runs, and at the end."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from tickbridge.cli.terminal import table
from tickbridge.running.isolation.stops import Stop, stops_json
from tickbridge.running.serving import Server, Tally


def progress_text(server: Server, episodes: int | None) -> str:
    """Returns one line on how the run is going."""
    goal = f"/{episodes}" if episodes else ""
    behaviors = [
        f"{name}: {tally.episodes:,}{goal} episodes, mean return {_number(tally.mean_return)}"
        for name, tally in server.tallies.items()
    ]
    steps = f"{server.seconds:.0f} s, {server.agent_steps:,} steps ({_rate(server):,.0f}/s)"
    return " | ".join([steps, *behaviors])


def summary_json(server: Server, stopped: list[Stop]) -> str:
    """Returns the object that `--json` prints."""
    behaviors = {
        name: {"episodes": tally.episodes, "mean_return": tally.mean_return}
        for name, tally in server.tallies.items()
    }
    summary = {"agent_steps": server.agent_steps, "seconds": server.seconds, "behaviors": behaviors}
    if stats := server.hub.stats:
        summary["stats"] = {name: {**asdict(s), "mean": s.mean} for name, s in stats.items()}
    if stopped:
        summary["stopped"] = stops_json(stopped)
    return json.dumps(summary)


def summary_text(server: Server, stats: Mapping[str, Any]) -> str:
    """Returns the totals, then tables of the behaviors, the game's stats and real-time trouble."""
    if not server.tallies:
        return "No game asked for a decision."
    header = (
        "behavior",
        "agent steps",
        "episodes",
        "mean return",
        "least",
        "greatest",
        "mean length",
    )
    sections = [
        f"{server.agent_steps:,} agent steps in {server.seconds:.2f} s ({_rate(server):,.0f}/s)",
        table([header, *map(_behavior_row, server.tallies.values())]),
    ]
    if stats:
        rows = [
            (
                name,
                f"{s.count:,}",
                *(f"{value:.6g}" for value in (s.mean, s.least, s.greatest, s.last)),
            )
            for name, s in sorted(stats.items())
        ]
        sections.append(table([("stat", "count", "mean", "least", "greatest", "last"), *rows]))
    return "\n\n".join(sections)


def realtime_text(server: Server) -> str:
    """Returns a table of how well the answers kept up with each game."""
    rows = [
        (
            f"{engine.index} {engine.name}",
            f"{engine.exchanges:,}",
            f"{engine.late_answers:,}",
            f"{engine.fallback_decisions:,}",
            f"{engine.longest_wait_seconds * 1000:.2f} ms",
        )
        for engine in server.engines.values()
    ]
    header = ("engine", "exchanges", "late answers", "heuristic fallbacks", "longest wait")
    return table([header, *rows])


def _behavior_row(tally: Tally) -> tuple[str, ...]:
    counts = (tally.behavior, f"{tally.agent_steps:,}", f"{tally.episodes:,}")
    if not tally.episodes:
        return (*counts, *"----")
    returns = map(_number, (tally.mean_return, tally.least_return, tally.greatest_return))
    return (*counts, *returns, f"{tally.total_length / tally.episodes:,.1f}")


def _rate(server: Server) -> float:
    return server.agent_steps / server.seconds if server.seconds else 0.0


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.3f}"
