"""Chooses the screens that the report shows, and lays out the ways between them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from tickbridge.testing.driver.telling import tell_step
from tickbridge.testing.explore.results import Exploration, Transition

MOST_SCREENS = 24
NODE_WIDTH, PICTURE_HEIGHT, NODE_HEIGHT = 168, 96, 134
_PITCH_X, _PITCH_Y = 212, 148


class Way(NamedTuple):
    """From a screen to the one with that index."""

    destination: int
    text: str


class GraphNode(NamedTuple):
    """`arrival` says how the screen is first come to. `paths` are SVG paths of the ways out."""

    screen: int
    x: int
    y: int
    arrival: str
    paths: list[str]


@dataclass(frozen=True)
class ScreenGraph:
    """Each column is one step further from the start.

    Attributes:
        tree: The paths of a shortest way to each screen, and whether each is direct. One that is
            not leads through screens that are not shown.
    """

    nodes: list[GraphNode]
    tree: list[tuple[str, bool]]
    width: int
    height: int
    node_size: tuple[int, int] = (NODE_WIDTH, NODE_HEIGHT)


def rank_screens(result: Exploration) -> list[int]:
    """The indices of those to show: each scene's first, then each scene's second, and so on.

    After a scene's first screen, those on which the search spent longest come first.
    """
    by_scene = defaultdict(list)
    for index, screen in enumerate(result.screens):
        by_scene[screen.scene].append(index)
    ranks: dict[int, int] = {}
    for first, *others in by_scene.values():
        others.sort(key=lambda index: -result.screens[index].ticks)
        ranks |= {index: rank for rank, index in enumerate([first, *others])}
    return sorted(ranks, key=lambda index: (ranks[index], index))[:MOST_SCREENS]


def list_ways(result: Exploration) -> dict[int, list[Way]]:
    """By screen, the step that most often led from it to each other one."""
    best: dict[tuple[int, int], Transition] = {}
    for each in sorted(result.transitions, key=lambda each: -each.count):
        if each.source != each.destination:
            best.setdefault((each.source, each.destination), each)
    ways = defaultdict(list)
    for (source, destination), each in sorted(best.items()):
        text = tell_step(each.step, result.tick_rate) if each.step else ""
        ways[source].append(Way(destination, text.removesuffix(".") or "Wait"))
    return dict(ways)


def lay_out_graph(shown: Iterable[int], ways: dict[int, list[Way]]) -> ScreenGraph:
    screens = sorted(shown)
    arrivals = _find_arrivals(screens, ways)
    cells: dict[int, tuple[int, int]] = {}  # column and row
    free_rows: dict[int, int] = defaultdict(int)  # by column

    def place(screen: int, column: int, least_row: int) -> None:
        row = max(free_rows[column], least_row)
        cells[screen], free_rows[column] = (column, row), row + 1
        for child in screens:
            if child in arrivals and arrivals[child].parent == screen:
                place(child, column + 1, row)

    for screen in screens:
        if screen not in arrivals:
            place(screen, 0, 0)
    corners = {s: (column * _PITCH_X, row * _PITCH_Y) for s, (column, row) in cells.items()}
    nodes = [
        GraphNode(
            screen,
            *corner,
            arrivals[screen].text if screen in arrivals else "",
            [
                _path(corner, corners[way.destination])
                for way in ways.get(screen, ())
                if way.destination in corners
            ],
        )
        for screen, corner in corners.items()
    ]
    tree = [(_path(corners[a.parent], corners[s]), a.is_direct) for s, a in arrivals.items()]
    width = max(x for x, _ in corners.values()) + NODE_WIDTH
    return ScreenGraph(nodes, tree, width, max(y for _, y in corners.values()) + NODE_HEIGHT)


class _Arrival(NamedTuple):
    parent: int  # the last screen on the way that is shown
    text: str
    is_direct: bool


def _find_arrivals(shown: list[int], ways: dict[int, list[Way]]) -> dict[int, _Arrival]:
    """Breadth first. A screen that no way leads to has none, and begins a tree of its own."""
    arrivals: dict[int, _Arrival] = {}
    seen: set[int] = set()
    for root in shown:
        queue = [] if root in seen else [root]
        seen.add(root)
        for screen in queue:  # It grows meanwhile.
            parent = screen if screen in shown else arrivals[screen].parent
            for destination, text in ways.get(screen, ()):
                if destination not in seen:
                    seen.add(destination)
                    arrivals[destination] = _Arrival(parent, text, parent == screen)
                    queue.append(destination)
    return {screen: each for screen, each in arrivals.items() if screen in shown}


def _path(source: tuple[int, int], destination: tuple[int, int]) -> str:
    """A way onward runs from a right edge to a left one. Others are lower, and end at a right."""
    is_onward = destination[0] > source[0]
    is_beside = destination[0] == source[0]
    drop = PICTURE_HEIGHT // 2 if is_onward else PICTURE_HEIGHT * 3 // 4
    leaves, arrives = (1 if is_onward or is_beside else -1), (-1 if is_onward else 1)
    x0, y0 = source[0] + NODE_WIDTH * (leaves > 0), source[1] + drop
    x1, y1 = destination[0] + NODE_WIDTH * (arrives > 0) + 2 * arrives, destination[1] + drop
    bend = (_PITCH_X - NODE_WIDTH) * 2 // 3
    return f"M{x0} {y0}C{x0 + leaves * bend} {y0} {x1 + arrives * bend} {y1} {x1} {y1}"
