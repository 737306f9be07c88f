"""The kinds of rule. Each sends something that a script names to a stand-in of the addon's.

A stand-in is a script with static members, given by its `res://` path. A rule is a frozen
dataclass, since its `repr` is part of the cache's key. Whatever has `edits` can be one.
"""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from typing import Protocol

from tickbridge.running.rewriting.edits import Edit, replace, surround
from tickbridge.running.rewriting.script import Script

LAUNCHED = "res://addons/tickbridge/launched/"
_HOLDER = f'preload("{LAUNCHED}receiver.gd")'
_VIEWPORT_GETTERS = ("get_viewport", "get_window", "root")


class Rule(Protocol):
    @property
    def member(self) -> str:
        """A script that lacks this name is not shown to the rule."""

    def edits(self, script: Script, own_names: Set[str]) -> Iterator[Edit]:
        """`own_names` are the rules' members that some script of the game declares too."""


def member_of(stand_in: str, name: str) -> str:
    """An expression that needs no declaration, and that Godot resolves as it compiles."""
    return f'preload("{stand_in}").{name}'


@dataclass(frozen=True)
class Replace:
    """`owner.member` becomes the stand-in's member, as a call, a callable or a property.

    Attributes:
        name: The stand-in's name for it, if that is another. It must have the same types.
        is_optional: `# tickbridge: ignore` leaves a line as it is.
    """

    owner: str
    member: str
    stand_in: str
    name: str | None = None
    is_optional: bool = field(default=False, kw_only=True)

    def edits(self, script: Script, _own_names: Set[str]) -> Iterator[Edit]:
        for at in script.uses(self.owner, self.member):
            if not (self.is_optional and script.is_ignored(at)):
                yield replace(script, at - 2, f'preload("{self.stand_in}")')
                yield replace(script, at, self.name_at(script, at))

    def name_at(self, _script: Script, _at: int) -> str:
        return self.name or self.member


@dataclass(frozen=True)
class WrapArgument:
    """One argument of `owner.member(...)` passes through `function(value)`.

    With no `owner` it is every method of that name, the game's own too, and the stand-in gets
    `function(value, receiver)`. The receiver is null where it cannot be evaluated twice.

    Attributes:
        only_with: A name without which a script is left alone, for a method with a common name.
    """

    owner: str | None
    member: str
    argument: int
    stand_in: str
    function: str
    only_with: str | None = field(default=None, kw_only=True)

    def edits(self, script: Script, _own_names: Set[str]) -> Iterator[Edit]:
        if self.only_with and self.only_with not in script.names:
            return
        calls = script.uses(self.owner, self.member) if self.owner else script.calls(self.member)
        for at in filter(script.is_call, calls):
            for span in script.arguments(at)[self.argument : self.argument + 1]:
                # A literal takes its type from the parameter, and a lambda may end in a block.
                if script.text(span.start) in ("[", "{", "func"):
                    continue
                receiver = script.repeat(script.receiver(at)) or "null"
                end = ")" if self.owner else f", {receiver})"
                function = member_of(self.stand_in, self.function)
                yield from surround(script, span, f"{function}(", end, is_argument=True)


@dataclass(frozen=True)
class WrapResult:
    """`receiver.member()` becomes `function(receiver.member(), receiver)`.

    The game still makes its own call, so an error in that keeps its place. `function` decides the
    result's type, so if the game has a method of this name too, a call is only rewritten where
    its receiver is declared as one of Godot's classes that have it.

    Attributes:
        classes: A pattern for the names of those classes.
    """

    classes: str
    member: str
    stand_in: str
    function: str

    def edits(self, script: Script, own_names: Set[str]) -> Iterator[Edit]:
        for at in script.calls(self.member):
            is_godots = self.member not in own_names or self._is_godots(script, at)
            if is_godots and not script.arguments(at) and not script.is_ignored(at):
                receiver, holding = name_receiver(script, at)
                function = member_of(self.stand_in, self.function)
                yield from holding
                yield from surround(
                    script, whole_call(script, at), f"{function}(", f", {receiver})"
                )

    def _is_godots(self, script: Script, at: int) -> bool:
        receiver = script.receiver(at)
        if not receiver or script.text(at - 2) == "self":
            name = None if script.declaration(at) is not None else script.base_class()
        elif script.last_name(at - 2) in _VIEWPORT_GETTERS:
            name = "Viewport"
        elif len(receiver) == 1 and (declared := script.declaration(at - 2)) is not None:
            is_viewport = script.last_name(script.statement(declared)[-1]) in _VIEWPORT_GETTERS
            name = "Viewport" if is_viewport else script.declared_class(at - 2)
        else:
            name = None
        return bool(re.fullmatch(self.classes, name or ""))


def whole_call(script: Script, at: int) -> range:
    return range(script.receiver(at).start, script.partner[at + 1] + 1)


def name_receiver(script: Script, at: int) -> tuple[str, list[Edit]]:
    """An expression for a call's receiver that is valid after the call, and the edits it needs."""
    receiver = script.receiver(at)
    if again := script.repeat(receiver):
        return again, []
    if not receiver or script.text(at - 2) == "super":
        return "null", []
    return f"{_HOLDER}.take()", list(surround(script, receiver, f"{_HOLDER}.hold(", ")"))
