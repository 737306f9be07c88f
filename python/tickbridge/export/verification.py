"""Holds an export against ONNX Runtime.

A file gives only actions, and a choice says little of the scores behind it. So the model is also
compiled into a probe: the same instructions, which leave the model's outputs and scores in the
agent's memory. There, and in ONNX Runtime, fixed numbers stand for the random ones.
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import BridgeError
from tickbridge.export.assembly import assemble
from tickbridge.export.compiler import Decision, Variant
from tickbridge.export.machine import LARGEST
from tickbridge.export.trials import Trial
from tickbridge.policy import rewriting, roles
from tickbridge.policy.decoding import make_decoder
from tickbridge.policy.exported import RANDOM_BYTES, Decided, PolicyFile, state_addresses
from tickbridge.policy.options import PolicyOptions
from tickbridge.policy.rewriting import MEANS, FixedDraws
from tickbridge.policy.sessions import open_session

TOLERANCE = 1e-4  # absolute, and relative for values above 1

_OFF_CENTRE = FixedDraws(uniform=0.3, normal=0.7)  # so that what scales the noise counts too
# A choice whose score lies this far below the best is never taken: no draw can make up for it.
_OUT_OF_REACH = 30.0
_CHOOSERS = {"ArgMax": 0, "ArgMin": 0, "Multinomial": 1}  # with their default axes

_Rows = dict[str, NDArray[Any]]  # `[agents, width]` by tensor


class MismatchError(BridgeError):
    """An export does not do what its model does. The text says how."""


def verify(
    file: PolicyFile, sampled: Variant, deterministic: Variant, trials: Sequence[Trial]
) -> float:
    """Returns the largest difference, or raises MismatchError."""
    return max(
        _Comparison(file.spec, deterministic, MEANS).run(trials, file),
        _Comparison(file.spec, sampled, _OFF_CENTRE).run(trials, None),
    )


class _Comparison:
    def __init__(self, spec: BehaviorSpec, variant: Variant, draws: FixedDraws) -> None:
        self._spec, self._variant, self._draws = spec, variant, draws
        self._choosers = [node for node in variant.graph.graph.node if node.op_type in _CHOOSERS]
        self._names = list(
            dict.fromkeys([*variant.plan.outputs, *(node.input[0] for node in self._choosers)])
        )
        self._scores = {
            node.input[0]: node
            for node in self._choosers
            if node.op_type != "ArgMin" and node.input[0] not in variant.plan.outputs
        }
        graph = onnx.ModelProto()
        graph.CopyFrom(variant.graph)
        rewriting.remove_randomness(graph, draws)
        scores = self._names[len(variant.plan.outputs) :]
        graph.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, scores))
        self._session = open_session(graph, PolicyOptions())
        self._probe, self._places = self._compile_probe()

    def run(self, trials: Sequence[Trial], file: PolicyFile | None) -> float:
        """Both sides start each trial from the memory that ONNX Runtime has come to."""
        worst, failure = -math.inf, "it gives NaN or infinity"
        memory = np.zeros((0, self._variant.memory_size), np.float32)
        for trial in trials:
            if len(memory) != len(trial.mask):
                memory = np.zeros((len(trial.mask), self._variant.memory_size), np.float32)
            try:
                expected, tied, reach = self._reference(trial, memory)
            except Exception as error:  # ONNX Runtime's share no base class.
                failure = str(error).strip()
                continue
            decided, left = decide_from(self._probe, trial, memory)
            if file and not all(
                map(np.array_equal, decided[:2], decide_from(file, trial, memory)[0][:2])
            ):
                raise MismatchError("its instructions give other actions on their own")
            sound = self._sound_rows(expected)
            found = {name: left[:, place] for name, place in self._places.items()}
            compared = _within(reach, expected), _within(reach, found)
            worst = max(worst, _largest_gap(*compared, decided, sound & ~tied, sound))
            self._check_actions(found, trial, decided)
            memory = self._next_memory(expected, left, sound)
        if worst < 0:
            raise MismatchError(f"ONNX Runtime could not run it on any trial batch: {failure}")
        return worst

    def _compile_probe(self) -> tuple[PolicyFile, dict[str, slice]]:
        decision = Decision(self._variant, self._spec, self._draws)
        places, probed, end = {}, [], self._variant.memory_size
        for name in self._names:
            if decision.tensors[name].array.size % decision.rows == 0:
                probed.append(decision.row_of(name).clip(-LARGEST, LARGEST))
                places[name] = slice(end, end + probed[-1].shape[0])
                end = places[name].stop
        program = decision.builder.finish([*decision.results, *probed])
        return PolicyFile(Path("The export"), assemble(self._spec, end, program, program)), places

    def _inputs(self, trial: Trial, memory: NDArray[np.float32]) -> _Rows:
        plan, rows, inputs = self._variant.plan, len(memory), {}
        for declared in self._session.get_inputs():
            layout = plan.batching.inputs[declared.name]
            inputs[declared.name] = array = layout.filled(rows)
            if feed := plan.feeds.get(declared.name):
                for copy in feed.copiers(trial.obs, array):
                    copy()
            elif place := self._variant.remembered.get(declared.name):
                array.flat[:] = memory[:, place]
            elif layout.role == roles.MASK:
                array.flat[:] = trial.mask
            elif layout.role == roles.NOISE:
                array.fill(self._draws.normal)
        return inputs

    def _reference(
        self, trial: Trial, memory: NDArray[np.float32]
    ) -> tuple[_Rows, NDArray[Any], _Rows]:
        """Returns ONNX Runtime's tensors, and the agents for whom rounding may break a tie.

        The third result has, for each score that only feeds a choice, the least that matters.
        """
        plan, agents = self._variant.plan, len(memory)
        inputs, size = self._inputs(trial, memory), plan.batching.fixed_rows or agents
        pieces: dict[str, list[NDArray[Any]]] = {name: [] for name in self._places}
        floors: dict[str, list[NDArray[Any]]] = {name: [] for name in self._scores}
        ties = []
        for start in range(0, agents, size):
            chunk = np.minimum(np.arange(start, start + size), agents - 1)
            feed = {n: plan.batching.inputs[n].for_model(a[chunk]) for n, a in inputs.items()}
            results = dict(zip(self._names, self._session.run(self._names, feed), strict=True))
            ties.append(np.zeros(size, bool))
            for node in self._choosers:
                ties[-1] |= _near_ties(node, results[node.input[0]], size)
            for name, place in self._places.items():
                result = results[name]
                if axis := plan.batching.output_axes.get(name):
                    result = np.moveaxis(result, axis, 0)
                by_agent = name in plan.outputs or result.shape[:1] == (size,)
                if by_agent and result.size == size * (place.stop - place.start):
                    pieces[name].append(result.reshape(size, -1))
                    if name in floors:
                        floors[name].append(_floor(self._scores[name], result).reshape(size, -1))
                elif name in plan.outputs:
                    raise MismatchError(f"'{name}' has another size for one agent than in a batch")
        tensors, reach = (
            {name: np.concatenate(parts)[:agents] for name, parts in each.items() if parts}
            for each in (pieces, floors)
        )
        return tensors, np.concatenate(ties)[:agents], reach

    def _sound_rows(self, expected: _Rows) -> NDArray[np.bool_]:
        """Returns the agents to whom the model itself gives usable actions and memory."""
        plan, branches = self._variant.plan, np.array(self._spec.discrete_branches)
        faults = [np.isnan(values.astype(np.float64)) for values in expected.values()]
        faults += [np.isinf(expected[name]) for name in plan.memories.values()]
        for part in plan.parts:
            values = expected[part.output][:, part.start : part.start + part.size]
            if part.kind == "values":
                faults.append(np.isinf(values))
            elif part.kind == "indices":
                chosen = np.rint(values.astype(np.float64))
                faults.append((chosen < 0) | (chosen >= branches[part.target :][: part.size]))
        return np.asarray(~np.hstack(faults).any(axis=1))

    def _check_actions(self, outputs: _Rows, trial: Trial, decided: Decided) -> None:
        """The probe's actions must be those that `serve` would read from the probe's outputs."""
        decode = make_decoder(self._variant.plan.parts, outputs, self._spec, None)
        served = decode(trial.mask)
        rows = slice(None) if decided.failed is None else ~decided.failed
        for theirs, ours in zip((served.continuous, served.discrete), decided[:2], strict=True):
            if theirs is not None and not np.array_equal(np.asarray(theirs)[rows], ours[rows]):
                raise MismatchError("it reads other actions from the model's outputs")

    def _next_memory(
        self, expected: _Rows, left: NDArray[np.float32], sound: NDArray[np.bool_]
    ) -> NDArray[np.float32]:
        memory = left[:, : self._variant.memory_size].copy()
        for name, output in self._variant.plan.memories.items():
            memory[:, self._variant.remembered[name]] = expected[output]
        memory[~sound] = 0
        return memory


def decide_from(
    file: PolicyFile, trial: Trial, memory: NDArray[np.float32]
) -> tuple[Decided, NDArray[np.float32]]:
    """Returns a file's deterministic actions, and the memory that it leaves."""
    states = np.zeros((len(trial.mask), file.state_size), np.uint8)
    floats = states[:, RANDOM_BYTES:].view(np.float32)
    floats[:, : memory.shape[1]] = memory
    return file.run(trial.obs, trial.mask, state_addresses(states), deterministic=True), floats


