"""How long the steps of a route take."""

from collections.abc import Iterator, Sequence

from tickbridge.testing.driver import route

UNTIL_SEEN = 2  # ticks from a gesture's last event to its end
TICKS_BEFORE_DROP = 4  # that a drag rests at its end


def lead_in(step: route.RouteStep) -> int:
    """The fewest ticks before an aimed step presses anything. It first sees its target rest."""
    return 1 if getattr(step, "target", ()) or getattr(step, "position", None) else 0


def least_ticks(step: route.RouteStep) -> int:
    """A step that waits, or that types into a field, may take longer."""
    match step:
        case route.Advance():
            return step.ticks
        case route.Hold():
            return step.ticks + UNTIL_SEEN
        case route.Type():
            return len(step.text) + UNTIL_SEEN
        case route.MoveBy():
            return step.ticks + 1 if step.ticks else 0
        case route.Hover():
            return lead_in(step) + 1
        case route.Click() | route.Tap():
            held = 0 if "wheel" in getattr(step, "button", "").lower() else step.ticks
            return lead_in(step) + step.count * (held + 1) - 1 + UNTIL_SEEN
        case route.Drag():
            return lead_in(step) + 1 + step.ticks + TICKS_BEFORE_DROP + UNTIL_SEEN
    return 0


def with_pauses(steps: Sequence[route.RouteStep]) -> Iterator[tuple[int, route.RouteStep]]:
    """Each step, after the most ticks that may pass between it and the one before."""
    end = 0
    for step in steps:
        yield max(step.tick - end, 0), step
        end = max(end, step.tick) + least_ticks(step)


def is_a_read(step: route.WaitFor) -> bool:
    """A wait for anything but nothing ends at once. It only fetches a value."""
    return step.subject != "property" and step.value is None and step.negated
