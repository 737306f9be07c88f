"""Camera sensors beside drawing and reading back alone, view by view and through one atlas."""

from contextlib import ExitStack

from benchmarks.harness import Bench, Table, race
from benchmarks.sensor_games import arguments, play

TARGET = 1.2


def run(bench: Bench) -> list[Table]:
    table = Table(
        "3D cameras of 84x84, as floats: median µs of an exchange, of a tick that only draws and "
        f"reads back (target: {TARGET} of it), and of those calls alone, without Godot's main loop."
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
            steps = {ours: ours.exchange, each: each.read_stopwatch, shared: shared.read_stopwatch}
            ours_us = race(steps, bench.seconds)[ours].percentile_us(50)
        calls_us = min(each.work_us, shared.work_us)
        table.rows.append(
            {
                "cameras": count,
                "frames/s": count / ours_us * 1e6,
                "tickbridge": ours_us,
                "bare tick": each.tick_us,
                "with one readback": shared.tick_us,
                "calls alone": calls_us,
                "of bare tick": ours_us / min(each.tick_us, shared.tick_us),
                "of calls": ours_us / calls_us,
            }
        )
    return [table]
