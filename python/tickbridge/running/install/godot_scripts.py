"""Keeps TickAgent's members from clashing with those of a game's agents.

GDScript refuses a script that declares a member which its base has. So where a game's agent already
uses a name that TickAgent gained after the first release, the installed addon gives way.
"""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

_AGENT_SCRIPT = "tick_agent.gd"
_PREFIX = "tickbridge_"
_LATER_PROPERTIES = {"policy", "deterministic", "team", "group", "needs_hub", "place_node"}
_LATER_METHODS = {"add_group_reward", "end_group_episode", "truncate_group_episode", "report_stat"}

_ANNOTATIONS = r"^(?:@\w+(?:\(.*\))?[ \t]+)*"
_CLASS_NAME = re.compile(rf"{_ANNOTATIONS}(?:extends[ \t]+\S+[ \t]+)?class_name[ \t]+(\w+)", re.M)
_EXTENDS = re.compile(
    rf"""{_ANNOTATIONS}(?:class_name[ \t]+\w+[ \t]+)?extends[ \t]+(?:(\w+)|["'](.+?)["'])""", re.M
)
_MEMBER = re.compile(rf"{_ANNOTATIONS}(?:static[ \t]+)?(var|const|signal|func)[ \t]+(\w+)", re.M)


@dataclass(frozen=True)
class _Script:
    class_name: str | None
    base: str | Path | None  # a class's name or a script's path
    properties: frozenset[str]
    methods: frozenset[str]


def fit_addon(
    project: Path, addon: Path, sources: Mapping[str, bytes]
) -> tuple[dict[str, bytes], list[str]]:
    """Returns the addon's files as this game needs them, and a warning for each clash."""
    ours = {
        (addon / name).resolve(): content.decode()
        for name, content in sources.items()
        if name.endswith(".gd")
    }
    texts = {path.resolve(): _read(path) for path in _scripts_under(project)}
    agent_path = (addon / _AGENT_SCRIPT).resolve()
    earlier = _parse(texts.get(agent_path, ""), agent_path, project)
    had = earlier.properties | earlier.methods
    scripts = {path: _parse(text, path, project) for path, text in (texts | ours).items()}
    agents = dict(_descendants(scripts, scripts[agent_path]))

    # Scenes may hold values under either name, so one that the installed addon has never changes.
    can_give_way = (_LATER_PROPERTIES | _LATER_METHODS) - had
    renamed = {name for name in can_give_way if _PREFIX + name in had}
    warnings = []
    for path, script in agents.items():
        if path in ours:
            continue
        for name in sorted((script.properties | script.methods) & can_give_way):
            renamed.add(name)
            warnings.append(
                f"{path} declares `{name}`, so in this game TickAgent's own is `{_PREFIX}{name}`."
            )
        warnings += [
            f"{path} declares `{name}`, which TickAgent has itself, so Godot will refuse the "
            "script. Rename it, or delete the line to use TickAgent's own."
            for name in sorted(script.properties & scripts[agent_path].properties - can_give_way)
        ]

    fitted = dict(sources)
    for name in sources if renamed else ():
        if (path := (addon / name).resolve()) in ours:
            is_agent = path == agent_path or path in agents
            fitted[name] = _rename(ours[path], renamed, is_agent).encode()
    return fitted, warnings


def _rename(text: str, names: Collection[str], is_agent: bool) -> str:
    """The addon reaches these members as `agent.NAME`, by `get(&"NAME")`, or from inside."""
    starts = [r"\bagent\.", r'\bget\(&"', *([r"(?<![\w.])"] if is_agent else [])]
    use = rf"({'|'.join(starts)})({'|'.join(names)})\b"
    # Comments and texts are matched too, so that the words in them are passed over.
    return re.sub(
        rf'{use}"?|#.*|"(?:[^"\\\n]|\\.)*"',
        lambda found: found[0].replace(found[2], _PREFIX + found[2]) if found[2] else found[0],
        text,
    )


def _descendants(scripts: Mapping[Path, _Script], root: _Script) -> Iterator[tuple[Path, _Script]]:
    known: dict[str | Path | None, _Script] = {
        name: script
        for path, script in scripts.items()
        for name in (path, script.class_name)
        if name
    }
    for path, script in scripts.items():
        ancestors: list[_Script] = []
        base = known.get(script.base)
        while base and base not in ancestors:
            ancestors.append(base)
            base = known.get(base.base)
        if root in ancestors:
            yield path, script


def _scripts_under(project: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(project):
        ignored = ".gdignore" in names
        subfolders[:] = [] if ignored else sorted(n for n in subfolders if not n.startswith("."))
        paths = [] if ignored else [Path(folder, n) for n in sorted(names) if n.endswith(".gd")]
        yield from (path for path in paths if os.access(path, os.R_OK))


def _read(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace")


def _parse(text: str, path: Path, project: Path) -> _Script:
    named, extends = _CLASS_NAME.search(text), _EXTENDS.search(text)
    base: str | Path | None = extends[1] if extends else None
    if extends and extends[2]:
        start = project if extends[2].startswith("res://") else path.parent
        base = (start / extends[2].removeprefix("res://")).resolve()
    members = _MEMBER.findall(text)
    return _Script(
        named[1] if named else None,
        base,
        frozenset(name for keyword, name in members if keyword != "func"),
        frozenset(name for keyword, name in members if keyword == "func"),
    )
