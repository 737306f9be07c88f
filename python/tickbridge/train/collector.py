"""The loop that plays a game with every behavior's trainee, and outlives lost engines."""

import logging
from time import perf_counter

from tickbridge.batch import Actions
from tickbridge.errors import EngineLostError, InputError
from tickbridge.hub import Hub
from tickbridge.policy.metadata import layout_changes
from tickbridge.train.settings import Settings
from tickbridge.train.trainee import Trainee

_log = logging.getLogger("tickbridge")

_LAST_SHARE_OF_RATE = 0.1
_LEFT_TO_ITSELF = Actions(heuristic=True)
_PATIENCE = 1000  # batches of other behaviors, before the first one that can learn


class Collector:
    """Every algorithm's source of steps.

    Attributes:
        trainees: By behavior. One is added when its behavior first appears.
        steps: Of all trainees together.
        goal: The step at which to stop, if there is one.
    """

    def __init__(self, settings: Settings, trainees: dict[str, Trainee], goal: int | None) -> None:
        self._settings = settings
        self.trainees = trainees
        self.steps = sum(trainee.steps for trainee in trainees.values())
        self.goal = goal
        self._restarts = 0
        self._unlearnable_batches = 0
        # Those whose layout has been compared with the game's; `None` where nothing can be learned.
        self._playing: dict[str, Trainee | None] = {}

    @property
    def finished(self) -> bool:
        return self.goal is not None and self.steps >= self.goal

    def learning_rate(self) -> float:
        """It follows the steps and never the clock, so that a seed repeats a run."""
        done = min(self.steps / self.goal, 1.0) if self.goal else 0.0
        return self._settings.learning_rate * (1 - (1 - _LAST_SHARE_OF_RATE) * done)

    def play(self, hub: Hub, seconds: float, timeout: float | None) -> None:
        """Plays and learns for about that long, or until the goal; at least for one exchange."""
        # This is the hot loop.
        receive, send, playing = hub.receive, hub.send, self._playing
        learning_rate, until = self.learning_rate, perf_counter() + seconds
        while True:
            answers = {}
            for name, batch in receive(timeout).items():
                trainee = playing[name] if name in playing else self._meet(hub, name)
                if trainee is None:
                    answers[name] = self._leave_to_itself(hub, name)
                elif actions := trainee.answer(batch, learning_rate):
                    answers[name] = actions
                    self.steps += len(batch.agent_id)
            send(answers)
            if perf_counter() >= until or self.finished:
                return

    def learn_the_rest(self) -> None:
        """Learns from a last rollout that is nearly full, or that is a behavior's only one."""
        for trainee in self.trainees.values():
            if not trainee.updates or 2 * trainee.experience.fresh >= self._settings.rollout:
                trainee.learn(self.learning_rate())

    def forget(self, engine: int) -> None:
        for trainee in self.trainees.values():
            trainee.experience.forget_engine(engine)
        self._playing.clear()  # The game may come back edited.

    def restart(self, hub: Hub, engine: int) -> bool:
        """Starts a lost engine again. Returns false once the run's restarts are used up."""
        while self._restarts < self._settings.restarts:
            self._restarts += 1
            _log.info(
                "Starting engine %d again (%d of %d).",
                *(engine, self._restarts, self._settings.restarts),
            )
            try:
                hub.restart(engine)
            except (EngineLostError, InputError) as error:
                _log.error("%s", error)
            else:
                return True
        return False

    def _meet(self, hub: Hub, name: str) -> Trainee | None:
        spec = hub.behaviors[name]
        if name in self.trainees:
            if changes := layout_changes(self.trainees[name].spec, spec):
                raise InputError(
                    f"Behavior '{name}' has changed since its training began: "
                    f"{'; '.join(changes)}. Undo the change, or train again with another --out."
                )
        elif spec.sensors and (spec.continuous_actions or spec.discrete_branches):
            self.trainees[name] = Trainee(spec, self._settings)
        else:
            _log.warning("'%s' has no sensors or no actions, so it uses its heuristic.", name)
        trainee = self._playing[name] = self.trainees.get(name)
        return trainee

    def _leave_to_itself(self, hub: Hub, name: str) -> Actions:
        self._unlearnable_batches += 1
        if not self.trainees and self._unlearnable_batches > _PATIENCE:
            raise InputError(
                f"There is nothing to train: behavior '{name}' needs a sensor and an action, "
                f"and has {hub.behaviors[name]}."
            )
        return _LEFT_TO_ITSELF
