"""What a game tells of the player."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import dist
from typing import Any, NamedTuple, TypeAlias

DECISIONS_PER_SECOND = 10
SAME_HEIGHT = 1e-3  # in the game's units
OFF_AN_OPEN_MAP, OUT_OF_THE_WORLD = 1, 2  # beyond a map that has nothing solid, or one that has
_TELEPORT = 8  # strides
_LONGEST_STRIDE = 3  # times the player's size

Place: TypeAlias = tuple[float, ...]  # 2 or 3 numbers; the second is the height


class Sample(NamedTuple):
    """What follows a decision.

    Attributes:
        place: `None` while no player is in play, as in a menu.
        held: The controls that were down during the decision, as bits.
        progress: Tells apart what the player has done that may open a way, such as taking a key.
            The higher it is, the more has been done.
        life: Grows each time that the game makes a new player.
        is_held: The game seems to hold the player on purpose, as for a dialogue.
        is_captured: The game has captured the mouse.
        body, camera: The angles of their x axes, seen from above.
    """

    place: Place | None
    held: int = 0
    on_floor: bool = False
    outside: int = 0
    progress: int = 0
    life: int = 0
    is_held: bool = False
    is_captured: bool = False
    body: float = 0.0
    camera: float = 0.0

    def is_left_at(self, place: Place, tolerance: float) -> bool:
        """Whether the player is there, and the game has not reacted."""
        is_comparable = self.place is not None and len(self.place) == len(place)
        return is_comparable and not self.is_held and dist(self.place or (), place) <= tolerance


@dataclass(slots=True)
class Trail:
    """What came of a burst or a return. The first sample is from before any decision.

    Attributes:
        route: Whatever its game needs to come back to the last sample, or to any before it.
        tick: The game's, at the last sample.
        period: The ticks from one sample to the next.
        scene: At the last sample. All others are in `first_scene`.
        begun: How many of the burst's moves were begun.
        has_failed: The last of them did not arrive.
        is_over: The game or its episode has ended.
        floors: Where the player would be on each floor that was surveyed.
        areas: By name, the places of things that the game listens to, as they are first seen.
        build: Is the same for players that move alike.
        size: The player's longest side, or 0 if the game does not tell.
        replayed: The ticks that a return took.
    """

    samples: Sequence[Sample]
    route: Any
    tick: int
    period: int
    scene: str = ""
    first_scene: str = ""
    begun: int = 0
    has_failed: bool = False
    is_over: bool = False
    has_crashed: bool = False
    floors: Sequence[Place] = ()
    areas: Mapping[str, Place] = field(default_factory=dict)
    player: str = ""
    build: str = ""
    size: float = 0.0
    replayed: int = 0

    @property
    def place(self) -> Place | None:
        """Where the player is in play at its end."""
        return None if self.is_over else self.samples[-1].place

    def count_unbroken(self, stride: float) -> int:
        """How many samples come before any death, teleport or change of scene.

        A stride of 0 is not known yet. A door that a probe goes through must not be taken for one.
        """
        samples, last_way = self.samples, 0.0
        stride = stride or _LONGEST_STRIDE * self.size
        for count in range(1, len(samples)):
            before, now = samples[count - 1], samples[count]
            has_moved_on = count == len(samples) - 1 and self.scene != self.first_scene
            if not (before.place and now.place) or has_moved_on or now.life != before.life:
                return count
            way = dist(before.place, now.place)
            if is_teleport(way, last_way, stride):
                return count
            last_way = way
        return len(samples)


def is_teleport(way: float, last_way: float, stride: float) -> bool:
    return stride > 0 and way > 3 * last_way + _TELEPORT * stride
