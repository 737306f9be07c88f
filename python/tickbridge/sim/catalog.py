"""What `sim:NAME` can name."""

from dataclasses import dataclass
from pathlib import Path

from tickbridge.errors import InputError

_BUILT_IN = Path(__file__).parent / "worlds"


@dataclass(frozen=True)
class WorldSource:
    """A file that defines `build(world, **options)`, and those options as text."""

    path: Path
    options: dict[str, str]


def find_world(name: str) -> WorldSource:
    """Reads `NAME` or `FILE.py`, either followed by `?option=value&option=value`."""
    name, _, query = name.partition("?")
    pairs = (option.partition("=") for option in query.split("&") if option)
    options = {key: value for key, _, value in pairs}
    if name.endswith(".py"):
        if not Path(name).is_file():
            raise InputError(f"The simulated world {name} does not exist. Check the path.")
        return WorldSource(Path(name), options)
    known = sorted(path.stem for path in _BUILT_IN.glob("[!_]*.py"))
    if name not in known:
        raise InputError(
            f"There is no built-in game sim:{name}. Use sim:FILE.py, or one of: "
            + ", ".join(f"sim:{world}" for world in known)
        )
    return WorldSource(_BUILT_IN / f"{name}.py", options)
