"""Tells when an engine is lost, and says how."""

import signal

from tickbridge.bridge.hub.engine import Engine
from tickbridge.bridge.hub.settings import Settings
from tickbridge.bridge.transport import doorbell
from tickbridge.errors import BridgeError, EngineHungError, EngineLostError, InputError

# A process and its connection end moments apart, and its last messages may still be on their way.
_GRACE_SECONDS = 0.3
_NEVER_CONNECTED_CURE = (
    "Check that the game has the tickbridge plugin (`tickbridge install`), and that it starts."
)


def with_output(engine: Engine, text: str) -> str:
    if engine.process is None:
        return text
    output = engine.process.output()
    return f"{text}\nIts last output:\n{output}" if output else f"{text} It printed nothing."


def _describe_exit(status: int | None) -> str:
    if status is None:
        return "its connection closed"
    if -status in set(signal.Signals):
        return f"exit status {status}, {signal.Signals(-status).name}"
    return f"exit status {status}"


def describe_end(engine: Engine) -> BridgeError:
    status = engine.process.wait(_GRACE_SECONDS) if engine.process else None
    how = _describe_exit(status)
    if engine.peer is None:
        text = f"{engine} never connected: it exited first ({how}). {_NEVER_CONNECTED_CURE}"
        return InputError(with_output(engine, text))
    quit_ = engine.said_goodbye and not status
    text = f"{engine} quit." if quit_ else f"{engine} died ({how})."
    return EngineLostError(with_output(engine, text), engine.index, quit_)


def _timed_out(engine: Engine, seconds: float) -> BridgeError:
    if engine.peer is None:
        text = f"{engine} never connected in {seconds:g} s. {_NEVER_CONNECTED_CURE}"
        return InputError(with_output(engine, text))
    text = (
        f"{engine} hung: it did not finish a tick in {seconds:g} s, and was stopped. Look for an "
        "endless loop, or raise the time-out if the game is only slow."
    )
    return EngineHungError(with_output(engine, text), engine.index)


def diagnose(
    engine: Engine, settings: Settings, messages_read: int, now: float
) -> BridgeError | None:
    """Why the engine is lost, or `None`. One that attached may stand still for ever."""
    if engine.said_goodbye:
        return None if engine.has_rung else describe_end(engine)
    exited = engine.process is not None and engine.process.wait(0) is not None
    if exited or engine.disconnected:
        engine.ended_at = engine.ended_at or now
        is_over = engine.disconnected and (exited or engine.process is None)
        return describe_end(engine) if is_over or now - engine.ended_at > _GRACE_SECONDS else None
    if engine.process is None:
        return None
    progress = (engine.answers, engine.messages_sent)
    awaits_hub = (
        engine.segment is not None
        and engine.has_rung
        and engine.segment.words[doorbell.ENGINE_MESSAGES] <= messages_read
    )
    if progress != engine.progress or awaits_hub:
        engine.progress, engine.progress_at = progress, now
    limit = settings.hang_timeout if engine.exchanges else settings.startup_timeout
    if limit is not None and now - engine.progress_at > limit:
        return _timed_out(engine, limit)
    return None


def explain_silence(engines: list[Engine], channel: str, seconds: float) -> str:
    """Why no batch came."""
    connected = [engine for engine in engines if engine.peer is not None]
    if not connected:
        return (
            f"No engine connected to channel '{channel}' in {seconds:g} s. Start the game, and "
            "check that it has the tickbridge plugin (`tickbridge install`)."
        )
    engine = next((engine for engine in connected if not engine.has_rung), connected[0])
    if not engine.tables:
        text = (
            f"{engine} is connected, but has no agents after {seconds:g} s. Add one to its scene."
        )
    else:
        text = (
            f"{engine} is connected, but no agent asked for a decision in {seconds:g} s. "
            "The game may be paused, stopped, or have no agents left."
        )
    return with_output(engine, text)
