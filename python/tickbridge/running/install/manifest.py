"""The list of what an install put into a plugin's folder, which tells the next what is its own."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path, PureWindowsPath

from tickbridge.errors import InputError

# Godot and Unity both pass over a name that starts with a dot.
MANIFEST_FILE = ".installed.json"
# Stored manifests may hold this for a library that was built on the user's machine.
ANY_CONTENT = "*"

_FORMAT = 1


@dataclass
class Manifest:
    """Paths count from the plugin's folder, with forward slashes.

    Attributes:
        files: Each file's fingerprint as it was written.
        libraries: The version of each file that is a library.
    """

    files: dict[str, str] = field(default_factory=dict)
    libraries: dict[str, str | None] = field(default_factory=dict)

    def has_unedited(self, name: str, content: bytes) -> bool:
        return self.files.get(name) in (fingerprint(content), ANY_CONTENT)

    def to_bytes(self) -> bytes:
        text = json.dumps({"format": _FORMAT, **asdict(self)}, indent=1, sort_keys=True)
        return f"{text}\n".encode()


def fingerprint(content: bytes) -> str:
    """It ignores line endings, which git changes between systems."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def read_manifest(path: Path) -> Manifest | None:
    """None if it is absent or damaged, as by a merge. An install then takes less for its own."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > _FORMAT:
            raise InputError(
                f"{path.parent} was installed by a later tickbridge. Upgrade tickbridge, or move "
                "that folder out of the project, then install again. Nothing was changed."
            )
        files = {name: mark for name, mark in stored["files"].items() if _stays_inside(name)}
        return Manifest(files, dict(stored["libraries"]))
    except InputError:
        raise
    except (
        FileNotFoundError,
        NotADirectoryError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
    ):
        return None


def _stays_inside(name: str) -> bool:
    path = PureWindowsPath(name)  # It knows both kinds of slash, and drives.
    return not path.anchor and ".." not in path.parts
