"""Writes the version of pyproject.toml into both plugins, whose engines read their own files."""

import re
import tomllib

from build_native import ROOT

_PLACES = {
    "engine_plugins/godot/addons/tickbridge/plugin.cfg": 'version="',
    "engine_plugins/unity/package.json": '  "version": "',
}


def read_version() -> str:
    return str(tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"])


def main() -> None:
    for name, start in _PLACES.items():
        text = (ROOT / name).read_text("utf-8")
        text = re.sub(rf'(?m)^{start}[^"]*', start + read_version(), text)
        (ROOT / name).write_text(text, "utf-8", newline="\n")


if __name__ == "__main__":
    main()
