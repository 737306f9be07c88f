"""The engines behind an environment.

Each has a hub of its own. One hub answers all of its ready engines together, but an environment
must let one engine run on while another waits with the decision that the learner is to see.
"""

import logging
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain
from time import monotonic
from typing import Any

from tickbridge.bridge.batch import Actions, Batch, Ended
from tickbridge.bridge.hub import Hub
from tickbridge.bridge.hub.settings import Settings, checked_parameters, checked_seed, engine_seed
from tickbridge.errors import EngineLostError, InputError, NoBatchError
from tickbridge.policy.base import Policy
from tickbridge.policy.builtin import HeuristicPolicy
from tickbridge.running.launcher import Watch, WatchedHub, launch, open_hub
from tickbridge.running.launcher.launch import describe_launch
from tickbridge.running.run_spec import RunSpec
from tickbridge.running.serving.table import own_model

GamePath = str | os.PathLike[str]

_HEURISTIC = Actions(heuristic=True)
# A behavior may appear late. One that has not after this many exchanges is taken for a typo.
_PATIENCE = 3600
_LAUNCH_OPTIONS = dict(launch.__kwdefaults__ or {})
_log = logging.getLogger("tickbridge")


class Instance:
    """One engine.

    Attributes:
        batches: Of the exchange that waits for its answer; empty while the engine runs.
        unplayed_reward: The total of episodes that ended before their first decision.
    """

    def __init__(self, hub: WatchedHub, index: int, timeout: float | None) -> None:
        self.hub = hub
        self.index = index
        self.batches: dict[str, Batch] = {}
        self.unplayed_reward = 0.0
        self._timeout = timeout
        self._is_lost = self._is_closed = False
        self._answers = 0
        self._named: set[str | None] = set()
        self._rivals: dict[str, Policy] = {}  # of behaviors that have a model of their own
        self._rivals_actions: dict[str, Actions] = {}

    def send(self, actions: Mapping[str, Actions]) -> None:
        """The behaviors that are left out use their heuristic."""
        self._check_open()
        if len(actions) < len(self.batches):
            actions = dict.fromkeys(self.batches, _HEURISTIC) | dict(actions)
        self.hub.send({**actions, **self._rivals_actions} if self._rivals_actions else actions)
        self.batches, self._rivals_actions = {}, {}
        self._answers += 1
        if self._answers == _PATIENCE:  # A long training should not learn of a typo at its end.
            self.hub.warn_of_unread_parameters()

    def exchanges(self, behavior: str | None) -> Iterator[Mapping[str, Batch]]:
        """Receives until the caller has seen enough. Those that it passes over get heuristics."""
        started, count = monotonic(), 0
        while True:
            if self.batches or self._rivals_actions:
                self.send({})
            try:
                self.batches = self.hub.receive(self._timeout)
            except EngineLostError as loss:
                self._is_lost, loss.engine = True, self.index
                raise
            self._play_rivals()
            if self.batches or self.hub.groups:
                yield self.batches
            count += 1
            if count >= _PATIENCE and behavior is not None and behavior not in self.hub.behaviors:
                raise self._no_such(behavior)
            if self._timeout is not None and monotonic() - started > self._timeout:
                if behavior is not None and behavior not in self.hub.behaviors:
                    raise self._no_such(behavior)
                raise NoBatchError(
                    f"The game ran for {self._timeout:g} s, but the agents that this environment "
                    "controls asked for no decision. If that is as it should be, raise `timeout`."
                )

    def _play_rivals(self) -> None:
        """Takes out the behaviors that the game has a model for, unless they were asked for."""
        specs = self.hub.behaviors
        for name in [name for name in self.batches if specs[name].model]:
            if name not in self._named:
                if name not in self._rivals:
                    self._rivals[name] = own_model(specs[name]) or HeuristicPolicy()
                self._rivals_actions[name] = self._rivals[name].act(self.batches.pop(name))

    def run_to_decision(self, behavior: str | None) -> str:
        """Runs until an agent of this behavior, or of any, is to decide. Returns the behavior."""
        self._named.add(behavior)
        self._restart_if_lost()
        for batches in chain([self.batches], self.exchanges(behavior)):
            for name, batch in batches.items():
                if len(batch) and behavior in (None, name):
                    return name
        raise AssertionError("exchanges() never returns")

    def set_aside(self, ended: Ended, row: int) -> None:
        """Takes an episode of length 0. No action earned its reward, so no step reports it."""
        if ended.reward[row] and not self.unplayed_reward:
            _log.warning(
                "An episode ended with a reward before its first decision. No step reports such "
                "rewards; the environment's unplayed_reward adds them up."
            )
        self.unplayed_reward += float(ended.reward[row])

    def reset(self, seed: int | None, parameters: Mapping[str, float]) -> None:
        self._check_open()
        self._restart_if_lost()
        if parameters:
            self.hub.set_parameters(parameters)
        self.hub.reset(engine_seed(seed, self.index))
        self.batches, self._rivals_actions = {}, {}

    def close(self) -> None:
        self.batches, self._is_closed = {}, True  # Their views would keep the segment mapped.
        self.hub.close()

    def _check_open(self) -> None:
        if self._is_closed:
            raise InputError("This environment is closed. Make a new one.")

    def _restart_if_lost(self) -> None:
        if self._is_lost:
            self.hub.restart(0)
            self._is_lost = False

    def _no_such(self, behavior: str) -> InputError:
        return InputError(
            f"The game has no behavior {behavior!r}. Choose one of {list(self.hub.behaviors)}."
        )


