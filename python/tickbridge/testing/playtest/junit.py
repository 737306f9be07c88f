"""Outcomes as JUnit XML: a suite for each scenario, and a case for each check."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tickbridge.common.text import printable
from tickbridge.testing.playtest.outcome import Outcome

_TAGS = {"failed": "failure", "error": "error", "skipped": "skipped"}


def junit_xml(outcomes: Sequence[Outcome]) -> str:
    root = Element("testsuites", _totals(outcomes), name="tickbridge playtest")
    root.extend(_suite(outcome) for outcome in outcomes)
    ElementTree.indent(root)
    # ElementTree escapes markup, but lets through the characters that XML forbids.
    text = printable(ElementTree.tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def class_name(scenario: PurePath, scene: str | None = None) -> str:
    """Such as `playtests.level_1`. Jenkins takes what follows the last dot for the class."""
    folders = [part for part in scenario.parent.parts if part not in (scenario.anchor, "..")]
    name = scenario.stem
    if scene:
        name += f"[{scene.removeprefix('res://').removesuffix(PurePath(scene).suffix)}]"
    return ".".join(part.replace(".", "_") for part in (*folders, name))


def _totals(outcomes: Sequence[Outcome]) -> dict[str, str]:
    counts = Counter(check.verdict for outcome in outcomes for check in outcome.checks)
    return {
        "tests": str(counts.total()),
        "failures": str(counts["failed"]),
        "errors": str(counts["error"]),
        "skipped": str(counts["skipped"]),
        "time": f"{sum(outcome.seconds for outcome in outcomes):.3f}",
    }


def _suite(outcome: Outcome) -> Element:
    suite = Element("testsuite", _totals([outcome]), name=outcome.title)
    name = class_name(outcome.path, outcome.scene)
    for place, (title, verdict, text) in enumerate(outcome.checks):
        seconds = 0 if place else outcome.seconds  # The first check is the run itself.
        case = SubElement(suite, "testcase", classname=name, name=title, time=f"{seconds:.3f}")
        if verdict == "passed":
            SubElement(case, "system-out").text = text
        else:
            SubElement(case, _TAGS[verdict], message=text.partition("\n")[0]).text = text
    SubElement(suite, "system-out").text = outcome.output
    return suite
