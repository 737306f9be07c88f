"""At a run's end, the best policy so far and the last one play the same fresh episodes."""

import logging
from collections.abc import Callable
from time import perf_counter

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.hub import Hub
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.policy.base import Policy
from tickbridge.running.serving import Episode, Server
from tickbridge.train.assignment import PolicyAssignment, as_policy
from tickbridge.train.budget import Budget
from tickbridge.train.learner import Learner
from tickbridge.train.lessons import Lessons
from tickbridge.train.sampler import Weights
from tickbridge.train.selection import Score

_MIN_EPISODES, _MAX_EPISODES = 30, 500
_SHARE_OF_STEPS = 0.03  # of the run, that each policy should play
_SHARE_OF_SECONDS, _MIN_SECONDS = 0.1, 10.0  # after which it is given up

_log = logging.getLogger("tickbridge")


def evaluate_best_and_last(
    hub: Hub,
    assignment: PolicyAssignment,
    learner: Learner,
    budget: Budget,
    lessons: Lessons | None,
    timeout: float | None,
) -> None:
    """Gives the learner's selection its verdict, unless that takes too long.

    The best score of many is partly luck, and other behaviors may have changed since.
    """
    assert learner.selection.best is not None
    episodes = int(_SHARE_OF_STEPS * budget.new_steps / max(learner.mean_length or 1, 1))
    episodes = min(max(episodes, _MIN_EPISODES), _MAX_EPISODES)

    def play(weights: Weights | None) -> Score | None:
        returns: list[float] = []
        deadline = perf_counter() + max(_SHARE_OF_SECONDS * budget.seconds, _MIN_SECONDS)

        def policy_for(spec: BehaviorSpec) -> Policy:
            if other := assignment.other_policy(spec):
                return other
            if spec.name not in assignment.learners:
                return as_policy(lambda batch: Actions(heuristic=True))
            player = assignment.learners[spec.name]
            return as_policy(_actor(player, weights if player is learner else None))

        def on_episode(episode: Episode) -> None:
            if episode.behavior == learner.spec.name:
                returns.append(episode.episode_return)
            if len(returns) == episodes:
                server.stop()

        server = Server(
            hub,
            policy_for,
            episodes=episodes,
            timeout=timeout,
            outlive_losses=False,
            on_exchange=lambda batches, answers: lessons.redraw(hub, batches) if lessons else None,
            on_episode=on_episode,
            on_progress=lambda server: server.stop() if perf_counter() > deadline else None,
        )
        seed = (learner.settings.seed + budget.steps + 1) % 2**63
        if lessons:
            lessons.reseed(hub, seed)
        hub.reset(seed)
        server.run()
        return Score.of(returns) if len(returns) == episodes else None

    best = play(learner.sampler.weights_of(learner.selection.best.snapshot))
    if best and (last := play(None)):
        learner.selection.judge(best, last)
    else:
        _log.info(
            "Comparing the best and last policies of '%s' took too long, so their scores from "
            "training decide.",
            learner.spec.name,
        )


def _actor(learner: Learner, weights: Weights | None) -> Callable[[Batch], Actions]:
    return lambda batch: learner.sampler.draw(batch, weights).actions if len(batch) else Actions()
