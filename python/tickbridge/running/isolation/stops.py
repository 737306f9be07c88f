"""What a game tried and was kept from doing, and the words for it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from tickbridge.running.run_spec import Permission

_MOST_LINES = 8  # of one kind, in a summary
_TRIED: dict[Permission, str] = {
    "programs": "start a program or open a link",
    "network": "reach the network",
    "files": "change a file outside its private folder",
}


@dataclass
class Stop:
    """One thing that was stopped.

    Attributes:
        kind: The word for `--allow` that lets it through.
        what: The program with its arguments, the link, the address or the path.
        count: How often the game tried.
    """

    kind: Permission
    what: str
    count: int = 1

    def __str__(self) -> str:
        return (
            f"The game tried to {_TRIED[self.kind]}, which was stopped: {self.what} "
            f"(--allow {self.kind} lets it)"
        )


def merge_stops(stops: Iterable[Stop]) -> list[Stop]:
    """Adds up those that are alike, such as from several watches."""
    merged: dict[tuple[Permission, str], Stop] = {}
    for stop in stops:
        merged.setdefault((stop.kind, stop.what), Stop(stop.kind, stop.what, 0)).count += stop.count
    return list(merged.values())


def stops_text(stops: Iterable[Stop]) -> str:
    """The paragraph of a summary. It is empty if nothing was stopped."""
    merged, lines = merge_stops(stops), []
    for kind, tried in _TRIED.items():
        if not (alike := [stop for stop in merged if stop.kind == kind]):
            continue
        lines.append(f"Stopped: the game tried to {tried} (--allow {kind} lets it).")
        for stop in alike[:_MOST_LINES]:
            lines.append(f"  {stop.what}" + (f" ({stop.count:,} times)" if stop.count > 1 else ""))
        if len(alike) > _MOST_LINES:
            lines.append(f"  and {len(alike) - _MOST_LINES:,} more")
    return "\n".join(lines)


def stops_json(stops: Iterable[Stop]) -> list[dict[str, Any]]:
    """The value of the key "stopped" in a JSON summary."""
    return [asdict(stop) for stop in merge_stops(stops)]
