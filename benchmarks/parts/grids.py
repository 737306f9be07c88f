"""A grid sensor beside one that makes a physics query for each cell."""

import numpy as np

from benchmarks.contestants import BEHAVIOR
from benchmarks.harness import Bench, Table, race
from benchmarks.sensor_games import arguments, play

# Cells a side, bodies in the grid, and bodies elsewhere.
CASES = ((20, 0, 0), (20, 10, 0), (20, 40, 0), (20, 160, 0), (20, 40, 2000), (40, 40, 0))


def run(bench: Bench) -> list[Table]:
    table = Table(
        "One 2D grid of 2 groups. Both sensors are in one game, and write the same cells."
    )
    for side, inside, outside in CASES:
        args = arguments("grid", side=side, inside=inside, outside=outside)
        with play(bench, args, turn=0.0) as game:
            np.testing.assert_array_equal(game.first["grid"], game.first["baseline"])
            race({"both": game.exchange}, bench.seconds / 2)
            (engine,) = game.hub.engines
        spent = engine.sensor_seconds[BEHAVIOR]
        table.rows.append(
            {
                "cells": f"{side}x{side}",
                "bodies in it": inside,
                "bodies elsewhere": outside,
                "tickbridge µs": spent["grid"] / engine.exchanges * 1e6,
                "a query a cell µs": spent["baseline"] / engine.exchanges * 1e6,
                "times baseline": spent["baseline"] / spent["grid"],
            }
        )
    return [table]
