"""Prints pip constraints that hold each requirement of pyproject.toml at its lower bound."""

import re
import sys
import tomllib
from pathlib import Path

_BOUND = re.compile(r"([\w.-]+)(?:\[.*\])?\s*>=\s*([\w.]+)")


def main() -> None:
    text = (Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8")
    project = tomllib.loads(text)["project"]
    if unbounded := [each for each in project["dependencies"] if not _BOUND.match(each)]:
        sys.exit(f"Give {', '.join(unbounded)} a lower bound in pyproject.toml, as NAME>=VERSION.")
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    bounds = (_BOUND.match(requirement) for group in groups for requirement in group)
    print(*sorted({f"{bound[1]}=={bound[2]}" for bound in bounds if bound}), sep="\n")


if __name__ == "__main__":
    main()
