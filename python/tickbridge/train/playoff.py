"""At a run's end, the best policy so far and the last one play the same fresh episodes."""

from collections.abc import Callable
from time import perf_counter

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.hub import Hub
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.policy.base import Policy
from tickbridge.running.serving import Episode, Server
from tickbridge.train.budget import Budget
from tickbridge.train.cast import Cast, as_policy
from tickbridge.train.lessons import Lessons
from tickbridge.train.sampler import Weights
from tickbridge.train.selection import Score
from tickbridge.train.trainee import Trainee

_MIN_EPISODES, _MAX_EPISODES = 30, 500
_SHARE_OF_STEPS = 0.03  # of the run, that each policy should play
_SHARE_OF_SECONDS, _MIN_SECONDS = 0.1, 10.0  # after which it is given up


def hold_playoff(
    hub: Hub,
    cast: Cast,
    trainee: Trainee,
    budget: Budget,
    lessons: Lessons | None,
    timeout: float | None,
) -> None:
    """Gives the trainee's selection a verdict, unless that takes too long.

    The best score of many is partly luck, and other behaviors may have changed since.
    """
    assert trainee.selection.best is not None
    episodes = int(_SHARE_OF_STEPS * budget.new_steps / max(trainee.mean_length or 1, 1))
    episodes = min(max(episodes, _MIN_EPISODES), _MAX_EPISODES)

    def play(weights: Weights | None) -> Score | None:
        returns: list[float] = []
        deadline = perf_counter() + max(_SHARE_OF_SECONDS * budget.seconds, _MIN_SECONDS)

        def policy_for(spec: BehaviorSpec) -> Policy:
            if other := cast.other_policy(spec):
                return other
            if spec.name not in cast.trainees:
                return as_policy(lambda batch: Actions(heuristic=True))
            player = cast.trainees[spec.name]
            return as_policy(_actor(player, weights if player is trainee else None))

        def on_episode(episode: Episode) -> None:
            if episode.behavior == trainee.spec.name:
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
        seed = (trainee.settings.seed + budget.steps + 1) % 2**63
        if lessons:
            lessons.reseed(hub, seed)
        hub.reset(seed)
        server.run()
        return Score.of(returns) if len(returns) == episodes else None

    best = play(trainee.sampler.weights_of(trainee.selection.best.snapshot))
    if best and (last := play(None)):
        trainee.selection.judge(best, last)


def _actor(trainee: Trainee, weights: Weights | None) -> Callable[[Batch], Actions]:
    return lambda batch: trainee.sampler.draw(batch, weights).actions if len(batch) else Actions()
