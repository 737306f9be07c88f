"""Builds a wheel, the Godot addon's zip and the Unity tarball, each for all platforms."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from build_native import ROOT
from tickbridge.running.install import godot, unity
from write_version import read_version

_LICENCE = ROOT / "LICENSE"
# Unity ignores, with a warning, a package's file that has no .meta beside it.
_LICENCE_META = "fileFormatVersion: 2\nguid: 5d0b6f3c1a7e4c52b8e94f2a6c13d7e0\n"


def build_wheel(out: Path) -> Path:
    """Also builds the libraries, which the other two packages then find in the checkout."""
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(out)]
    environment = {**os.environ, "TICKBRIDGE_PLATFORMS": "all"}
    subprocess.run(command, cwd=ROOT, env=environment, check=True, stdout=subprocess.DEVNULL)
    return _wheel_in(out)


def _wheel_in(out: Path) -> Path:
    return out / f"tickbridge-{read_version()}-py3-none-any.whl"


def build_godot_zip(out: Path, scratch: Path) -> Path:
    """It is unpacked over a project's folder, as Godot's Asset Library does.

    It brings the wheel from `out`, which the editor's panel offers to install.
    """
    (scratch / godot.PROJECT_FILE).write_text("config_version=5\n")
    addon = godot.install(scratch).plugin_dir
    shutil.copy(_LICENCE, addon)
    shutil.copy(_wheel_in(out), addon / "editor/setup")
    name = out / f"tickbridge-godot-{read_version()}"
    return Path(shutil.make_archive(str(name), "zip", scratch, "addons"))


def build_unity_tarball(out: Path, scratch: Path) -> Path:
    """Unity's package manager wants a .tgz whose one folder is named `package`."""
    package = unity.write_package(scratch / "package").plugin_dir
    shutil.copy(_LICENCE, package / "LICENSE.md")
    (package / "LICENSE.md.meta").write_text(_LICENCE_META, newline="\n")
    archive = shutil.make_archive(str(scratch / "unity"), "gztar", scratch, "package")
    return Path(shutil.move(archive, out / f"{unity.PACKAGE_NAME}-{read_version()}.tgz"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="default: dist")
    out = parser.parse_args().out.absolute()
    print(build_wheel(out))
    for build in (build_godot_zip, build_unity_tarball):
        with tempfile.TemporaryDirectory() as scratch:
            print(build(out, Path(scratch)))


if __name__ == "__main__":
    main()
