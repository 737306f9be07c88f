"""Camera sensors beside drawing and reading back alone, view by view and through one atlas."""

from contextlib import ExitStack

from benchmarks.harness import Bench, Table, race
from benchmarks.sensor_games import arguments, play

TARGET = 1.2


def run(bench: Bench) -> list[Table]:
    table = Table(
        "3D cameras of 84x84 as floats: ms for a whole exchange, and for drawing and reading back "
        f"alone. Target: {TARGET} of the cheaper. With no display, OpenGL runs in software."
    )
    for count in (4, 16):
        with ExitStack() as stack:
            ours, each, shared = (
                stack.enter_context(play(bench, args))
                for args in (
                    arguments("cameras_sensor", count=count),
                    arguments("cameras_bare", count=count, shared=False),
                    arguments("cameras_bare", count=count, shared=True),
                )
            )
            assert ours.first["camera"].std(axis=(1, 2, 3)).all(), "A camera sees nothing."
            steps = {
                "ours": ours.exchange,
                "each": each.read_stopwatch,
                "shared": shared.read_stopwatch,
            }
            seconds = race(steps, bench.seconds)["ours"].percentile_us(50) / 1e6
        table.rows.append(
            {
                "cameras": count,
                "frames/s": count / seconds,
                "tickbridge": seconds * 1e3,
                "a readback each": each.stopwatch_seconds * 1e3,
                "one shared readback": shared.stopwatch_seconds * 1e3,
                "of the cheaper": seconds / min(each.stopwatch_seconds, shared.stopwatch_seconds),
            }
        )
    return [table]
