"""What to explore for, and for how long. Flags and scenario keys are made from these fields."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from tickbridge.common.validation import Count, Positive, Text, Texts, setting

DEFAULT_TICKS = 150_000

Percent = Annotated[float, Meta(ge=0, le=100, description="a number from 0 to 100")]


@dataclass(frozen=True)
class ExploreSettings:
    """A NAME is a node's name or path, a group or a class."""

    player: Text | None = setting(
        None, "the node that input steers, or none (default: find it)", metavar="NAME"
    )
    reach: Texts = setting((), "what the player must be able to reach", metavar="NAME")
    ticks: Count | None = setting(
        None, f"the most ticks to play, over all engines (default: {DEFAULT_TICKS:,})"
    )
    minutes: Positive | None = setting(None, "play for this long instead", metavar="M")
    actions: Texts = setting(
        (), "press only these of the game's actions", flag="--action", metavar="NAME"
    )
    skip_actions: Texts = setting(
        (), "never press this action", flag="--skip-action", metavar="NAME"
    )
    skip: Texts = setting(
        (), "leave this control alone; NAME may also be its text, or a menu item's", metavar="NAME"
    )
    recordings: Texts = setting(
        (),
        "go on from this play of a person, which `tickbridge record` has made",
        flag="--from",
        metavar="RECORDING",
    )
    min_coverage: Percent | None = setting(
        None, "fail unless this share of the game's functions has run", metavar="PERCENT"
    )
    stop_at_targets: bool = setting(False, "stop as soon as every target has been reached")
