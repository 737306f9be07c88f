"""What the launcher needs to know of a script without running it."""

from msgspec import Struct, field

from tickbridge.running.rewriting.script import Script

_CLASS_ANNOTATIONS = ("@tool", "@icon", "@abstract")


class Outline(Struct, omit_defaults=True):
    """Strings are as they stand between their quotes.

    Attributes:
        declaration: All that Godot's list of global classes keeps of it.
        base_files: The scripts that its classes extend by path.
        classes: Those that it extends or makes.
        files: The scripts and scenes that it names, but for those that it changes the scene to.
    """

    class_name: str | None = None
    declaration: str = ""
    base_files: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    mentions_threads: bool = False


def outline(script: Script) -> Outline:
    bases = [script.token(at + 1) for at in script.find("extends")]
    made = [script.text(at - 2) for at in script.find("new") if script.is_member(at)]
    declaring = [*script.find("class_name"), *script.find("extends")]
    declaring += [at for at, token in enumerate(script.tokens) if token.text in _CLASS_ANNOTATIONS]
    statements = sorted({script.statement(at) for at in declaring}, key=min)
    return Outline(
        next((script.text(at + 1) for at in script.find("class_name")), None),
        " ".join(script.text(at) for statement in statements for at in statement),
        [base.text[1:-1] for base in bases if base.kind == "string"],
        sorted({*made, *(base.text for base in bases if base.kind == "name")}),
        _files(script),
        any("Thread" in name or "_thread" in name for name in script.names),
    )


def _files(script: Script) -> list[str]:
    strings = ((at, t.text[1:-1]) for at, t in enumerate(script.tokens) if t.kind == "string")
    return [
        text
        for at, text in strings
        if (text.startswith("uid://") or text.endswith((".gd", ".tscn")))
        and not any(script.text(b - 1).startswith("change_scene_to_") for b in script.brackets(at))
    ]
