"""The route that a recording holds: a person's play, or the steps of a test."""

import msgspec

from tickbridge.bridge.hub import Hub
from tickbridge.errors import InputError
from tickbridge.recording import Recording
from tickbridge.testing.driver.driver import PREFIX
from tickbridge.testing.driver.route import AnyStep, RouteStep, to_message


def read_route(recording: Recording) -> list[RouteStep]:
    """The steps that the driver was given, in order. Other recordings have none.

    A step that failed is among them, and will fail again. The run went on with the next one.

    Raises:
        InputError: A step is not one that this tickbridge knows.
    """
    steps: list[RouteStep] = []
    for event in recording.events():
        if event["type"] == "call" and event["command"] == PREFIX + "perform":
            try:
                steps += msgspec.convert(event["arguments"], tuple[list[AnyStep]])[0]
            except msgspec.ValidationError as error:
                raise InputError(
                    f"{recording.path} has a step that cannot be read: {error}. If a later "
                    "tickbridge wrote it, upgrade."
                ) from None
    return steps


def start_route(hub: Hub, steps: list[RouteStep]) -> None:
    """Has each engine of a hub that has just been launched take the steps, as its ticks pass."""
    messages = [to_message(step) for step in steps]
    for engine in hub.engines:
        hub.call(PREFIX + "hello", engine=engine.index)
        hub.call(PREFIX + "perform", messages, engine=engine.index)
