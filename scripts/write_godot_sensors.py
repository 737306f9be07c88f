"""Writes the addon's 2D and 3D ray and grid sensors, each pair from one template.

A GDScript class has one base, and the inspector and the type checker know only the exports that it
declares or inherits. So a Node2D and a Node3D cannot share theirs in any other way.
"""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

_GODOT = Path(__file__).resolve().parent.parent / "engine_plugins" / "godot"
_SENSORS = _GODOT / "addons" / "tickbridge" / "sensors"
_WORDS = {
    2: {"ahead": "up (-Y)", "ball": "circle", "unit": "px"},
    3: {"ahead": "-Z", "ball": "sphere", "unit": "m"},
}


def render() -> dict[Path, str]:
    """Each script's text, by its path."""
    templates = Environment(
        loader=FileSystemLoader(_GODOT / "sensor_templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    scripts = {}
    for name in templates.list_templates():
        for dimensions, words in _WORDS.items():
            path = _SENSORS / name.replace(".gd.jinja", f"_{dimensions}d.gd")
            scripts[path] = templates.get_template(name).render(
                notice=f"Generated from {name} by scripts/{Path(__file__).name}.",
                dimensions=dimensions,
                is_3d=dimensions == 3,
                **words,
            )
    return scripts


if __name__ == "__main__":
    for path, text in render().items():
        path.write_text(text, "utf-8", newline="\n")
