"""The three ways to extend the search, in AFL's words. Each is made with the `Fuzzer`."""

from collections.abc import Mapping, Sequence
from typing import Any

from tickbridge.testing.driver.route import RouteStep
from tickbridge.testing.explore.candidates import Candidate
from tickbridge.testing.explore.corpus import Entry
from tickbridge.testing.explore.executor import Execution
from tickbridge.testing.explore.results import Contribution


class Feedback:
    """Says what is new. An execution that any feedback finds new joins the corpus."""

    def judge(self, execution: Execution) -> float:
        """How much is new, where a block of code counts 1. It is then no longer new."""
        raise NotImplementedError


class Stage:
    """Chooses where to go on from, and what to try there. Stages share the ticks by progress.

    Attributes:
        least_share: While no stage is urgent, and before all shares are scaled to add up to 1.
    """

    least_share = 0.0

    @property
    def is_ready(self) -> bool:
        """Whether it has anywhere to go on from."""
        return True

    @property
    def is_sated(self) -> bool:
        """Whether the user's settings end the whole search here."""
        return False

    @property
    def urgency(self) -> float:
        """A factor on its progress, as while the user's targets are missing."""
        return 1.0

    def run(self, ticks: int) -> float:
        """Plays for about so many ticks, from a `Fuzzer.return_to` on. `OutOfTicks` may end it.

        Returns the progress that only it can see, such as new ground, in a feedback's units.
        """
        raise NotImplementedError

    def tally(self) -> Mapping[str, int]:
        """Any of `Progress`'s places, reached, targets and screens, so far. It must be cheap."""
        return {}

    def notice(self, entry: Entry) -> None:
        """The game stands at a new entry, from any stage. It may be asked, but not played."""

    def share(self) -> Any:
        """What the other workers should learn since the last call, as msgspec can encode it."""
        return None

    def absorb(self, shared: Any) -> None:
        """Takes another worker's `share`. The first worker gets every last one before the end."""

    def contribute(self) -> Contribution:
        """Its part of the results. The games are closed by then."""
        return Contribution()


class Objective:
    """Says what is a bug, or a target, and whether a fresh game shows it again."""

    kinds: Sequence[str] = ()

    def check(self, execution: Execution) -> None:
        """Sees every execution of the search, and tells `Fuzzer.report` what it finds."""

    def shows(self, candidate: Candidate, route: Sequence[RouteStep]) -> bool:
        """Plays the route, and whatever judging takes, in the game that has just been restarted.

        It plays with `Fuzzer.executor`. If it shows, it may call the candidate's `take_route` and
        set its `trail` and `assertions`; the prover takes the route as given otherwise. It may
        remove a candidate that proves false, and say in `doubt` why one did not show.
        """
        raise NotImplementedError

    def cost(self, candidate: Candidate) -> int:
        """The most ticks that `shows` takes beyond the route."""
        return 60

    def may_shorten(self, candidate: Candidate) -> bool:
        """Whether the prover should try its route with steps left out."""
        return True

    def settle(self, candidate: Candidate) -> None:
        """Follows its proof. It may confirm others by the same recording, or reopen this one."""

    def describe_break(self, candidate: Candidate) -> str:
        """A sentence on an earlier run's route that `shows` has just failed, if that is news."""
        return ""
