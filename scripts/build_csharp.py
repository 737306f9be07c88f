"""Builds a C# program on the Unity package, without Unity, and prints the command that starts it.

Each assembly is compiled as Unity would: C# 9 against .NET Standard 2.1, with the references that
its asmdef names. Warnings are errors. The tools are those of scripts/install-dotnet.
"""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

import build_native
from build_native import ROOT, BuildError
from tickbridge.common.files import write_if_different

PACKAGE = ROOT / "engine_plugins" / "unity"
OUTPUT = ROOT / "build" / "csharp"
COMPILE_FLAGS = ("-nologo", "-noconfig", "-nostdlib", "-langversion:9", "-optimize", "-warn:5")
# Of the symbols that each version of Unity defines, those that the package asks about.
UNITY_SYMBOLS = {"2021": [], "6": ["UNITY_2022_2_OR_NEWER", "UNITY_6000_0_OR_NEWER"]}
DOTNET_SETTINGS = {
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    "DOTNET_EnableDiagnostics": "0",  # A killed process would leave its sockets behind.
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_NOLOGO": "1",
}
RUNTIME_CONFIG = {
    "runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"}}
}


@dataclass(frozen=True)
class Assembly:
    folder: Path
    references: tuple[str, ...] = ()
    unsafe: bool = True


def _package_assemblies() -> dict[str, Assembly]:
    found = {}
    for path in PACKAGE.rglob("*.asmdef"):
        asmdef = json.loads(path.read_bytes())
        engine = [] if asmdef.get("noEngineReferences") else ["UnityEngine"]
        references = (*asmdef["references"], *engine)
        found[asmdef["name"]] = Assembly(path.parent, references, "allowUnsafeCode" in asmdef)
    return found


_IN_A_PLAYER = ("Tickbridge.Core", "Tickbridge.Unity", "UnityEngine")
PROGRAMS = {
    "balance": Assembly(PACKAGE / "Console~", ("Tickbridge.Core",)),
    "benchmark": Assembly(ROOT / "benchmarks/csharp", _IN_A_PLAYER),
    "conformance": Assembly(ROOT / "tests/conformance/csharp", _IN_A_PLAYER),
    "stage": Assembly(
        ROOT / "tests/unity/stage",
        (*_IN_A_PLAYER, "Tickbridge.Editor", "Tickbridge.Samples.Balance"),
    ),
}
ASSEMBLIES = {
    "UnityEngine": Assembly(ROOT / "tests/unity/stand_in"),
    **_package_assemblies(),
    **PROGRAMS,
}


class NoToolsError(BuildError):
    """Mono or the .NET SDK is missing."""


def tool(pattern: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    prefix = Path(os.environ.get("TICKBRIDGE_DOTNET") or cache / "tickbridge-dotnet").absolute()
    found = max(prefix.glob(pattern), default=None)
    if found is None:
        raise NoToolsError(f"{prefix} has no {pattern}. Run scripts/install-dotnet.")
    return found


def build(program: str, runtime: str = "mono", unity: str = "2021") -> Path:
    """Builds what is out of date, and returns an executable that is a GAME."""
    folder = OUTPUT / f"unity-{unity}"
    runner = tool("bin/mono" if runtime == "mono" else "lib/dotnet/dotnet")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        _compile(program, folder, UNITY_SYMBOLS[unity])
        library = build_native.build("tickbridge", build_native.host_platform())
        write_if_different(folder / library.name, library.read_bytes())
        config = json.dumps(RUNTIME_CONFIG).encode()
        write_if_different(folder / f"{program}.runtimeconfig.json", config)

        executable = folder / f"{program}-{runtime}"
        settings = [f"{name}={value}" for name, value in DOTNET_SETTINGS.items()]
        command = shlex.join(["env", *settings, str(runner), str(folder / f"{program}.dll")])
        write_if_different(executable, f'#!/bin/sh\nexec {command} "$@"\n'.encode())
        executable.chmod(0o755)
        if "UnityEngine" in PROGRAMS[program].references:
            # By this folder the launcher knows a Unity player.
            (folder / f"{executable.name}_Data").mkdir(exist_ok=True)
    return executable


def check_style() -> None:
    """Holds all C# against .editorconfig."""
    for folder in (PACKAGE, ROOT / "tests", ROOT / "benchmarks"):
        _dotnet("format", "whitespace", folder, "--folder", "--verify-no-changes")


def _compile(name: str, folder: Path, symbols: list[str]) -> Path:
    assembly, output = ASSEMBLIES[name], folder / f"{name}.dll"
    references = [tool("lib/dotnet/packs/NETStandard.Library.Ref/2.1*/ref/*/netstandard.dll")]
    references += [_compile(other, folder, symbols) for other in assembly.references]
    sources = sorted(assembly.folder.rglob("*.cs"))
    flags = [*COMPILE_FLAGS, "-warnaserror", "-deterministic", f"-out:{output}"]
    flags += [f"-target:{'exe' if name in PROGRAMS else 'library'}"]
    flags += ["-unsafe"] if assembly.unsafe else []
    flags += [f"-define:{symbol}" for symbol in symbols]
    flags += [f"-reference:{path}" for path in references]

    inputs = [repr(flags).encode(), *(path.read_bytes() for path in [*sources, *references])]
    digest = hashlib.sha256(b"\0".join(inputs)).hexdigest()
    stamp = folder / f".{name}.stamp"
    if not (output.exists() and stamp.exists() and stamp.read_text() == digest):
        output.unlink(missing_ok=True)  # A running program may have the old one mapped.
        _dotnet(tool("lib/dotnet/sdk/*/Roslyn/bincore/csc.dll"), *flags, *sources)
        stamp.write_text(digest)
    return output


def _dotnet(*arguments: str | Path) -> None:
    command = [tool("lib/dotnet/dotnet"), *arguments]
    environment = os.environ | DOTNET_SETTINGS
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BuildError(done.stdout + done.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("program", nargs="?", choices=PROGRAMS)
    what.add_argument("--style", action="store_true", help="check the layout of all C# instead")
    parser.add_argument("--runtime", choices=["mono", "dotnet"], default="mono")
    parser.add_argument("--unity", choices=UNITY_SYMBOLS, default="2021", help="whose API to use")
    args = parser.parse_args(argv)
    try:
        if args.style:
            check_style()
        else:
            print(build(args.program, args.runtime, args.unity))
    except BuildError as error:
        print(error, file=sys.stderr)
        return 2 if isinstance(error, NoToolsError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