def launch_instances(
    game: GamePath, count: int, seed: int | None, timeout: float | None, **options: Any
) -> "Instances":
    """The options are as for `tickbridge.launch`."""
    if not (timeout is None or timeout > 0):
        raise InputError(f"timeout is a number of seconds above 0, or None, not {timeout!r}.")
    # `gymnasium.make` and SB3's `make_vec_env` pass a render_mode to any environment.
    if options.pop("render_mode", None) is not None:
        raise InputError("A game has no render_mode. To watch it, pass show=True.")
    if options.get("mode", "lockstep") != "lockstep":
        raise InputError("An environment runs in lockstep. To watch it, pass show=True.")
    if unknown := [name for name in options if name not in _LAUNCH_OPTIONS]:
        raise InputError(
            f"This environment has no argument {unknown[0]!r}. "
            f"Beside its own, it takes those of launch: {', '.join(_LAUNCH_OPTIONS)}."
        )
    options = _LAUNCH_OPTIONS | options | {"timeout": timeout}
    on_output, profile = options.pop("on_output"), options.pop("profile")
    run = describe_launch(game, instances=count, seed=seed, **options)
    return Instances(run, timeout, Watch(run, strict=False, on_output=on_output), profile)


class Instances(list[Instance]):
    """Launches a run's engines. `timeout` is for each decision."""

    def __init__(
        self, run: RunSpec, timeout: float | None, watch: Watch, profile: bool = False
    ) -> None:
        self._first_seed = Settings("lockstep", "auto", run.instances, run.seed).seed

        def start(index: int) -> WatchedHub:
            one = replace(run, instances=1, seed=engine_seed(self._first_seed, index))
            return open_hub(one, watch, profile=profile, first_engine=index)

        with ExitStack() as on_failure:
            # The first imports the project, if need be. The others can then start side by side.
            hubs = [on_failure.enter_context(start(0))]
            with ThreadPoolExecutor() as pool:
                starts = [pool.submit(start, index) for index in range(1, run.instances)]
            hubs += [on_failure.enter_context(s.result()) for s in starts if not s.exception()]
            for started in starts:
                started.result()
            on_failure.pop_all()
        super().__init__(Instance(hub, index, timeout) for index, hub in enumerate(hubs))

    def read_reset(
        self, seed: int | None, options: Mapping[str, Any] | None
    ) -> tuple[int | None, Mapping[str, float]]:
        """A reset's seed and parameters. The first reset has the launch's seed by default."""
        seed = self._first_seed if seed is None else checked_seed(seed)
        parameters = (options or {}).get("parameters", {})
        if not isinstance(parameters, Mapping):
            raise InputError(f"'parameters' is a dict of numbers by name, not {parameters!r}.")
        parameters = checked_parameters(parameters)
        self._first_seed = None
        if unknown := [key for key in options or () if key != "parameters"]:
            _log.warning("reset() ignores the options %s. It knows only 'parameters'.", unknown)
        return seed, parameters

    @contextmanager
    def closing_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with ExitStack() as closing:  # A Ctrl-C during one still closes the others.
            for instance in self:
                closing.callback(instance.close)


class Launched:
    """What every adapter offers beside its library's interface."""

    _instances: Instances

    @property
    def hubs(self) -> list[Hub]:
        """One for each instance, for commands, stats and parameters."""
        return [instance.hub for instance in self._instances]

    @property
    def unplayed_reward(self) -> float:
        """The total reward of the episodes that ended before their first decision."""
        return sum(instance.unplayed_reward for instance in self._instances)
