"""Shows that the rewrite leaves other people's Godot projects behaving as they did. Linux only.

    python scripts/rewrite_check [--no-import] WORK_FOLDER FOLDER_OF_PROJECTS...

A project that the rewrite leaves byte for byte needs no run. Each other one is copied, imported,
and played by probe.gd with and without its overlay, in a network namespace with no way out.
--no-import is many times faster, but whatever needs an imported asset then fails to load.
"""

import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tickbridge.running.isolation.rules import RULES
from tickbridge.running.launcher.godot import find_godot
from tickbridge.running.launcher.godot_project import Project, with_common_rules
from tickbridge.running.rewriting.overlay import build_overlay, load_survey
from tickbridge.running.rewriting.survey import SourceSurvey

ADDON = Path(__file__).parents[2] / "engine_plugins/godot/addons/tickbridge"
LIMIT_SECONDS = 60


class Run(NamedTuple):
    states: list[str]
    loads: list[str]
    errors: set[str]  # with their files and lines


def godot(project: Path, *args: str, **variables: str) -> str:
    home = project.with_name(f"{project.name}.home")
    home.mkdir(exist_ok=True)
    # With no PATH it can start no browser.
    environment = {"HOME": str(home), "PATH": "", **variables}
    # With no loopback device, a game that dials its own machine may wait for ever.
    command = ["unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    command += ["env", "-i", *(f"{k}={v}" for k, v in environment.items())]
    command += [str(find_godot()), "--headless", "--path", str(project), *args]
    try:
        done = subprocess.run(command, capture_output=True, timeout=LIMIT_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return ""
    finally:
        shutil.rmtree(home)
    return (done.stdout + done.stderr).decode(errors="replace")


def import_copy(source: Path, copy: Path) -> None:
    """Textures stay uncompressed, since compressing them is most of an import's work."""
    if (imported := copy / ".godot/imported_whole").exists():
        return
    shutil.copytree(source, copy, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for options in copy.rglob("*.import"):
        text = options.read_text()
        if 'importer="texture"' in text:
            options.write_text(re.sub(r"compress/mode=\d", "compress/mode=3", text))
    with (copy / "project.godot").open("a") as settings:
        settings.write("\n[filesystem]\nimport/blender/enabled=false\n")
    godot(copy, "--import")
    imported.touch()


def list_classes(source: Path, copy: Path, survey: SourceSurvey) -> None:
    """Copies the text files, and writes the one result of an import that scripts depend on."""
    for file in Project(source).listing():
        if file.path.endswith((".gd", ".tscn", ".tres", ".godot", ".gdshader", ".json")):
            target = copy / file.path.removeprefix("res://")
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file.location, target)
    classes = []
    for path, report in survey.files.items():
        if (outline := report.outlines.get(path)) and outline.class_name:
            base = re.search(r"extends (\w+)", outline.declaration)
            entry = {"class": outline.class_name, "base": base[1] if base else "RefCounted"}
            entry |= {"path": path, "language": "GDScript", "icon": ""}
            classes.append({**entry, "is_abstract": False, "is_tool": False})
    (copy / ".godot").mkdir(exist_ok=True)
    (copy / ".godot/global_script_class_cache.cfg").write_text(f"list={json.dumps(classes)}\n")
    # Only an import knows which file a uid stands for.
    uids = {uid.read_text().strip(): uid.with_suffix("") for uid in source.rglob("*.gd.uid")}
    for scene in source.rglob("*.tscn"):
        uids |= dict.fromkeys(re.findall(r'\A[^\n]*"(uid://\w+)"', scene.read_text()), scene)
    settings = (copy / "project.godot").read_text("utf-8-sig")
    for uid, named in uids.items():
        settings = settings.replace(f'{uid}"', f'res://{named.relative_to(source)}"')
    (copy / "project.godot").write_text(settings)


def add_probe(copy: Path) -> None:
    ignored = shutil.ignore_patterns("bin", "*.gdextension", "*.uid")
    shutil.copytree(ADDON, copy / "addons/tickbridge", dirs_exist_ok=True, ignore=ignored)
    shutil.copyfile(Path(__file__).with_name("probe.gd"), copy / "addons/tickbridge/probe.gd")
    (copy / "empty.tscn").write_text('[gd_scene format=3]\n[node name="A" type="Node"]\n')
    text = (copy / "project.godot").read_text("utf-8-sig")
    probe = '[autoload]\nRewriteProbe="res://addons/tickbridge/probe.gd"\n'
    if probe not in text:
        (copy / "project.godot").write_text(re.sub(r"(?m)^\[", f"{probe}[", text, count=1))


def play(copy: Path, files: list[str], scene: list[str], **variables: str) -> Run:
    output = godot(copy, *scene, "--fixed-fps", "60", "--", *files, **variables)
    return Run(
        re.findall(r"probe state (.*)", output),
        re.findall(r"probe loads (.*)", output),
        set(re.findall(r"SCRIPT ERROR: .*\n.*", output)),
    )


def check(source: Path, copy: Path, imports: bool) -> str:
    cache = copy.with_name(f"{copy.name}.cache")
    survey = load_survey(Project(source).listing(), with_common_rules(RULES), cache)
    overlay = build_overlay(survey, cache)
    files = {path: report.rewritten for path, report in survey.files.items() if report.rewritten}
    if overlay.untouched:
        return f"FAILED: not read: {overlay.untouched}"
    if not files:
        return "left byte for byte"
    for path, rewritten in files.items():
        lines = (source / path.removeprefix("res://")).read_bytes().split(b"\n")
        pairs = zip(lines, rewritten.split(b"\n"), strict=False)
        if any(old != new and b"preload(" not in new and b")" not in new for old, new in pairs):
            return f"FAILED: lines have moved in {path}"
    if imports:
        import_copy(source, copy)
    else:
        list_classes(source, copy, survey)
    add_probe(copy)
    scene: list[str] = []
    if not (before := play(copy, [*files], scene)).states:  # It has no main scene that runs here.
        scene = ["res://empty.tscn"]
        before = play(copy, [*files], scene)
    if len(before.loads) != len(files):
        return "FAILED: the original does not run to its end"
    after = play(copy, [*files], scene, **overlay.environment)
    if (before.loads, before.errors) != (after.loads, after.errors):
        return f"FAILED: {set(before.loads) ^ set(after.loads)} {before.errors ^ after.errors}"
    unloaded = sum(line.endswith("false") for line in before.loads)
    broken = f": {unloaded} of {len(files)} files load neither way" if unloaded else ""
    if scene:
        return f"only loaded, with the same errors{broken}"
    if before.states == after.states:
        return f"same errors and states{broken}"
    if play(copy, [*files], scene).states == before.states:
        return "FAILED: the original repeats, and its rewrite plays otherwise"
    repeats = play(copy, [*files], scene, **overlay.environment).states == after.states
    return f"same errors; {'only the rewrite repeats' if repeats else 'neither repeats'}{broken}"


def main(work: Path, *collections: Path, imports: bool) -> int:
    outcomes: Counter[str] = Counter()
    for collection in collections:
        for settings in sorted(collection.rglob("project.godot")):
            name = settings.parent.relative_to(collection.parent).as_posix()
            outcome = check(settings.parent, work / name.replace("/", "-"), imports)
            outcomes[outcome.partition(":")[0]] += 1
            print(f"{name}: {outcome}", flush=True)
    for outcome, count in outcomes.most_common():
        print(f"{count:4} {outcome}")
    return int("FAILED" in outcomes)


if __name__ == "__main__":
    paths = (Path(word).resolve() for word in sys.argv[1:] if word != "--no-import")
    sys.exit(main(*paths, imports="--no-import" not in sys.argv))
