"""Policies written in Python: a function, an object with `act`, or a class of such objects."""

import importlib
import importlib.util
import inspect
import re
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from tickbridge.bridge.batch import Actions, Batch
from tickbridge.bridge.specs import BehaviorSpec
from tickbridge.errors import BridgeError, InputError
from tickbridge.policy.base import no_actions

_FILE = re.compile(r"(?P<file>.+\.py)(?::(?P<name>\w+))?", re.DOTALL)
# Two letters at least, so that a Windows drive is not taken for a module.
_MODULE = re.compile(r"(?P<module>[^\W\d][\w.]+):(?P<name>\w+)")


class ScriptedPolicy:
    """Calls the user's code, and turns what it returns or raises into our terms."""

    def __init__(self, source: Any, spec: BehaviorSpec) -> None:
        self._spec = spec
        if inspect.isclass(source):
            make: Callable[..., object] = source
            try:
                source = make(spec) if inspect.signature(make).parameters else make()
            except Exception as error:
                raise _failure(f"The policy class {source.__name__}", error) from error
        # An object may keep state, and so needs to hear of episodes that only ended.
        self._takes_empty_batches = hasattr(source, "act")
        self._decide = getattr(source, "act", source)
        check_callable(self._decide)

    def act(self, batch: Batch) -> Actions:
        if not (len(batch.agent_id) or self._takes_empty_batches):
            return no_actions(self._spec)
        try:
            answer = self._decide(batch)
        except BridgeError:
            raise
        except Exception as error:
            raise _failure(f"The policy for '{self._spec.name}'", error) from error
        if isinstance(answer, Actions):
            return answer
        return self._as_actions(answer) if len(batch.agent_id) else no_actions(self._spec)

    def _as_actions(self, answer: Any) -> Actions:
        spec = self._spec
        is_array = isinstance(answer, list | np.ndarray) or hasattr(answer, "__array__")
        if is_array and not spec.discrete_branches:
            return Actions(continuous=answer)
        if is_array and not spec.continuous_actions:
            return Actions(discrete=answer)
        raise InputError(
            f"The policy for '{spec.name}' returned {type(answer).__name__}. Return "
            "tickbridge.Actions(continuous=..., discrete=...), or an array with a row for each "
            "agent if the behavior has only one kind of action."
        )


def check_callable(source: object) -> None:
    """Refuses what cannot be a policy."""
    if not (callable(source) or hasattr(source, "act")):
        raise InputError(
            f"A value of type {type(source).__name__} is not a policy. Give a model's path, "
            "'random', 'heuristic', 'game', a function of a batch, or an object with act(batch)."
        )


def import_policy(reference: str) -> object | None:
    """Returns what `FILE.py[:NAME]` or `MODULE:NAME` names, or None for any other text."""
    match = _FILE.fullmatch(reference) or _MODULE.fullmatch(reference)
    if match is None:
        return None
    try:
        if match.re is _FILE:
            module = _run_file(Path(match["file"]))
        else:
            module = importlib.import_module(match["module"])
    except BridgeError:
        raise
    except Exception as error:
        raise _failure(f"Importing {reference}", error) from error
    name = match["name"] or "policy"
    if getattr(module, name, None) is None:
        raise InputError(
            f"{match[1]} defines no '{name}'. Name its function, object or class as "
            f"{match[1]}:NAME."
        )
    found: object = getattr(module, name)
    return found


def _run_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"_tickbridge_policy_{path.stem}", path)
    if spec is None or spec.loader is None or not path.is_file():
        raise InputError(f"There is no Python file at {path}. Check the path.")
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module  # Dataclasses and pickle look a module up by name.
    folder = str(path.resolve().parent)
    if folder not in sys.path:
        sys.path.append(folder)  # Like a script, the file may import its neighbours.
    spec.loader.exec_module(module)
    return module


def _failure(what: str, error: Exception) -> InputError:
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename not in (__file__, importlib.__file__)
        and not frame.filename.startswith("<frozen")
    ]
    place = f" ({frames[0].filename}, line {frames[0].lineno})" if frames else ""
    return InputError(f"{what} raised {type(error).__name__}: {error}{place}")
