"""`tickbridge inspect` on the forage sample, in real Godot."""

import json

import numpy as np
import pytest
from PIL import Image

from tickbridge.cli.main import main


@pytest.fixture
def inspect(godot_project, tmp_path, capsys):
    """`inspect(*flags)` is the report, and the pixels of the sheet."""

    def run(*flags):
        game, sheet = godot_project("samples/godot/forage"), tmp_path / "sheet.png"
        assert main(["inspect", str(game), "--json", "--sheet", str(sheet), *flags]) == 0
        with Image.open(sheet) as picture:
            return json.loads(capsys.readouterr().out), np.asarray(picture).astype(int)

    return run


def test_the_sample_is_sound_and_each_of_its_sensors_is_timed(inspect):
    report, pixels = inspect()
    assert report["findings"] == []
    sensors = report["behaviors"]["forage"]["sensors"]
    assert {sensor["kind"] for sensor in sensors.values()} == {"vector", "rays", "grid", "buffer"}
    assert (sensors["grid"]["least"], sensors["grid"]["greatest"]) == (0, 1)
    seconds = report["tick_seconds"]["sensors"]["forage"]
    assert list(seconds) == list(sensors)
    assert min(seconds.values()) > 0
    assert (pixels == 255).all(axis=2).sum() > 100, "some cell of the grid is marked"


def test_the_sheet_shows_what_the_cameras_see(inspect):
    report, pixels = inspect("--parameter", "camera=1", "--steps", "120")
    assert report["behaviors"]["forage_camera"]["sensors"]["camera"]["kind"] == "image"
    assert (np.ptp(pixels, axis=2) > 100).sum() > 100, "the sheet's own colours are greys"
