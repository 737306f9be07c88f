"""An exploration in words."""

from collections.abc import Sequence

from tickbridge.common.text import command_line, counted, printable
from tickbridge.running.isolation.stops import stops_text
from tickbridge.testing.explore.extent import Extent
from tickbridge.testing.explore.results import Exploration, ExploreFinding
from tickbridge.testing.explore.target_groups import group_missed
from tickbridge.testing.maps.marks import place_text

_MOST_NAMED = 5  # of the things that were never played
_MOST_STEPS = 12  # of a finding: the last ones


def headlines(result: Exploration) -> list[str]:
    """A few sentences on the whole run."""
    extent = Extent.of(result)
    shares = extent.shares
    lines = [effort_text(result)]
    if played := [shares[noun] for noun in ("functions", "lines", "scenes") if noun in shares]:
        lines.append(f"Ran {_listed(list(map(str, played)))}.")
    if extent.why_no_code:
        lines.append(no_coverage_text(extent))
    if controls := shares.get("controls"):
        lines.append(f"Operated {controls.hit:,} of the {counted(controls.total, 'control')} seen.")
    unplayed = {
        "Scenes never entered": list(map(file_name, extent.scenes)),
        "Scripts never run": list(map(file_name, extent.scripts)),
        "Controls never operated": [control.name for control in extent.controls],
    }
    lines += [f"{title}: {_some(names)}." for title, names in unplayed.items() if names]
    if targets := shares.get("targets"):
        lines.append(f"Reached {targets.hit:,} of {counted(targets.total, 'target')}.")
    return [*lines, verdict_text(result), *remarks(result)]


def effort_text(result: Exploration) -> str:
    verb = "Was interrupted after" if result.interrupted else "Played"
    seen = [counted(len(result.screens), "screen")] if result.screens else []
    seen += [counted(result.places, "place")] if result.places else []
    explored = f", and explored {_listed(seen)}" if seen else ""
    return f"{verb} {counted(result.ticks, 'tick')} in {result.seconds:,.0f} s{explored}."


def no_coverage_text(extent: Extent) -> str:
    return f"There is no coverage, so it is not known how much code ran. {extent.why_no_code}"


def verdict_text(result: Exploration) -> str:
    """The number of findings, never without how much of the game it speaks for."""
    text = counted(len(result.findings), "finding")
    text += f", and {len(result.unconfirmed):,} unconfirmed" if result.unconfirmed else ""
    share = Extent.of(result).shares.get("functions")
    if share is None:
        return f"{text}, in a run whose coverage is not known."
    if share.hit == share.total:
        return f"{text}. Every function ran."
    return f"{text}. Only {share} ran, and the rest were not tested."


def remarks(result: Exploration) -> list[str]:
    lines = ["The run was not finished, so it has not passed."] if result.interrupted else []
    lines += [f"--reach {name} matched nothing." for name in result.unmatched]
    return [*lines, *result.broken_routes, *result.notes, *stops_text(result.stopped).splitlines()]


def summary_text(result: Exploration) -> str:
    parts = list(map(_titled, result.findings))
    if result.unconfirmed:
        parts += ["Seen in the search, but not confirmed:", *map(_titled, result.unconfirmed)]
    parts.append("\n".join(_indented(str(group)) for group in group_missed(result)))
    return printable("\n\n".join([*filter(None, parts), "\n".join(headlines(result))]))


def finding_text(finding: ExploreFinding, with_files: bool = True) -> str:
    """Without files, it leaves out the commands, which need the output folder."""
    where = where_text(finding)
    return "\n".join([finding.message, *filter(None, [where]), *_details(finding, with_files)])


def where_text(finding: ExploreFinding) -> str:
    place = f"at {place_text(finding.position)}" if finding.position else ""
    return " ".join(filter(None, [place, finding.scene and f"in {finding.scene}"]))


def pytest_command(finding: ExploreFinding) -> str:
    return command_line(["pytest", str(finding.test)]) if finding.test else ""


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _titled(finding: ExploreFinding) -> str:
    title = f"{finding.kind} {where_text(finding)}".strip()
    return _indented("\n".join([f"{title}: {finding.message}", *_details(finding, True)]))


def _details(finding: ExploreFinding, with_files: bool) -> list[str]:
    lines = [finding.likely_cause] if finding.likely_cause else []
    steps = [f"{number}. {step}" for number, step in enumerate(finding.steps, 1)]
    if len(steps) > _MOST_STEPS:
        lines.append(f"After {counted(len(steps) - _MOST_STEPS, 'earlier step')}:")
    lines += steps[-_MOST_STEPS:]
    if with_files and finding.command:
        lines.append(f"See it: {finding.command}")
    if with_files and finding.test:
        lines.append(f"Test it: {pytest_command(finding)}")
    return lines


def _indented(text: str) -> str:
    return text.replace("\n", "\n  ")


def _some(names: Sequence[str]) -> str:
    more = [f"{len(names) - _MOST_NAMED:,} more"] if len(names) > _MOST_NAMED else []
    return _listed([*names[:_MOST_NAMED], *more])


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
