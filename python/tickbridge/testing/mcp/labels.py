"""Tells what is on the screen in few words, with a label by which to name each node."""

from collections import Counter
from collections.abc import Sequence

from tickbridge.common.text import printable
from tickbridge.testing.driver import route
from tickbridge.testing.driver.driver import Driver, NodeInfo

MOST_LISTED = 80  # nodes
_LONGEST_TEXT = 160


class Labels:
    """A label is a node's name where that is enough, and otherwise has a number, as `Card#2`."""

    def __init__(self) -> None:
        self._labels: dict[route.Target, str] = {}
        self._counts = Counter[str]()

    def resolve(self, driver: Driver, words: str) -> route.Target:
        """A label; or else a name, path, group or class; or else a text."""
        for target, label in self._labels.items():
            if label == words:
                return target
        by_name, by_text = (route.ByName(words),), (route.ByText(words),)
        return by_text if not driver.find(by_name).count and driver.find(by_text).count else by_name

    def describe(self, driver: Driver, nodes: Sequence[NodeInfo], count: int) -> list[str]:
        """One line for each. If there are too many, those that can be operated go first."""
        ranked = sorted(nodes, key=lambda node: (not node.inputs, bool(node.obstacle)))
        kept = {node.path for node in ranked[:MOST_LISTED]}
        nodes = [node for node in nodes if node.path in kept]
        targets = driver.name_nodes([node.path for node in nodes])
        lines = [_line(self.label(t), node) for t, node in zip(targets, nodes, strict=True)]
        return lines + [f"and {count - len(lines):,} more; use find"] * (count > len(lines))

    def label(self, target: route.Target) -> str:
        if len(target) == 1 and isinstance(target[0], route.ByName):
            return target[0].name
        if target not in self._labels:
            names = [by.name for by in target if isinstance(by, route.ByName)]
            name = names[-1].rpartition("/")[2] if names else "Button"
            self._counts[name] += 1
            self._labels[target] = f"{name}#{self._counts[name]}"
        return self._labels[target]


def without_captions(nodes: Sequence[NodeInfo]) -> list[NodeInfo]:
    """Leaves out the labels on a card or a button, whose own line has their texts."""
    holders = [n for n in nodes if "click" in n.inputs and len(n.text) <= _LONGEST_TEXT]
    return [
        node
        for node in nodes
        if node.inputs
        or not any(node.path.startswith(f"{h.path}/") and node.text in h.text for h in holders)
    ]


def _line(label: str, node: NodeInfo) -> str:
    text = node.text[:_LONGEST_TEXT] + "..." * (len(node.text) > _LONGEST_TEXT)
    text = "" if node.inputs == ["scroll"] else text
    parts = [f"{label} ({node.type})", f'"{text}"' if text else ""]
    if node.inputs:
        parts.append(f"[{', '.join(node.inputs)}]")
    if node.point and (node.inputs or not text):
        parts.append("at {:.0f},{:.0f}".format(*node.point))
    if not node.visible or (node.inputs and node.obstacle):
        reason = node.obstacle.partition(" is ")[2] or node.obstacle
        parts.append(f"- {reason}")
    return printable(" ".join(filter(None, parts)))
