"""The rules that undo an overlay's one side effect, which launched/folders.gd explains."""

from tickbridge.running.rewriting.rules import LAUNCHED, Rule, WrapArgument, WrapResult

_FOLDERS = f"{LAUNCHED}folders.gd"
# DirAccess's methods, each with how many of its first arguments are paths.
_STATIC = {"open": 1, "get_files_at": 1, "get_directories_at": 1}
_ON_AN_OPEN_FOLDER = {"change_dir": 1, "file_exists": 1, "dir_exists": 1, "make_dir": 1}
_ON_AN_OPEN_FOLDER |= {"make_dir_recursive": 1, "copy": 2, "rename": 2, "remove": 1}
_STATIC |= {
    f"{name}_absolute": paths
    for name, paths in _ON_AN_OPEN_FOLDER.items()
    if name not in ("change_dir", "file_exists")
}

RULES: tuple[Rule, ...] = (
    *(
        WrapArgument("DirAccess", name, index, _FOLDERS, "on_disk")
        for name, paths in _STATIC.items()
        for index in range(paths)
    ),
    *(
        WrapArgument(None, name, index, _FOLDERS, "on_disk_for", only_with="DirAccess")
        for name, paths in _ON_AN_OPEN_FOLDER.items()
        for index in range(paths)
    ),
    WrapResult("DirAccess", "get_current_dir", _FOLDERS, "as_opened"),
)
