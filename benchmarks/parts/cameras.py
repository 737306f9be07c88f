"""Camera sensors beside drawing and reading back alone, view by view and through one atlas."""

from contextlib import ExitStack

from benchmarks.harness import Bench, Table
from benchmarks.sensor_games import arguments, median_us, play

TARGET = 1.2


def run(bench: Bench) -> list[Table]:
    calls = Table(f"3D cameras of 84x84 as floats, beside the bare calls. Target: {TARGET}.")
    ticks = Table("The same as a whole exchange, beside a tick that only makes those calls")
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
            steps = [ours.exchange, ours.read_profile, each.read_stopwatch, shared.read_stopwatch]
            exchange_us, *_ = median_us(bench, steps)
        calls.rows.append(
            {
                "cameras": count,
                "sensors µs": ours.work_us,
                "a readback each µs": each.work_us,
                "one shared readback µs": shared.work_us,
                "sensors / cheaper": ours.work_us / min(each.work_us, shared.work_us),
            }
        )
        ticks.rows.append(
            {
                "cameras": count,
                "frames/s": count / exchange_us * 1e6,
                "exchange µs": exchange_us,
                "bare tick µs": each.tick_us,
                "exchange / bare tick": exchange_us / min(each.tick_us, shared.tick_us),
                "exchange / bare calls": exchange_us / min(each.work_us, shared.work_us),
            }
        )
    return [calls, ticks]
