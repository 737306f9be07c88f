"""The account that every engine's installer gives of its work."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Installation:
    """What `install` did.

    Attributes:
        plugin_dir: Where the plugin now lies.
        platforms: Those that it has a library of this version for, such as "linux-x86_64".
        changed: The files that were written or removed; none if all was up to date.
        added: Those of `changed` that are new.
        removed: Those of `changed` that are gone.
        backups: For each edited file that was replaced or removed, the copy that was kept.
        notes: What else was changed, in sentences.
        warnings: What the user should see to.
    """

    plugin_dir: Path
    platforms: tuple[str, ...]
    changed: tuple[Path, ...]
    added: tuple[Path, ...] = ()
    removed: tuple[Path, ...] = ()
    backups: Mapping[Path, Path] = field(default_factory=dict, hash=False)
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
