"""Decides what is counted in a Godot project, and maps it."""

from collections.abc import Sequence

from tickbridge.errors import InputError
from tickbridge.running.coverage.code_map import CodeMap, choose_probing, map_project
from tickbridge.running.launcher.godot_project import Project
from tickbridge.running.rewriting.rules import Rule
from tickbridge.running.rewriting.survey import SourceSurvey


def survey_with_probes(
    project: Project, rules: Sequence[Rule], addons: Sequence[str]
) -> tuple[CodeMap, SourceSurvey]:
    """A game with C# has only its scenes counted, as a share of its GDScript would mislead."""
    folder = project.folder
    if not (folder / "addons/tickbridge/coverage/scene_counter.gd").is_file():
        raise InputError(
            f'The addon in {folder} is too old for coverage. Run: tickbridge install "{folder}"'
        )
    probing = choose_probing(folder, addons)
    own = [file.path for file in project.listing() if probing.covers(file.path)]
    if any(folder.glob("*.csproj")) and any(path.endswith(".cs") for path in own):
        reason = f"{folder} is written in C#, and only GDScript is counted."
        return map_project(folder, project.survey(rules), own, reason)
    return map_project(folder, project.survey(rules, probing), own, None)
