"""Finds what a script does that no rewrite can make the same in every run and every view.

The game gives these warnings, once it uses the script, so editor plugins and unused code get none.
"""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct, field

from tickbridge.running.rewriting.script import Script

_Finder = Callable[[Script], Iterator[int]]

_CALLBACK = re.compile(r"_begin_episode|_observe|_mask_actions|_act|_heuristic|_sensor_\w+")
_DRAWS = re.compile(r"rand[if]\w*|shuffle|pick_random")
_AWAITS = (
    "returns from the callback at once, and the agent goes on before the rest of it has run. Do "
    "all of the callback's work before it returns."
)


class Notes(Struct, omit_defaults=True):
    """What launched/audit.gd is told of a script.

    Attributes:
        warnings: For any node that has the script.
        callback_warnings: For an agent or a sensor. Any script may have methods of their names.
        draws_when_made: The first line that draws a random number in a variable or in `_init`.
        draws_after_making: By each line that adds a node, the line that has drawn a random
            number since its function made a node.
    """

    warnings: list[str] = field(default_factory=list)
    callback_warnings: list[str] = field(default_factory=list)
    draws_when_made: int = 0
    draws_after_making: dict[str, int] = field(default_factory=dict)


def _named(names: str, owners: str | None = None) -> _Finder:
    """`owners` are the names that may stand before its dot, with or without `()`."""

    def find(script: Script) -> Iterator[int]:
        for name in names.split():
            for at in script.find(name):
                owner = script.last_name(at - 2)
                is_owned = owners is None or (script.is_member(at) and owner in owners.split())
                if is_owned and script.declaration(at) is None:
                    yield at

    return find


def _threaded_bakes(script: Script) -> Iterator[int]:
    for name in ("bake_navigation_mesh", "bake_navigation_polygon"):
        yield from (at for at in script.calls(name) if script.text(at + 2) != "false")


def _clock_as_value(script: Script) -> Iterator[int]:
    for at in script.find("Time"):
        is_indirect = script.text(at + 1) in (",", ")") or script.text(at + 2) in ("call", "callv")
        is_kept = script.text(at - 1) in ("=", ":=") and script.text(at + 1) != "."
        if (is_indirect or is_kept) and not script.is_member(at) and script.declaration(at) is None:
            yield at


_HAZARDS: dict[str, tuple[_Finder, ...]] = {
    "is used through a variable or by a method's name, so it stays the real clock. Call its "
    "methods directly.": (_clock_as_value,),
    "depends on drawing, and a headless game draws nothing. Use the tree's `process_frame`.": (
        _named("frame_pre_draw frame_post_draw"),
    ),
    "follows the window's focus, which a headless game never gains or loses. Ignore focus while "
    "TickBridge.is_hub_connected().": (
        _named("NOTIFICATION_APPLICATION_FOCUS_IN NOTIFICATION_APPLICATION_FOCUS_OUT"),
        _named("NOTIFICATION_WM_WINDOW_FOCUS_IN NOTIFICATION_WM_WINDOW_FOCUS_OUT"),
        _named("window_is_focused"),
        _named("focus_entered focus_exited has_focus", "get_window root"),
    ),
    "is 0 by 0 in a headless game. Use get_window().size or get_viewport_rect().": (
        _named("window_get_size screen_get_size screen_get_usable_rect", "DisplayServer"),
    ),
    "is always false in a headless game if it is called on a variable that is typed as a "
    "notifier. Keep the state from `screen_entered` and `screen_exited`.": (
        _named("is_on_screen"),
    ),
    "reads from the renderer, and a headless game has none. Keep the transforms in an array too.": (
        _named("get_instance_transform get_instance_transform_2d"),
    ),
    "follows the real clock, and not the game's ticks. Add up `delta` from when the stream "
    "starts.": (_named("get_playback_position stream_position"),),
    "gives other bytes in each run, whatever the seed. Use randi() for what the game's logic "
    "needs.": (_named("generate_random_bytes"),),
    "finishes on another tick in each run. Wait for the result in the tick that asks for it.": (
        _named("new", "Thread"),
        _named("add_task add_group_task", "WorkerThreadPool"),
        _named("load_threaded_get_status"),
    ),
    "bakes on a thread, and finishes on another tick in each run. Bake without one.": (
        _threaded_bakes,
        _named("bake_from_source_geometry_data_async"),
    ),
}


def audit(path: str, script: Script) -> Notes:
    """Each kind of hazard is named once, at its first line that is not ignored."""

    def warn(advice: str, *finders: _Finder) -> list[str]:
        places = sorted(at for find in finders for at in find(script) if not script.is_ignored(at))
        return [f"`{_quote(script, at)}` at {path}:{script.line(at)} {advice}" for at in places[:1]]

    draws = sorted(_draws(script))
    early = (at for at in draws if _function_of(script, at) in (None, "_init"))
    return Notes(
        [warning for advice, finders in _HAZARDS.items() for warning in warn(advice, *finders)],
        warn(_AWAITS, _awaits_in_callbacks),
        next(map(script.line, early), 0),
        _draws_after_making(script, draws),
    )


def _quote(script: Script, at: int) -> str:
    has_class = script.is_member(at) and script.text(at - 2)[:1].isupper()
    return f"{script.text(at - 2)}.{script.text(at)}" if has_class else script.text(at)


def _function_of(script: Script, at: int) -> str | None:
    for heading in script.headings(at):
        word = script.opening_word(heading)
        word += script.text(word) == "static"
        if script.text(word) == "func":
            return script.text(word + 1)
    is_later = any(
        script.text(heading) in ("@onready", "get", "set") for heading in script.headings(at)
    )
    return "_ready" if is_later else None


def _awaits_in_callbacks(script: Script) -> Iterator[int]:
    return (
        at for at in script.find("await") if _CALLBACK.fullmatch(_function_of(script, at) or "")
    )


def _draws(script: Script) -> Iterator[int]:
    """Calls that take from the global generator."""
    for name in filter(_DRAWS.fullmatch, script.names):
        for at in script.calls(name):
            if script.is_member(at) != name.startswith("rand") and not script.is_ignored(at):
                yield at


def _draws_after_making(script: Script, draws: list[int]) -> dict[str, int]:
    particles = _named("new", "GPUParticles2D GPUParticles3D")
    makes = [*script.calls("instantiate"), *particles(script)]
    found = {}
    for adds in (at for name in ("add_child", "add_sibling") for at in script.calls(name)):
        made = max((at for at in makes if at < adds), default=adds)
        drawn = next((at for at in draws if made < at < adds), None)
        if drawn and _function_of(script, made) == _function_of(script, adds):
            found[str(script.line(adds))] = script.line(drawn)
    return found