def _axis_of(node: onnx.NodeProto) -> int:
    return next((a.i for a in node.attribute if a.name == "axis"), _CHOOSERS[node.op_type])


def _floor(node: onnx.NodeProto, scores: NDArray[Any]) -> NDArray[np.float64]:
    """Down there a chance is rounded to 0 on one side, and to the least float on the other."""
    best = scores.astype(np.float64).max(_axis_of(node), keepdims=True)
    return np.broadcast_to(best - _OUT_OF_REACH, scores.shape)


def _within(reach: _Rows, tensors: _Rows) -> _Rows:
    return tensors | {name: np.maximum(tensors[name], floor) for name, floor in reach.items()}


def _near_ties(node: onnx.NodeProto, scores: NDArray[Any], agents: int) -> NDArray[np.bool_]:
    axis = _axis_of(node)
    if scores.dtype.kind != "f" or scores.shape[axis] < 2:
        return np.zeros(agents, bool)
    ranked = np.sort(-scores if node.op_type == "ArgMin" else scores, axis)
    close = relative_gaps(ranked.take(-1, axis), ranked.take(-2, axis)) <= 2 * TOLERANCE
    by_agent = close.reshape(agents, -1) if close.size % agents == 0 else close.reshape(1, -1)
    return np.broadcast_to(by_agent.any(axis=1), agents)


