"""`--init-from`: another run's weights, in a network for a game that may have grown since.

Weights from a new value are zeros, so the policy begins by playing as it did. New actions are
seldom chosen, but often enough to be learned.
"""

import itertools
import logging
import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.specs import read_spec
from tickbridge.errors import InputError
from tickbridge.train.algorithms.base import ActorCritic, Algorithm
from tickbridge.train.layout_map import NEW, LayoutMap, Places, joined, map_layout
from tickbridge.train.network.actor_critic import Actor
from tickbridge.train.network.backend import assign, to_numpy
from tickbridge.train.network.encoders import ObservationEncoder
from tickbridge.train.network.layers import Dense
from tickbridge.train.network.normaliser import Normalisers, treatment
from tickbridge.train.rollout import Rollout

if TYPE_CHECKING:
    from torch import nn

    from tickbridge.train.learner import Learner

_NEW_CHOICES = 0.04  # the share of draws that an old branch's new choices get at first
_FIRST_CHOICE = 0.9  # the same, for the first choice of a new branch, which mostly does nothing
_RIDGE = 1e-3

_log = logging.getLogger("tickbridge")


def take_weights(learner: "Learner", donor: Mapping[str, Any], encoder: "nn.Module | None") -> None:
    """`donor` is a behavior as its run saved it."""
    spec, source, new = read_spec(donor["spec"]), learner.settings.init_from, learner.algorithm
    refusal = f"'{learner.spec.name}' cannot start from {source}"
    try:
        layout = map_layout(spec, learner.spec)
        if encoder is not None and set(spec.sensors) != set(learner.spec.sensors):
            raise InputError("its sensors have changed, and it has an encoder of your own")
    except InputError as error:
        raise InputError(f"{refusal}: {error}. Undo that, or leave out --init-from.") from error
    old = type(new)(spec, learner.settings, 0, encoder)
    old.close()
    try:
        _restore(old, donor)
    except ValueError as error:
        raise InputError(
            f"{refusal}, whose network has another shape. Leave out hidden, layers and memory, or "
            "give it the same encoder."
        ) from error
    _take_actor(new.actor, old.actor, layout)
    if isinstance(new, ActorCritic) and isinstance(old, ActorCritic):
        _take_encoder(new.critic.encoder, old.critic.encoder, layout)
        _take_same(new.critic, old.critic, lambda name: not name.startswith("encoder."))
    learner.reward_scale.reach = donor.get("reward_reach", 0.0)
    if (layout.choices == NEW).any():
        learner.after_next_update = lambda rollout: _fit_choices(new, rollout, layout.choices)
    name = learner.spec.name
    if layout.gains:
        _log.info("'%s' starts from %s, and has gained %s.", name, source, ", ".join(layout.gains))
    if layout.losses:
        _log.warning("'%s' has lost %s since %s.", name, ", ".join(layout.losses), source)


def _restore(algorithm: Algorithm, donor: Mapping[str, Any]) -> None:
    tensors, selection = algorithm.snapshot(), donor["selection"]
    tensors |= {key: each for key, each in donor["tensors"].items() if "_optimiser." not in key}
    if selection["verdict"]:  # That run's policy to use was its best, and not its last.
        tensors |= {f"actor.{key}": each for key, each in selection["best"][1].items()}
    if any(key.startswith("actor.") for key in tensors.keys() ^ algorithm.state_dict()):
        raise ValueError("the actors have different layers")
    algorithm.restore(tensors)


def _taken(old: NDArray[Any], places: Places, fill: Any = 0, axis: int = 0) -> NDArray[Any]:
    """The old entries at their new places along an axis."""
    old = np.moveaxis(old, axis, -1)
    padded = np.concatenate([old, np.zeros_like(old, shape=(*old.shape[:-1], 1))], -1)
    return np.moveaxis(np.where(places == NEW, fill, padded[..., places]), -1, axis)


def _take_same(new: Any, old: Any, is_wanted: Callable[[str], bool] = bool) -> None:
    theirs = old.state_dict()
    for name, array in new.state_dict().items():
        if is_wanted(name):
            assign(array, to_numpy(theirs[name]))


def _take_inputs(new: Dense, old: Dense | None, places: Places) -> None:
    if old is None:
        new.set(np.zeros((new.inputs, new.outputs)), np.zeros(new.outputs))
    else:
        new.set(_taken(old.matrix(), places), to_numpy(old.bias))


def _take_outputs(new: Dense | None, old: Dense | None, places: Places) -> None:
    if new is not None and old is not None:
        new.set(_taken(old.matrix(), places, axis=1), _taken(to_numpy(old.bias), places))


