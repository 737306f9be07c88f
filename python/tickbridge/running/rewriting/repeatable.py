"""The rules that make a game follow the seed and the tick, whether it is headless or shown."""

from collections.abc import Iterator, Set
from dataclasses import dataclass

from tickbridge.running.rewriting.edits import Edit, append, replace, surround
from tickbridge.running.rewriting.rules import (
    LAUNCHED,
    Replace,
    Rule,
    WrapArgument,
    WrapResult,
    member_of,
    name_receiver,
    whole_call,
)
from tickbridge.running.rewriting.script import Script

_CHANCE = f"{LAUNCHED}chance.gd"
_CLOCK = f"{LAUNCHED}clock.gd"
_MOUSE = f"{LAUNCHED}mouse.gd"
_GENERATOR = "RandomNumberGenerator"
_CANVAS_ITEM = r"\w+2D|Control|CanvasItem"
_PLAIN_BASES = ("Node", "Node2D", "Node3D", "Control", "RefCounted", "Resource")
# What passes through these is a phase or a seed, and no longer a time.
_FOLDING = frozenset(
    {"sin", "cos", "fmod", "fposmod", "posmod", "wrap", "wrapf", "wrapi", "pingpong"}
    | {"hash", "seed", "set_seed", "rand_from_seed"}
)


@dataclass(frozen=True)
class _Randomize:
    """The global function, and a generator's method."""

    member: str = "randomize"

    def edits(self, script: Script, own_names: Set[str]) -> Iterator[Edit]:
        for at in script.find(self.member):
            if script.is_declaration(at) or script.is_ignored(at):
                continue
            if script.is_member(at):
                yield from self._method(script, at)
            # Godot calls the global function even where the class has a method of that name.
            elif script.is_call(at) or self._is_global_callable(script, at, own_names):
                yield replace(script, at, member_of(_CHANCE, "randomize_global"))

    def _is_global_callable(self, script: Script, at: int, own_names: Set[str]) -> bool:
        may_inherit = script.base_class() not in _PLAIN_BASES or script.is_within("class", at)
        is_own = (self.member in own_names and may_inherit) or script.declaration(at) is not None
        return not is_own and script.text(at + 1) != "=" and not script.is_within("const", at)

    def _method(self, script: Script, at: int) -> Iterator[Edit]:
        reseed = member_of(_CHANCE, "reseed")
        if script.is_call(at):
            # The game's call stays, since only the running game knows whose method it is.
            call = whole_call(script, at)
            if not script.arguments(at) and script.is_statement(call):
                receiver, holding = name_receiver(script, at)
                yield from holding
                yield from surround(script, call, "", f"; {reseed}({receiver})")
        elif len(script.receiver(at)) == 1 and script.declared_class(at - 2) == _GENERATOR:
            randomizer = member_of(_CHANCE, "randomizer")
            yield from surround(script, range(at - 2, at + 1), f"{randomizer}(", ")")


@dataclass(frozen=True)
class _GeneratorSubclass:
    member: str = _GENERATOR

    def edits(self, script: Script, _own_names: Set[str]) -> Iterator[Edit]:
        if script.base_class() == self.member:
            adopt = member_of(_CHANCE, "adopt")
            yield append(script, f"var _tickbridge_seeded: bool = {adopt}(self)")


@dataclass(frozen=True)
class _ClockReading(Replace):
    """Chooses among the clock's three faces, which clock.gd explains."""

    def name_at(self, script: Script, at: int) -> str:
        statement = script.statement(at)
        if script.text(statement.start) == "while":
            return f"TickWaiting.{self.member}"
        words = set(map(script.text, statement))
        functions = {script.text(opening - 1) for opening in script.brackets(at)}
        ends = [script.partner[opening] for opening in script.brackets(at)]
        ends += [script.partner[at + 1]] if script.is_call(at) else []
        seeds = (each for each in script.find("seed") if each in statement)
        is_folded = (
            functions & _FOLDING
            or any(_is_before_remainder(script, end) for end in ends)
            or any(script.text(each + 1) == "=" for each in seeds)
        )
        # A difference needs both of its readings from one clock.
        is_phase = is_folded and words.isdisjoint(("-", "<", ">", "<=", ">=", "func"))
        return f"TickSinceReset.{self.member}" if is_phase else self.member


def _is_before_remainder(script: Script, end: int) -> bool:
    """As in `... % 400`, and in `... / 500 % 2`."""
    while script.text(end + 1) in ("/", "*") and script.token(end + 2).ends_value:
        end += 2
    return script.text(end + 1) == "%"


def _replace_all(owner: str, members: str, stand_in: str) -> list[Rule]:
    return [Replace(owner, member, stand_in, is_optional=True) for member in members.split()]


RULES: tuple[Rule, ...] = (
    _Randomize(),
    _GeneratorSubclass(),
    Replace(_GENERATOR, "new", _CHANCE, "new_generator", is_optional=True),
    *(
        _ClockReading("Time", member, _CLOCK, is_optional=True)
        for member in ("get_ticks_msec", "get_ticks_usec", "get_unix_time_from_system")
    ),
    *_replace_all(
        "Time",
        "get_datetime_dict_from_system get_date_dict_from_system get_time_dict_from_system "
        "get_datetime_string_from_system get_date_string_from_system get_time_string_from_system "
        "get_time_zone_from_system",
        _CLOCK,
    ),
    *_replace_all("Engine", "get_frames_per_second get_frames_drawn", _CLOCK),
    *_replace_all("Performance", "get_monitor", _CLOCK),
    *_replace_all("OS", "delay_msec delay_usec", _CLOCK),
    Replace("Input", "mouse_mode", _MOUSE, "mode", is_optional=True),
    *_replace_all(
        "Input",
        "get_mouse_mode set_mouse_mode warp_mouse get_last_mouse_velocity "
        "get_last_mouse_screen_velocity",
        _MOUSE,
    ),
    Replace("DisplayServer", "warp_mouse", _MOUSE, "warp_mouse_in_pixels", is_optional=True),
    *_replace_all(
        "DisplayServer",
        "mouse_get_mode mouse_set_mode mouse_get_position mouse_get_button_state",
        _MOUSE,
    ),
    WrapArgument(None, "warp_mouse", 0, _MOUSE, "note_warp"),
    WrapResult(_CANVAS_ITEM, "get_global_mouse_position", _MOUSE, "in_canvas"),
    WrapResult(_CANVAS_ITEM, "get_local_mouse_position", _MOUSE, "in_item"),
    WrapResult("Viewport|SubViewport|Window", "get_mouse_position", _MOUSE, "in_viewport"),
)
