"""The games that a run learns from, and how those on this machine are played."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.hub import EngineInfo, Stat
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.common.statistics import Score
from tickbridge.errors import EngineLostError, InputError
from tickbridge.policy.base import Policy
from tickbridge.running.isolation.stops import Stop
from tickbridge.running.launcher import WatchedHub, open_hub
from tickbridge.running.serving import Server
from tickbridge.train import evaluation
from tickbridge.train.learner import Learner

if TYPE_CHECKING:
    from tickbridge.train.run import Run

_log = logging.getLogger("tickbridge")


class Games(Protocol):
    """
    Attributes:
        name: The GAME, or `None` for games that attach.
        lost_for_good: An engine was lost, and did not come back.
        waiting_seconds: For which they all stood still while the run learned, if that is measured.
    """

    name: str | None
    lost_for_good: bool
    waiting_seconds: float

    @property
    def behaviors(self) -> Mapping[str, BehaviorSpec]: ...

    @property
    def stats(self) -> Mapping[str, Stat]: ...

    @property
    def engines(self) -> list[EngineInfo]: ...

    @property
    def stopped(self) -> list[Stop]:
        """What they were kept from doing."""

    def play(self) -> None:
        """Plays and learns until `pause`."""

    def pause(self) -> None: ...

    def begin_anew(self) -> None:
        """Resets them, with the current lesson's parameters. Episodes under way are dropped."""

    def learn_the_rest(self) -> None:
        """See `Learner.learn_the_rest`."""

    def measure(self, learner: Learner) -> Score | None:
        """See `evaluation.measure`. Play can go on afterwards."""

    def assess(self) -> None:
        """See `evaluation.assess`."""


class Listener(Protocol):
    """What `LocalGames` tells as it plays. A run is its own, except on a cluster's node."""

    def policy_for(self, spec: BehaviorSpec) -> Policy: ...

    def after_exchange(self) -> None: ...

    def review(self) -> None:
        """Comes a few times a second."""

    def save_and_go_on(self) -> None: ...


@contextmanager
def open_games(run: "Run", cluster: str | None = None, **where: Any) -> Iterator[Games]:
    """`where` has `RunSpec`'s `game` or `channel`, and `cluster` is a Ray cluster's address."""
    if cluster is None:
        with open_hub(run.describe(**where)) as hub:
            yield LocalGames(hub, run)
    else:
        from tickbridge.train.cluster.games import open_cluster_games

        with open_cluster_games(run, cluster, where["game"]) as games:
            yield games


class LocalGames:
    """A lost engine is started again, unless a person closed its window or it had attached."""

    def __init__(self, hub: WatchedHub, run: "Run", listener: Listener | None = None) -> None:
        self.name = hub.run.game
        self.lost_for_good = False
        self.waiting_seconds = 0.0
        self._hub, self._run = hub, run
        self._listener: Listener = listener or run
        self._restarts = 0
        self._timeout = hub.run.silence_limit
        self._server = Server(
            hub,
            self._listener.policy_for,
            timeout=self._timeout,
            all_engines=run.settings.repeatable,
            outlive_engines=True,
            on_loss=self._recover,
            on_exchange=self._end_exchange,
            on_progress=lambda server: self._listener.review(),
        )

    @property
    def behaviors(self) -> Mapping[str, BehaviorSpec]:
        return self._hub.behaviors

    @property
    def stats(self) -> Mapping[str, Stat]:
        return self._hub.stats

    @property
    def engines(self) -> list[EngineInfo]:
        return self._hub.engines

    @property
    def stopped(self) -> list[Stop]:
        return self._hub.watch.stopped

    def play(self) -> None:
        self._server.finished = False
        self._server.run()

    def pause(self) -> None:
        self._server.stop()

    def begin_anew(self) -> None:
        if lessons := self._run.lessons:
            self._hub.set_parameters(lessons.draw_parameters())
        self._hub.reset()
        self._run.assignment.forget(None)

    def learn_the_rest(self) -> None:
        for learner in self._run.trained.values():
            learner.learn_the_rest()

    def measure(self, learner: Learner) -> Score | None:
        try:
            score = evaluation.measure(self._run, self._hub, learner, self._timeout)
        except EngineLostError as error:
            self._recover(error)
            score = None
        self.begin_anew()
        return score

    def assess(self) -> None:
        evaluation.assess(self._run, self._hub, self._timeout)

    def _end_exchange(self, batches: dict[str, Batch], answers: dict[str, Actions]) -> None:
        assignment, hub = self._run.assignment, self._hub
        for learner in assignment.learners.values():
            if posthumous := learner.experience.posthumous:
                posthumous.accrue(hub.groups, batches, learner.gamma)
        if assignment.self_play:
            assignment.self_play.end_exchange(hub.decisions)
        if lessons := self._run.lessons:
            lessons.redraw(hub, batches)
        self._listener.after_exchange()

    def _recover(self, error: EngineLostError) -> None:
        self._run.assignment.forget(error.engine)
        if error.quit and self._hub.run.show:
            raise error
        _log.log(logging.INFO if error.quit else logging.WARNING, "%s", error)
        self._listener.save_and_go_on()
        if self.name is None or self._restart(error.engine):
            return
        self.lost_for_good = True
        if not self._hub.engines:
            raise EngineLostError(
                f"Every engine is lost, and the {self._run.settings.restarts} restarts are used "
                "up. Fix the game, or allow more with --restarts, and go on with --resume.",
                error.engine,
            ) from error
        _log.warning("Engine %d stays lost, and the others go on.", error.engine)

    def _restart(self, engine: int) -> bool:
        """Starts a lost engine again. Returns false once the run's restarts are used up."""
        allowed = self._run.settings.restarts
        while self._restarts < allowed:
            self._restarts += 1
            _log.info("Starting engine %d again (%d of %d).", engine, self._restarts, allowed)
            try:
                self._hub.restart(engine)
            except (EngineLostError, InputError) as error:
                _log.error("%s", error)
            else:
                return True
        return False
