"""The playthroughs that have shown something new, from which the search goes on."""

from dataclasses import dataclass

from tickbridge.testing.explore.playthrough import Playthrough


@dataclass(slots=True, eq=False)
class Entry:
    """One playthrough of the corpus.

    Attributes:
        scene: The file of the one in which it ends.
        novelty: How much was new when it was added. A block of code counts 1.
    """

    playthrough: Playthrough
    scene: str
    novelty: float
