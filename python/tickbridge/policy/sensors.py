"""Which sensors feed each input of a model, and in what layout."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tickbridge.bridge.specs import BehaviorSpec, SensorSpec
from tickbridge.policy.model import TensorInfo
from tickbridge.policy.roles import MASK, MEMORY, NOISE, MisfitError

# "reshaped" has the shape (c, h, w), with the values still in (h, w, c) order.
ImageLayout = Literal["hwc", "chw", "reshaped"]
RowDims = tuple[int | str, ...] | None

_OPTIONS = ("hwc", "chw", "raw")
_log = logging.getLogger("tickbridge")


@dataclass(frozen=True)
class SensorInput:
    """A model's input that reads sensors. `dims` leaves the batch axis out."""

    tensor: TensorInfo
    dims: RowDims


@dataclass(frozen=True)
class SensorFeed:
    """How to fill one input.

    Attributes:
        sensors: Flattened and joined, if there are several.
        shape: One row of the input.
        transposed: The image's channels move to the front.
        scaled: uint8 values become value / 255.
    """

    sensors: tuple[SensorSpec, ...]
    shape: tuple[int, ...]
    transposed: bool = False
    scaled: bool = True

    def divides(self, sensor: SensorSpec, dtype: np.dtype[Any]) -> bool:
        """Returns whether an input of this type gets the sensor's values divided by 255."""
        return self.scaled and sensor.dtype == "uint8" and dtype.kind == "f"

    def view(self, obs: Mapping[str, NDArray[Any]], dtype: np.dtype[Any]) -> NDArray[Any] | None:
        """Returns the observations themselves, if the model can read them where they lie."""
        source = obs[self.sensors[0].name]
        as_they_lie = len(self.sensors) == 1 and not self.transposed
        if as_they_lie and source.dtype == dtype and source.flags.c_contiguous:
            return source.reshape(len(source), *self.shape)
        return None

    def copiers(
        self, obs: Mapping[str, NDArray[Any]], target: NDArray[Any]
    ) -> list[Callable[[], object]]:
        """Returns calls that copy whatever these arrays then hold into `target`."""
        calls: list[Callable[[], object]] = []
        columns, start = target.reshape(len(target), -1), 0
        for sensor in self.sensors:
            source = obs[sensor.name]
            if self.transposed:
                source = source.transpose(0, 3, 1, 2)
            part = columns[:, start : start + sensor.size].reshape(source.shape)
            start += sensor.size
            if self.divides(sensor, target.dtype):
                calls.append(partial(np.divide, source, np.float32(255), out=part))
            else:
                calls.append(partial(np.copyto, part, source, casting="unsafe"))
        return calls


def match_sensors(
    inputs: Sequence[SensorInput],
    spec: BehaviorSpec,
    explicit: Mapping[str, str],
    proposed: Mapping[str, tuple[SensorSpec, ...]],
    layout: ImageLayout | None,
) -> dict[str, SensorFeed]:
    """Returns a feed for each input: by mapping, name, the convention's proposal, then shape."""
    by_name = {sensor.name: sensor for sensor in spec.sensors}
    feeds = {}
    for each in inputs:
        name, stem = each.tensor.name, each.tensor.stem
        if name in explicit:
            feeds[name] = _explicit_feed(each, explicit[name], by_name, layout)
        elif stem in by_name:
            namesake, offer = (by_name[stem],), proposed.get(name, ())
            joined = len(offer) > 1 and _fits(each, offer) and not _fits(each, namesake)
            feeds[name] = _feed(each, offer if joined else namesake, layout)
    rest = [each for each in inputs if each.tensor.name not in feeds]
    taken = {sensor for feed in feeds.values() for sensor in feed.sensors}
    offers = {each: proposed.get(each.tensor.name, ()) for each in rest}
    if not all(_fits(each, offer) and taken.isdisjoint(offer) for each, offer in offers.items()):
        offers = _match_by_shape(rest, [s for s in spec.sensors if s not in taken], proposed)
    feeds |= {each.tensor.name: _feed(each, offer, layout) for each, offer in offers.items()}
    read = {sensor.name for feed in feeds.values() for sensor in feed.sensors}
    if unread := [name for name in by_name if name not in read and not explicit]:
        _log.warning(
            "The model for '%s' does not read these sensors: %s.", spec.name, ", ".join(unread)
        )
    return feeds


