"""Every platform that there are libraries for, and how each is compiled."""

import platform
from dataclasses import dataclass

from tickbridge_build import linkers
from tickbridge_build.zig import BuildError

CORE = "tickbridge"
GODOT = "tickbridge_godot"
TRAIN = "tickbridge_train"
_WITH_A_HUB = (CORE, GODOT, TRAIN)


@dataclass(frozen=True)
class Platform:
    """One folder of libraries.

    Attributes:
        targets: Zig's names, with the oldest system that can load the result. Several make one
            universal binary.
        file_name: With {} for the library's name.
        headers: Folders of Zig's C headers, for a system whose own it does not have.
        wheel_tag: None where no hub runs.
    """

    targets: tuple[str, ...]
    file_name: str
    link: linkers.Linker
    flags: tuple[str, ...] = ("-fPIC",)
    cpu: str = "baseline"
    headers: tuple[str, ...] = ()
    libraries: tuple[str, ...] = (CORE, GODOT)
    wheel_tag: str | None = None


# With TB_NO_HUB the core has no sockets and no shared memory, and needs very little of a C library.
_NO_HUB = ("-DTB_NO_HUB", "-nostdlib", "-fno-stack-protector")
_WASM = (*_NO_HUB, "-D__wasi__")
_WASM_HEADERS = ("wasm-wasi-musl", "generic-musl")
# Zig's default has features that browsers of 2023 lack. Godot's templates need these themselves.
_BROWSER = "mvp+simd128+sign_ext+bulk_memory+bulk_memory_opt+mutable_globals+nontrapping_fptoint"

PLATFORMS = {
    "linux-x86_64": Platform(
        ("x86_64-linux-gnu.2.17",),
        "lib{}.so",
        linkers.link_linux,
        libraries=_WITH_A_HUB,
        wheel_tag="manylinux_2_17_x86_64",
    ),
    "linux-arm64": Platform(
        ("aarch64-linux-gnu.2.17",),
        "lib{}.so",
        linkers.link_linux,
        libraries=_WITH_A_HUB,
        wheel_tag="manylinux_2_17_aarch64",
    ),
    "windows-x86_64": Platform(
        ("x86_64-windows-gnu",),
        "{}.dll",
        linkers.link_windows,
        flags=("-DTB_NO_CRT", "-fno-stack-protector"),
        libraries=_WITH_A_HUB,
        wheel_tag="win_amd64",
    ),
    # Of two files with one name, an engine's universal build would keep one or none.
    "macos-universal": Platform(
        ("x86_64-macos.11.0", "aarch64-macos.11.0"),
        "lib{}.dylib",
        linkers.link_macos,
        libraries=_WITH_A_HUB,
        wheel_tag="macosx_11_0_universal2",
    ),
    # Zig's own Android target leaves a helper for atomics undefined. Android reserves x18, and
    # Bionic has no bcmp.
    "android-arm64": Platform(
        ("aarch64-linux-musl",),
        "lib{}.so",
        linkers.link_android,
        flags=(*_NO_HUB, "-fPIC", "-fno-builtin-bcmp"),
        cpu="baseline+reserve_x18",
        headers=("aarch64-linux-musl", "generic-musl"),
    ),
    "ios-arm64": Platform(
        ("aarch64-ios.12.0",),
        "lib{}.a",
        linkers.archive,
        flags=(*_NO_HUB, "-fPIC"),
        headers=("any-darwin-any",),
    ),
    "web-wasm32": Platform(
        ("wasm32-emscripten",),
        "lib{}.wasm",
        linkers.link_side_module,
        flags=(*_WASM, "-fPIC"),
        cpu=_BROWSER,
        headers=_WASM_HEADERS,
        libraries=(GODOT,),
    ),
    "web-wasm32-threads": Platform(
        ("wasm32-emscripten",),
        "lib{}.wasm",
        linkers.link_threaded_side_module,
        flags=(*_WASM, "-fPIC"),
        cpu=f"{_BROWSER}+atomics",
        headers=_WASM_HEADERS,
        libraries=(GODOT,),
    ),
    # For Unity, whose Emscripten is years older, and links this into the player.
    "web-static": Platform(
        ("wasm32-emscripten",),
        "lib{}.a",
        linkers.archive,
        flags=_WASM,
        cpu="mvp",
        headers=_WASM_HEADERS,
        libraries=(CORE,),
    ),
}


def host_platform() -> str:
    if platform.system() == "Darwin":
        return "macos-universal"
    machine = platform.machine().lower()
    machine = {"amd64": "x86_64", "aarch64": "arm64"}.get(machine, machine)
    name = f"{platform.system().lower()}-{machine}"
    hosts = [host for host in PLATFORMS if PLATFORMS[host].wheel_tag]
    if name not in hosts:
        raise BuildError(f"There is no build for {name}, only for {', '.join(hosts)}.")
    return name
