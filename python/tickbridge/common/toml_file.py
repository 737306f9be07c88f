"""Reads the TOML files that people write by hand."""

import tomllib
from pathlib import Path
from typing import Any

from tickbridge.errors import InputError

_LARGEST_FILE = 1 << 20  # bytes


def read_toml(path: Path, what: str) -> dict[str, Any]:
    """`what` names the kind of file for an error, as in "scenario"."""
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
        if len(data) > _LARGEST_FILE:
            raise InputError(f"{path} is larger than 1 MB, which no {what} is. Check the path.")
        return tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        hint = " Write paths with /." if b"\\" in data else ""
        raise InputError(f"{path} is not valid TOML: {error}.{hint}") from error