def _match_by_shape(
    inputs: list[SensorInput],
    free: list[SensorSpec],
    proposed: Mapping[str, tuple[SensorSpec, ...]],
) -> dict[SensorInput, tuple[SensorSpec, ...]]:
    """Settles inputs that only one sensor fits, until none is left or a choice remains."""
    matched: dict[SensorInput, tuple[SensorSpec, ...]] = {}
    while len(matched) < len(inputs):
        choices = {
            each: [sensor for sensor in free if _fits(each, (sensor,))]
            for each in inputs
            if each not in matched
        }
        each = min(choices, key=lambda each: (not choices[each], len(choices[each])))
        name, fitting = each.tensor.name, choices[each]
        if len(fitting) > 1:
            raise MisfitError(
                f"input '{name}' fits each of the sensors {', '.join(s.name for s in fitting)}. "
                f"Choose with a mapping, such as --map {name}={fitting[0].name}."
            )
        rivals = [other.tensor.name for other in choices if choices[other] == fitting]
        if fitting and len(rivals) > 1:
            raise MisfitError(
                f"only the sensor '{fitting[0].name}' fits the inputs {', '.join(rivals)}. "
                f"Give each its role with a mapping, such as --map {name}={fitting[0].name}."
            )
        matched[each] = tuple(fitting) or _join(each, free, proposed.get(name, ()))
        free = [sensor for sensor in free if sensor not in matched[each]]
    return matched


def _join(
    each: SensorInput, free: list[SensorSpec], proposed: tuple[SensorSpec, ...]
) -> tuple[SensorSpec, ...]:
    name = each.tensor.name
    for sensors in (tuple(s for s in free if len(s.shape) == 1), tuple(free)):
        if _fits(each, sensors):
            if sensors != proposed:
                order = "+".join(sensor.name for sensor in sensors)
                _log.warning(
                    "Input '%s' gets the sensors joined in the game's order. Confirm or change "
                    "that with a mapping: --map %s=%s",
                    *(name, name, order),
                )
            return sensors
    raise MisfitError(
        f"no sensor fits the input {each.tensor}. Change the game's sensors to those that the "
        f"model was trained with, or give the input a role with --map {name}=ROLE, such as "
        f"{MASK}, {NOISE} or {MEMORY}OUTPUT."
    )


def _explicit_feed(
    each: SensorInput, role: str, by_name: Mapping[str, SensorSpec], layout: ImageLayout | None
) -> SensorFeed:
    options = set()
    while role not in by_name and ":" in role and role.rpartition(":")[2] in _OPTIONS:
        role, _, option = role.rpartition(":")
        options.add(option)
    names = [role] if role in by_name else [name.strip() for name in role.split("+")]
    if unknown := [name for name in names if name not in by_name]:
        raise MisfitError(
            f"the mapping for '{each.tensor.name}' names the sensor '{unknown[0]}', which the "
            "behavior does not have."
        )
    forced: ImageLayout | None = "chw" if "chw" in options else "hwc" if "hwc" in options else None
    sensors = tuple(by_name[name] for name in names)
    feed = _feed(each, sensors, forced or layout, scaled="raw" not in options)
    if forced and feed.transposed != (forced == "chw"):
        raise MisfitError(f"{role} as {forced} does not fit the input {each.tensor}.")
    return feed


def _feed(
    each: SensorInput,
    sensors: tuple[SensorSpec, ...],
    layout: ImageLayout | None,
    scaled: bool = True,
) -> SensorFeed:
    shapes = _fitting_shapes(each.dims, sensors)
    name, first = each.tensor.name, sensors[0]
    if not _fits(each, sensors):
        raise MisfitError(f"the input {each.tensor} cannot take {' + '.join(map(str, sensors))}.")
    if len(shapes) > 1 and layout is None:
        raise MisfitError(
            f"input '{name}' could take '{first.name}' with its channels first or last. "
            f"Choose with --map {name}={first.name}:chw or --map {name}={first.name}:hwc."
        )
    channels_first = "chw" in shapes and (layout != "hwc" or "hwc" not in shapes)
    shape = shapes["chw" if channels_first else "hwc"]
    return SensorFeed(sensors, shape, channels_first and layout != "reshaped", scaled)


def _fits(each: SensorInput, sensors: tuple[SensorSpec, ...]) -> bool:
    if not sensors:
        return False
    # Floats are never narrowed to whole numbers.
    types_fit = each.tensor.dtype.kind == "f" or all(
        np.can_cast(sensor.dtype, each.tensor.dtype) for sensor in sensors
    )
    return types_fit and bool(_fitting_shapes(each.dims, sensors))


def _fitting_shapes(dims: RowDims, sensors: tuple[SensorSpec, ...]) -> dict[str, tuple[int, ...]]:
    """Returns the row's shape for each layout that fits; "hwc" stands for the order as it lies."""
    size = sum(sensor.size for sensor in sensors)
    shape = sensors[0].shape if len(sensors) == 1 else (size,)
    if dims is None:
        return {"hwc": shape}
    layouts = {"hwc": shape}
    if len(shape) == 3:
        layouts["chw"] = (shape[2], shape[0], shape[1])
    fitting: dict[str, tuple[int, ...]] = {
        layout: sizes
        for layout, sizes in layouts.items()
        if len(sizes) == len(dims)
        and all(isinstance(dim, str) or dim == n for dim, n in zip(dims, sizes, strict=True))
    }
    if fitting:
        return fitting
    # Axes of size 1 may come and go, and any sensor may be flattened.
    filled = tuple(dim if isinstance(dim, int) else 1 for dim in dims)
    if _squeezed(filled) in (_squeezed(shape), _squeezed((size,))):
        return {"hwc": filled}
    return {}


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)
