"""Where a game may write."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class FileLimits:
    """No path here has a link in it.

    Attributes:
        private: The game's private folder.
        diverted: Takes what it writes where it may not, each file under its whole path.
        writable: It may write each path that starts with one of these texts.
        protected: Otherwise, it may not write below these folders.
        elsewhere: Whether it may write in any other place.
        project: The folder that is res://, if there is one.
    """

    private: Path
    diverted: Path
    writable: tuple[str, ...]
    protected: tuple[Path, ...]
    elsewhere: bool
    project: Path | None

    def allows(self, path: Path) -> bool:
        if path.is_relative_to(self.private) or path.as_posix().startswith(self.writable):
            return True
        return self.elsewhere and not any(map(path.is_relative_to, self.protected))

    def stand_in(self, path: Path) -> Path:
        return self.diverted / path.relative_to(path.anchor)

    def name(self, path: Path) -> str:
        """As the game's developer knows it."""
        if self.project and path.is_relative_to(self.project):
            return f"res://{path.relative_to(self.project).as_posix()}"
        return str(path)
