"""Turns object files into each kind of library. A linker may leave files beside its output."""

import struct
from collections.abc import Callable, Sequence
from pathlib import Path

from tickbridge_build.zig import zig

# Takes Zig's name for the target, the object files and the output's path.
Linker = Callable[[str, Sequence[Path], Path], None]

_UCRT_PARTS = ("convert", "environment", "heap", "math", "private", "runtime", "stdio", "string")
_WINDOWS_IMPORTS = (
    "kernel32",
    "advapi32",
    "ws2_32",
    *(f"api-ms-win-crt-{part}-l1-1-0" for part in (*_UCRT_PARTS, "utility")),
)
# What the C may call on Android. Each is in every version of Bionic, and takes no type that differs
# from musl's. A call to anything else fails the link, rather than the game's start.
_BIONIC = {
    "libc.so": "abort calloc free getenv malloc memchr memcmp memcpy memmove memset qsort realloc "
    "snprintf strchr strcmp strcpy strlen strncmp strrchr strstr strtoul vsnprintf",
    "libm.so": "ceilf cos cosf floorf fmaxf fminf sin sincosf sinf sqrt sqrtf",
}
_FAT_MAGIC = 0xCAFEBABE
_FAT_ALIGNMENT_BITS = 14  # Apple's arm64 pages have 16 KiB.


def link_linux(target: str, objects: Sequence[Path], output: Path) -> None:
    options = ["-lm", "-lrt", "-Wl,-z,defs", f"-Wl,-soname,{output.name}"]
    zig("cc", "-shared", "-O2", "-target", target, *objects, *options, "-o", output)


def link_macos(target: str, objects: Sequence[Path], output: Path) -> None:
    own_name = f"-Wl,-install_name,@rpath/{output.name}"
    zig("cc", "-shared", "-O2", "-target", target, *objects, own_name, "-o", output)


def link_windows(target: str, objects: Sequence[Path], output: Path) -> None:
    # `zig cc` would first spend minutes on MinGW's C runtime. With TB_NO_CRT the core brings
    # its own entry point, and the rest comes from the runtime that Windows ships, but for the
    # stack probe, which is in Zig's compiler-rt.
    options = ["-O", "ReleaseFast", "-fstrip", "-fcompiler-rt", "-fentry=_DllMainCRTStartup"]
    options += [f"-l{name}" for name in _WINDOWS_IMPORTS]
    zig("build-lib", "-dynamic", "-target", target, *objects, *options, f"-femit-bin={output}")


def link_android(target: str, objects: Sequence[Path], output: Path) -> None:
    """Zig has no Bionic, so this links against stubs that have its file names and functions."""
    stubs = [output.with_name(name) for name in _BIONIC]
    for stub in stubs:
        source, compiled = stub.with_suffix(".c"), stub.with_suffix(".o")
        source.write_text("".join(f"void {name}(void) {{}}" for name in _BIONIC[stub.name].split()))
        zig("cc", "-target", target, "-O2", "-w", "-fno-builtin", "-c", source, "-o", compiled)
        zig("ld.lld", "-shared", "-soname", stub.name, compiled, "-o", stub)
    # Android 15 has devices with pages of 16 KiB, and Google Play asks for that alignment.
    options = ["-zdefs", "-zmax-page-size=16384", "-znow", "-zrelro", "--hash-style=gnu"]
    options += ["--gc-sections", "--strip-all", "--as-needed", "-soname", output.name]
    zig("ld.lld", "-shared", *options, *objects, *stubs, "-o", output)


def link_side_module(_target: str, objects: Sequence[Path], output: Path) -> None:
    """What Emscripten's dynamic loader takes. The C library's functions come from the page."""
    _link_wasm(objects, output)


def link_threaded_side_module(_target: str, objects: Sequence[Path], output: Path) -> None:
    _link_wasm(objects, output, "--shared-memory", f"--max-memory={1 << 32}")


def _link_wasm(objects: Sequence[Path], output: Path, *extra: str) -> None:
    options = ["--experimental-pic", "--unresolved-symbols=import-dynamic", "--strip-all"]
    zig("wasm-ld", "-shared", *options, "--compress-relocations", *extra, *objects, "-o", output)


def archive(target: str, objects: Sequence[Path], output: Path) -> None:
    zig("ar", f"--format={'darwin' if 'ios' in target else 'gnu'}", "rcs", output, *objects)


def join_mach_o(slices: Sequence[Path], output: Path) -> None:
    """Writes a universal binary, as Apple's `lipo -create` does."""
    header = struct.pack(">2I", _FAT_MAGIC, len(slices))
    alignment = 1 << _FAT_ALIGNMENT_BITS
    body = b""
    for path in slices:
        content = path.read_bytes()
        cpu = struct.unpack_from("<2I", content, 4)  # its type and subtype
        body += bytes(-len(body) % alignment)
        header += struct.pack(">5I", *cpu, alignment + len(body), len(content), _FAT_ALIGNMENT_BITS)
        body += content
    output.write_bytes(header.ljust(alignment, b"\0") + body)
