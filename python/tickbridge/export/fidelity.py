"""How closely an 8-bit policy follows the float32 one that it was made from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.export.trials import made_up_trials
from tickbridge.export.verification import MismatchError, decide_from, relative_gaps
from tickbridge.policy.base import Policy
from tickbridge.policy.builtin import RandomPolicy
from tickbridge.policy.exported import ExportedPolicy, PolicyFile
from tickbridge.policy.options import PolicyOptions
from tickbridge.running.launcher import open_hub
from tickbridge.running.run_spec import RunSpec
from tickbridge.running.serving import Server

LEAST_SAME_CHOICES = 0.9
MOST_MEAN_DIFFERENCE = 0.05  # absolute, and relative for actions above 1
_MADE_UP_AGENTS = 64
_PATIENCE = 20_000  # exchanges in which no episode ends, after which playing stops


@dataclass
class Agreement:
    """Sums over the decisions that both policies make from the same observations."""

    decisions: int = 0
    _choices: int = 0
    _same_choices: int = 0
    _values: int = 0
    _total_difference: float = 0.0

    @property
    def same_choices(self) -> float | None:
        """The share of discrete actions that are equal, if there are any."""
        return self._same_choices / self._choices if self._choices else None

    @property
    def mean_difference(self) -> float | None:
        """That of the continuous actions, if there are any."""
        return self._total_difference / self._values if self._values else None

    def add(self, original: Actions, quantized: Actions) -> None:
        """An agent whose 8-bit policy failed, and so has NaN, differs in everything."""
        rows = 0
        if original.discrete is not None and quantized.discrete is not None:
            same = np.equal(original.discrete, quantized.discrete)
            self._choices += same.size
            self._same_choices += int(same.sum())
            rows = len(same)
        if original.continuous is not None and quantized.continuous is not None:
            gaps = relative_gaps(np.asarray(original.continuous), np.asarray(quantized.continuous))
            self._values += gaps.size
            self._total_difference += float(np.nan_to_num(gaps, nan=1).sum())
            rows = len(gaps)
        self.decisions += rows

    def __str__(self) -> str:
        parts = []
        if self.same_choices is not None:
            parts.append(f"{self.same_choices:.1%} of its choices are the same")
        if self.mean_difference is not None:
            parts.append(f"its continuous actions differ by {self.mean_difference:.2g} on average")
        return f"over {self.decisions:,} decisions, {' and '.join(parts)}"

    def check(self) -> None:
        """Raises MismatchError if the 8-bit policy is another bot than the original."""
        other_choices = self.same_choices is not None and self.same_choices < LEAST_SAME_CHOICES
        if other_choices or (self.mean_difference or 0) > MOST_MEAN_DIFFERENCE:
            raise MismatchError(
                f"The model loses too much in 8 bits, and was not exported: {self}. At least "
                f"{LEAST_SAME_CHOICES:.0%} of choices must be the same, and actions may differ by "
                f"{MOST_MEAN_DIFFERENCE:g}. Export it in float32, or train it with observations "
                "of similar sizes."
            )


class MeanReturn(NamedTuple):
    """`mean_return` is None if no episode ended."""

    mean_return: float | None
    episodes: int

    def __str__(self) -> str:
        if self.mean_return is None:
            return "no episode that ended"
        return f"a mean return of {self.mean_return:.4g} over {self.episodes:,} episodes"


def made_up_agreement(original: PolicyFile, quantized: PolicyFile) -> Agreement:
    """Made-up batches follow each other as steps do, and each policy keeps its own memory.

    The decisions are deterministic.
    """
    agreement, memories = Agreement(), [np.zeros((1, 0), np.float32)] * 2
    for trial in made_up_trials(original.spec, _MADE_UP_AGENTS):
        theirs, memories[0] = decide_from(original, trial, memories[0])
        ours, memories[1] = decide_from(quantized, trial, memories[1])
        judged = slice(None) if theirs.failed is None else ~theirs.failed
        if ours.failed is not None and ours.failed[judged].any():
            raise MismatchError("In 8 bits the model gives NaN or infinity. Export it in float32.")
        agreement.add(*(Actions(d.continuous[judged], d.discrete[judged]) for d in (theirs, ours)))
    return agreement


def play(
    run: RunSpec, file: PolicyFile, episodes: int, shadow: PolicyFile | None = None
) -> tuple[MeanReturn, Agreement]:
    """Launches a game, and plays a file's behavior with it and any other behavior at random.

    Args:
        shadow: Decides from the same observations and random numbers, for the agreement. Its
            actions are not played.
    """
    name, options, agreement = file.spec.name, PolicyOptions(seed=run.seed or 0), Agreement()
    follower = shadow and ExportedPolicy(shadow, file.spec, options)
    waited = ended = 0

    def policy_for(spec: BehaviorSpec) -> Policy:
        return ExportedPolicy(file, spec, options) if spec.name == name else RandomPolicy(spec, 0)

    def on_exchange(batches: dict[str, Batch], actions: dict[str, Actions]) -> None:
        nonlocal waited, ended
        if follower and name in actions:
            agreement.add(actions[name], follower.act(batches[name]))
        if (tally := server.tallies.get(name)) and tally.episodes > ended:
            waited, ended = 0, tally.episodes
        waited += 1
        if ended >= episodes or waited > _PATIENCE:
            server.stop()

    with open_hub(run) as hub:
        server = Server(
            hub,
            policy_for,
            episodes=episodes,
            expected=[name],
            timeout=run.silence_limit,
            all_engines=True,
            outlive_losses=False,
            on_exchange=on_exchange,
        )
        server.run()
    tally = server.tallies.get(name)
    return MeanReturn(tally.mean_return, tally.episodes) if tally else MeanReturn(
        None, 0
    ), agreement
