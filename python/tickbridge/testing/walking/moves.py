"""What the search asks of a game.

The search is written as generators that yield a request and are sent the trail that came of it. So
it knows no engine, and one thread can keep many engines busy.
"""

from collections.abc import Generator, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from msgspec import Struct

from tickbridge.testing.walking.trail import Place, Trail

LONGEST_LANDING = 30  # decisions
AT_ONCE = 1e30  # as a take-off distance. JSON has no infinity.

_CHOOSES = "="

Result = TypeVar("Result")
Frame: TypeAlias = Literal["world", "camera", "body"]


class Control(NamedTuple):
    """One thing that can be held. A set of controls is a number, with one bit for each.

    A "look" moves the mouse sideways in each decision, by as many pixels as its name says.
    """

    device: Literal["action", "key", "look"]
    name: str

    def excludes(self, other: "Control") -> bool:
        """Whether both are choices of one branch of an agent."""
        return (
            _CHOOSES in self.name and self.name.split(_CHOOSES)[0] == other.name.split(_CHOOSES)[0]
        )


def choice_name(branch: int, choice: int) -> str:
    return f"{branch}{_CHOOSES}{choice}"


class Move(Struct, kw_only=True):
    """Steers to a goal. It presses `buttons` to get over whatever is in the way.

    Attributes:
        goal: With none, `buttons` are simply pressed.
        touch: The name of a target or an area. If the game has it, only touching it is arriving.
        buttons: The controls for each decision of a jump, beside those that steer.
        hold: Controls for the whole move, such as one that sprints.
        takeoff: The distance over the ground from the goal at which to jump in any case.
        steers_from: The decision of a jump at which steering begins.
        lead: In decisions. It steers for where the player will be by then, and so brakes in time.
        limit: In decisions.
        must_arrive: Otherwise the goal's height does not matter, and the next move follows anyway.
    """

    goal: Place | None = None
    touch: str = ""
    buttons: Sequence[int] = ()
    hold: int = 0
    takeoff: float = -1.0
    jumps_gaps: bool = False
    steers_from: int = 0
    lead: float = 0.0
    within: float = 0.0
    limit: int = 0
    must_arrive: bool = False


class Survey(Struct):
    """Asks for the floors in blocks of columns. A block has `columns` of them along each side."""

    corners: list[Place]
    columns: int
    spacing: float
    half_height: float


class Burst(Struct, kw_only=True):
    """Moves, and how to steer. It begins and ends with nothing held.

    It ends early at a death, a teleport or a change of scene, and on leaving the world.

    Attributes:
        looks: The controls that move the mouse.
        is_flat: The game is seen from above, so its second axis is no height.
        up: 1 or -1, for the second axis.
        stride: How far the player moves in a decision.
        frame: What the directions of `headings` are relative to.
        headings: Controls, each with the unit vector in which they move. The first is forward.
        turns: Controls, each with the angle by which they turn the frame in a decision.
        cliffs: For a pilot that cannot see edges: where the player has fallen from, and to.
    """

    moves: list[Move]
    controls: Sequence[Control]
    looks: int = 0
    is_flat: bool = False
    up: int = 1
    stride: float = 0.0
    frame: Frame = "world"
    headings: Sequence[tuple[int, float, float]] = ()
    turns: Sequence[tuple[int, float]] = ()
    survey: Survey | None = None
    cliffs: Sequence[tuple[Place, Place]] = ()

    @property
    def most_decisions(self) -> int:
        return sum(move.limit + len(move.buttons) for move in self.moves) + LONGEST_LANDING


class Return(NamedTuple):
    """Asks for the game as it was at a tick of an earlier trail's route."""

    route: Any
    tick: int


Play: TypeAlias = Generator[Burst | Return, Trail, Result]
