"""Pictures that show where: a level with a heat map, marks and trails, and clips of failures."""

from tickbridge.testing.maps.heat import Heat
from tickbridge.testing.maps.level_map import LevelMap, draw_map
from tickbridge.testing.maps.marks import Mark
from tickbridge.testing.maps.page import write_page

__all__ = ["Heat", "LevelMap", "Mark", "draw_map", "write_page"]
