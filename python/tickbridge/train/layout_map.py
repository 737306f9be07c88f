"""Where a behavior's values and actions were before its game grew.

Each map has an index for every place in the new layout: the same thing's place in the old one,
or `NEW`.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
from tickbridge.common.text import counted
from tickbridge.errors import InputError
from tickbridge.train.network.normaliser import treatment

NEW = -1

Places = NDArray[np.intp]


@dataclass
class LayoutMap:
    """
    Attributes:
        sensors: For each that both have: over all its values if it is flat, and otherwise over its
            last axis.
        choices: Over the choices of all branches.
        gains: A phrase for each, as `losses` has.
    """

    sensors: dict[str, Places]
    continuous: Places
    choices: Places
    gains: list[str] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)


def joined(maps: Sequence[Places], old_starts: Sequence[int]) -> Places:
    """One map over parts that lie end to end, given where each part began in the old layout."""
    parts = [np.where(m == NEW, NEW, m + start) for m, start in zip(maps, old_starts, strict=True)]
    return np.concatenate([np.zeros(0, np.intp), *parts])


def map_layout(old: BehaviorSpec, new: BehaviorSpec) -> LayoutMap:
    """Names decide where there are any. Without them, what is new is taken to be at the end.

    Raises:
        InputError: It cannot be told what has become of something. The message is a phrase.
    """
    found = LayoutMap({}, np.zeros(0, np.intp), np.zeros(0, np.intp))
    before = {sensor.name: sensor for sensor in old.sensors}
    for sensor in new.sensors:
        if sensor.name in before:
            found.sensors[sensor.name] = _map_sensor(before.pop(sensor.name), sensor, found)
        else:
            found.gains.append(f"the sensor '{sensor.name}'")
    if not found.sensors:
        raise InputError(f"it has none of that run's sensors ({', '.join(before)})")
    found.losses += [f"the sensor '{name}'" for name in before]
    if old.action_order and new.action_order:
        _map_named_actions(old, new, found)
    else:
        _map_actions(old, new, found)
    return found


def _appended(before: int, now: int) -> Places:
    return np.where(np.arange(now) < before, np.arange(now), NEW)


def _map_sensor(old: SensorSpec, new: SensorSpec, found: LayoutMap) -> Places:
    name, kind = f"sensor '{new.name}'", treatment(new)
    reshaped = InputError(f"{name} had shape {list(old.shape)} and now has {list(new.shape)}")
    if (old.dtype, treatment(old)) != (new.dtype, kind):
        raise InputError(f"{name} was {old.kind} of {old.dtype}, and is {new.kind} of {new.dtype}")
    rows_before, rows = (each.size // each.shape[-1] for each in (old, new))
    has_more_rows = old.shape[1:-1] == new.shape[1:-1] and rows > rows_before
    if old.shape[:-1] != new.shape[:-1] and kind != "entities":
        if kind == "picture" or not has_more_rows:
            raise reshaped
        found.gains.append(f"{counted(rows - rows_before, 'row')} at the end of {name}")
    if (frame := _map_frame(old, new, found)) is None:
        raise reshaped
    # Frames lie oldest first, so a deeper stack is new at its start.
    ages = range(old.stack - new.stack, old.stack)
    if new.stack != old.stack:
        frames = f"{counted(abs(new.stack - old.stack), 'frame')} of {name}"
        (found.gains if new.stack > old.stack else found.losses).append(frames)
    last_axis = joined(
        [frame if age >= 0 else np.full_like(frame, NEW) for age in ages],
        [age * old.frame_shape[-1] for age in ages],
    )
    if kind != "flat":
        return last_axis
    return joined(
        [last_axis if row < rows_before else np.full_like(last_axis, NEW) for row in range(rows)],
        [row * old.shape[-1] for row in range(rows)],
    )


def _map_frame(old: SensorSpec, new: SensorSpec, found: LayoutMap) -> Places | None:
    """Over the last axis of one frame. `None` if values without a label have gone."""
    name, before, now = f"sensor '{new.name}'", old.frame_shape[-1], new.frame_shape[-1]
    labels = old.labels, new.labels
    is_labelled = all(each and len(set(each)) == len(each) for each in labels)
    # A label that changes while the size stays is a new word for the same value.
    if before == now and not (is_labelled and set(old.labels) == set(new.labels)):
        return np.arange(now)
    if not is_labelled:
        labels = (), ()
    named = np.array([labels[0].index(x) if x in labels[0] else NEW for x in labels[1]], np.intp)
    found.gains += [f"'{label}' in {name}" for label in labels[1] if label not in labels[0]]
    found.losses += [f"'{label}' in {name}" for label in labels[0] if label not in labels[1]]
    if new.kind == "rays" and is_labelled and not (before % len(old.labels) or now % len(named)):
        return _map_rays(before // len(old.labels), now // len(named), named, old, found)
    rest_before, rest = before - len(labels[0]), now - len(labels[1])
    if rest < rest_before:
        return None
    if rest > rest_before:
        found.gains.append(f"{counted(rest - rest_before, 'value')} at the end of {name}")
    return joined([named, _appended(rest_before, rest)], [0, len(labels[0])])


def _map_rays(
    before: int, now: int, values: Places, old: SensorSpec, found: LayoutMap
) -> Places | None:
    """`values` maps one ray. A spec does not tell where rays point, so they go by order."""
    if now < before:
        return None
    if now > before:
        found.gains.append(f"{counted(now - before, 'ray')} at the end of sensor '{old.name}'")
        found.losses.append(f"the directions that the rays of sensor '{old.name}' had")
    return joined(
        [values if ray < before else np.full_like(values, NEW) for ray in range(now)],
        [ray * len(old.labels) for ray in range(now)],
    )


def _map_actions(old: BehaviorSpec, new: BehaviorSpec, found: LayoutMap) -> None:
    before, now = old.continuous_actions, new.continuous_actions
    if now < before:
        raise InputError(f"there were {before} continuous actions and now are {now}")
    if now > before:
        found.gains.append(f"{counted(now - before, 'continuous action')} at the end")
    found.continuous = _appended(before, now)
    sizes = [*itertools.zip_longest(old.discrete_branches, new.discrete_branches, fillvalue=0)]
    if any(now < before for before, now in sizes):
        raise InputError(
            f"the discrete branches were {list(old.discrete_branches)} and now are "
            f"{list(new.discrete_branches)}"
        )
    found.gains += [
        f"{counted(now - before, 'choice')} at the end of branch {n}" if before else f"branch {n}"
        for n, (before, now) in enumerate(sizes)
        if now > before
    ]
    starts = [*itertools.accumulate((before for before, _ in sizes), initial=0)][:-1]
    found.choices = joined([_appended(*pair) for pair in sizes], starts)


def _map_named_actions(old: BehaviorSpec, new: BehaviorSpec, found: LayoutMap) -> None:
    forms = [[each[1:] for each in spec.action_order] for spec in (old, new)]
    if forms[0] == forms[1] and set(old.action_order) != set(new.action_order):
        _map_actions(old, new, found)  # They were only renamed.
        return
    maps = {}
    for kind in ("continuous", "discrete"):
        before = {name: size for name, each, size in old.action_order if each == kind}
        now = {name: size for name, each, size in new.action_order if each == kind}
        for name, size in now.items():
            if size < before.get(name, 0):
                raise InputError(f"the action '{name}' had size {before[name]} and now has {size}")
            if size > before.get(name, 0):
                found.gains.append(f"{'more of ' if name in before else ''}the action '{name}'")
        found.losses += [f"the action '{name}'" for name in before if name not in now]
        starts = dict(zip(before, itertools.accumulate(before.values(), initial=0), strict=False))
        maps[kind] = joined(
            [_appended(before.get(name, 0), size) for name, size in now.items()],
            [starts.get(name, 0) for name in now],
        )
    found.continuous, found.choices = maps["continuous"], maps["discrete"]
