"""An exploration as one page, and its maps as data."""

from tickbridge.testing.explore.report.levels import MAPS, maps_json
from tickbridge.testing.explore.report.page import illustrate, write_report

__all__ = ["MAPS", "illustrate", "maps_json", "write_report"]
