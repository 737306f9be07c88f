"""Keeps the first failures of each cause in a run, and counts the rest."""

from collections import Counter, defaultdict

from tickbridge.bridge.hub import Event
from tickbridge.common.text import counted
from tickbridge.running.launcher import Watch
from tickbridge.running.launcher.script_errors import ScriptError
from tickbridge.running.serving import Episode
from tickbridge.testing.playtest.expectations import Expectation
from tickbridge.testing.playtest.outcome import Failure, Outcome

_KEPT = 20  # of each cause
_ERRORS_SHOWN = 5

# The game's own checks, its script errors, or one expectation.
_Cause = type[Event] | type[ScriptError] | Expectation


class FailureLog:
    """A script error may come on any thread."""

    def __init__(self) -> None:
        self._kept: dict[_Cause, list[Failure]] = defaultdict(list)
        self._counts: Counter[_Cause] = Counter()
        self._failed_checks: Counter[str] = Counter()
        self._error_texts: set[str] = set()

    def add_failed_check(self, event: Event, exchange: int) -> None:
        if (text := str(event)) not in self._failed_checks:
            self._add(Event, Failure(text, event.engine, exchange, position=event.position or None))
        self._failed_checks[text] += event.count

    def add_script_error(self, error: ScriptError, engine: int, exchange: int) -> None:
        if (text := f"Script error: {error}") not in self._error_texts:
            self._error_texts.add(text)
            self._add(ScriptError, Failure(text, engine, exchange))

    def add_if_to_blame(self, episode: Episode, expectation: Expectation, exchange: int) -> None:
        if text := expectation.blames(episode):
            self._add(expectation, Failure(text, episode.engine, exchange, episode.agent_id))

    def describe_failed_checks(self) -> str:
        lines = [_with_count(*each, " ") for each in self._failed_checks.items()]
        return _first_of(lines, _KEPT, "more failed check")

    def hand_over(self, outcome: Outcome, broken: list[Expectation]) -> None:
        """An episode outside an expectation's bounds is a failure only if that is `broken`."""
        causes: list[_Cause] = [ScriptError, Event, *broken]
        outcome.failures = [failure for cause in causes for failure in self._kept[cause]]
        outcome.more_failures = sum(self._counts[cause] for cause in causes) - len(outcome.failures)

    def _add(self, cause: _Cause, failure: Failure) -> None:
        self._counts[cause] += 1
        if len(self._kept[cause]) < _KEPT:
            self._kept[cause].append(failure)


def describe_script_errors(watch: Watch) -> str:
    texts = [
        _with_count(each.error.printed or str(each.error), each.count, "\n   ")
        for each in watch.script_errors
    ]
    return _first_of(texts, _ERRORS_SHOWN, "more script error")


def _first_of(texts: list[str], most: int, noun: str) -> str:
    rest = [f"and {counted(len(texts) - most, noun)}"] if len(texts) > most else []
    return "\n".join([*texts[:most], *rest])


def _with_count(text: str, count: int, gap: str) -> str:
    return f"{text}{gap}({count:,} times)" if count > 1 else text
