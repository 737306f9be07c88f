"""Pictures that show where: a level with a heat map, marks and trails, and clips of failures."""

from tickbridge.testing.maps.cues import RecordingCue, RouteCue
from tickbridge.testing.maps.heat import Heat
from tickbridge.testing.maps.level_map import LevelMap
from tickbridge.testing.maps.marks import Mark
from tickbridge.testing.maps.studio import DrawnMap, draw_map

__all__ = ["DrawnMap", "Heat", "LevelMap", "Mark", "RecordingCue", "RouteCue", "draw_map"]
