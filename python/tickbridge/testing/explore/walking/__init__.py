"""Walking, as a module of the search: a stage that steers the player, and what that can find."""

from tickbridge.testing.explore.fuzzer import Fuzzer
from tickbridge.testing.explore.input_effect import InputEffect
from tickbridge.testing.explore.walking.game import WalkedGame
from tickbridge.testing.explore.walking.hazard_findings import HazardFindings
from tickbridge.testing.explore.walking.stage import Walking
from tickbridge.testing.explore.walking.targets import Targets


def plug_in(fuzzer: Fuzzer, effect: InputEffect, has_driver: bool) -> None:
    game = WalkedGame(fuzzer, has_driver)
    targets, hazards = Targets(fuzzer, game), HazardFindings(fuzzer, game)
    # The game spells out each burst, before any other objective can keep its route.
    fuzzer.objectives[:] = [game, *fuzzer.objectives, targets, hazards]
    fuzzer.stages.append(Walking(fuzzer, game, targets, hazards, effect))
    fuzzer.locate_player = lambda: game.describe().samples[-1].place