def _take_actor(new: Actor, old: Actor, layout: LayoutMap) -> None:
    _take_normalisers(new.normalisers, old.normalisers, layout)
    _take_encoder(new.encoder, old.encoder, layout)
    if new.recurrent is not None:
        _take_same(new.recurrent, old.recurrent)
    first = to_numpy(new.log_deviation)
    assign(new.log_deviation, _taken(to_numpy(old.log_deviation), layout.continuous, first))
    _take_outputs(new.means, old.means, layout.continuous)
    _take_outputs(new.logits, old.logits, layout.choices)
    if new.logits is None:
        return
    matrix, bias = new.logits.matrix(), to_numpy(new.logits.bias).copy()
    for start, end in new.branch_edges:
        added = start + np.flatnonzero(layout.choices[start:end] == NEW)
        kept = np.setdiff1d(np.arange(start, end), added)
        if len(added) and len(kept):  # The mean of the old logits never beats the best of them.
            matrix[:, added] = matrix[:, kept].mean(1, keepdims=True)
            bias[added] = bias[kept].mean() + math.log(_NEW_CHOICES / len(added))
        elif len(added) > 1:
            bias[start] = math.log(_FIRST_CHOICE / (1 - _FIRST_CHOICE) * (len(added) - 1))
    new.logits.set(matrix, bias)


def _take_normalisers(new: Normalisers, old: Normalisers, layout: LayoutMap) -> None:
    theirs = {sensor.name: normaliser.state_dict() for sensor, normaliser in old.each()}
    for sensor, normaliser in new.each():
        places = layout.sensors.get(sensor.name, np.full(len(normaliser.mean), NEW))
        normaliser.unmeasured = np.flatnonzero(places == NEW)
        for name, before in theirs.get(sensor.name, {}).items():
            array = getattr(normaliser, name)
            assign(array, _taken(before, places, array) if before.ndim else before)


def _take_encoder(new: ObservationEncoder, old: ObservationEncoder, layout: LayoutMap) -> None:
    if new.custom is not None:
        _take_same(new, old)
        return
    flat = {s.name: layout.sensors.get(s.name) for s in new.sensors if treatment(s) == "flat"}
    own = _map_features(new, old, flat)
    for name in new.encoders.keys() & layout.sensors.keys():
        ours, theirs, places = new.encoders[name], old.encoders[name], layout.sensors[name]
        if hasattr(ours, "convolutions"):
            first = to_numpy(theirs.convolutions[0].weight)
            assign(ours.convolutions[0].weight, _taken(first, places, axis=1))
            _take_same(ours, theirs, lambda name: name != "convolutions.0.weight")
        else:
            _take_inputs(ours.embed, theirs.embed, places)
            if ours.context is not None:
                _take_inputs(ours.context, theirs.context, own)
            _take_same(ours, theirs, lambda name: not name.startswith(("embed.", "context.")))
    encoded = {
        name: np.arange(each.outputs) if name in layout.sensors else None
        for name, each in new.encoders.items()
    }
    _take_inputs(
        new.hidden_layers[0], old.hidden_layers[0], _map_features(new, old, flat | encoded)
    )
    for ours, theirs in zip(new.hidden_layers[1:], old.hidden_layers[1:], strict=True):
        _take_same(ours, theirs)


def _map_features(
    new: ObservationEncoder, old: ObservationEncoder, maps: Mapping[str, Places | None]
) -> Places:
    """Over the features of these sensors, as an encoder joins them. `None` is a new sensor."""
    widths, before = new.widths(), old.widths()
    starts = dict(zip(before, itertools.accumulate(before.values(), initial=0), strict=False))
    return joined(
        [np.full(widths[name], NEW) if each is None else each for name, each in maps.items()],
        [starts.get(name, 0) for name in maps],
    )


def _fit_choices(algorithm: Algorithm, rollout: Rollout, places: Places) -> None:
    """Makes a branch's new choices about as likely wherever the agent is.

    A policy that is sure of itself would otherwise never draw them. How high their logits must be
    depends on the observation, so they are fitted to the old ones by least squares.
    """
    actor, steps = algorithm.actor, algorithm.load(rollout)
    assert actor.logits is not None
    with steps.backend.predicting():
        parts = steps.minibatches(algorithm.settings.minibatch)
        features = np.concatenate([to_numpy(actor.features(part)) for part in parts])
    inputs = np.column_stack([features, np.ones(len(features))])
    weights = np.vstack([actor.logits.matrix(), to_numpy(actor.logits.bias)])
    logits, squares = inputs @ weights, inputs.T @ inputs
    squares += _RIDGE * squares.diagonal().mean() * np.eye(len(squares))
    for start, end in actor.branch_edges:
        added = start + np.flatnonzero(places[start:end] == NEW)
        if len(added) and len(kept := np.setdiff1d(np.arange(start, end), added)):
            wanted = np.logaddexp.reduce(logits[:, kept], 1) + math.log(_NEW_CHOICES / len(added))
            missing = wanted[:, None] - logits[:, added]
            weights[:, added] += np.linalg.solve(squares, inputs.T @ missing)
    actor.logits.set(weights[:-1], weights[-1])