def relative_gaps(expected: NDArray[Any], found: NDArray[Any]) -> NDArray[np.float64]:
    """Returns differences that are absolute, and relative for values above 1."""
    wanted, got = (np.clip(x.astype(np.float64), -LARGEST, LARGEST) for x in (expected, found))
    gaps: NDArray[np.float64] = np.abs(got - wanted) / np.maximum(np.abs(wanted), 1)
    return gaps


def _largest_gap(
    expected: _Rows,
    found: Mapping[str, NDArray[Any]],
    decided: Decided,
    judged: NDArray[np.bool_],
    sound: NDArray[np.bool_],
) -> float:
    """Returns -inf if no agent's values could be compared."""
    if decided.failed is not None and (decided.failed & sound).any():
        raise MismatchError("it gives NaN or no valid action where ONNX Runtime gives actions")
    gaps = {
        name: relative_gaps(values, found[name]).max(axis=1) for name, values in expected.items()
    }
    for name, gap in gaps.items():
        if (worst := gap[judged].max(initial=0)) > TOLERANCE:
            raise MismatchError(
                f"'{name}' differs from ONNX Runtime's by {worst:.2g}, and {TOLERANCE:g} is "
                "allowed. The model may need more than float32, or its agents' rows may depend on "
                "one another, as with a mean over the batch"
            )
    by_agent = np.max(list(gaps.values()), axis=0)
    return float(by_agent[sound & (by_agent <= TOLERANCE)].max(initial=-math.inf))
