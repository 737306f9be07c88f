"""The libraries for Android and the web, as they are shipped, outside any engine."""

import gzip
import re
import subprocess
from pathlib import Path

import pytest

from tickbridge.running.install.resources import sample_dir
from tickbridge_build import build, host_platform
from tickbridge_build.zig import zig

pytestmark = pytest.mark.timeout(600)  # The first run compiles.

HERE = Path(__file__).parent
POLICIES = sorted(sample_dir("godot").glob("*/*.tbpolicy"))
ARM64_SYSTEM = Path("/usr/aarch64-linux-gnu")
RUN_WASI = """
const wasi = new (require("wasi").WASI)({ version: "preview1" });
const module = new WebAssembly.Module(require("fs").readFileSync(process.argv[1]));
wasi.start(new WebAssembly.Instance(module, wasi.getImportObject()));
"""
# As Emscripten's loader does, with no-ops for the C library.
LOAD_SIDE_MODULE = """
const module = new WebAssembly.Module(require("fs").readFileSync(process.argv[1]));
const global = (value, mutable) => new WebAssembly.Global({ value: "i32", mutable }, value);
const env = new Proxy({
  memory: new WebAssembly.Memory({ initial: 64, maximum: 32768, shared: true }),
  __indirect_function_table: new WebAssembly.Table({ initial: 4096, element: "anyfunc" }),
  __stack_pointer: global(1 << 21, true),
  __memory_base: global(1024),
  __table_base: global(1),
}, { get: (known, name) => known[name] ?? (() => 0) });
const { exports } = new WebAssembly.Instance(module, { env });
exports.__wasm_apply_data_relocs();
console.log(exports._emscripten_tls_init(), typeof exports.tickbridge_godot_init);
"""


def compile_player(folder, library, *flags):
    include = HERE.parent.parent / "bridge/include"
    zig("cc", "-O2", *flags, f"-I{include}", HERE / "play.c", library, "-o", folder / "play")
    return folder / "play"


def play(*command):
    return [subprocess.check_output(command, input=path.read_bytes()) for path in POLICIES]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """What this machine's library does with each sample's policy."""
    library = build("tickbridge", host_platform())
    folder = tmp_path_factory.mktemp("host")
    outputs = play(compile_player(folder, library, f"-Wl,-rpath,{library.parent}"))
    assert all(output.startswith(b"200 decisions") for output in outputs)
    assert len(set(outputs)) == len(POLICIES) >= 3
    return outputs


def test_androids_library_plays_the_same_bits_under_qemu(expected, program, tmp_path):
    qemu = program("qemu-aarch64")
    if not ARM64_SYSTEM.is_dir():
        pytest.skip("Debian's libc6-arm64-cross is not installed")
    library = build("tickbridge", "android-arm64")
    for name in ("libc.so", "libm.so"):  # glibc, under the names of Bionic's files
        (tmp_path / name).symlink_to(ARM64_SYSTEM / f"lib/{name}.6")
    player = compile_player(tmp_path, library, "-target", "aarch64-linux-gnu.2.17")
    search = f"LD_LIBRARY_PATH={library.parent}:{tmp_path}"
    assert play(qemu, "-L", ARM64_SYSTEM, "-E", search, player) == expected


@pytest.mark.parametrize("name", ["tickbridge", "tickbridge_godot"])
def test_androids_libraries_keep_its_rules(program, name):
    library = build(name, "android-arm64")
    elf = subprocess.check_output([program("llvm-readelf"), "-ldW", library], text=True)
    assert set(re.findall(r"^ +LOAD .* (\w+)$", elf, re.M)) == {"0x4000"}
    assert {"libc.so"} <= set(re.findall(r"NEEDED.*\[(.*)\]", elf)) <= {"libc.so", "libm.so"}
    assert f"soname: [{library.name}]" in elf
    assert "TEXTREL" not in elf
    code = subprocess.check_output([program("llvm-objdump"), "-d", library], text=True)
    assert re.search(r"\b[xw]17\b", code)
    assert not re.search(r"\b[xw]18\b", code)


def test_unitys_web_library_plays_the_same_bits_in_node(expected, program, tmp_path):
    player = compile_player(tmp_path, build("tickbridge", "web-static"), "-target", "wasm32-wasi")
    assert play(program("node"), "--no-warnings", "-e", RUN_WASI, player) == expected


def test_the_threaded_web_library_loads_into_shared_memory(program):
    library = build("tickbridge_godot", "web-wasm32-threads")
    output = subprocess.check_output([program("node"), "-e", LOAD_SIDE_MODULE, library], text=True)
    assert output == "0 function\n"


@pytest.mark.parametrize("platform", ["web-wasm32", "web-wasm32-threads"])
def test_the_web_library_is_a_small_download(platform):
    assert len(gzip.compress(build("tickbridge_godot", platform).read_bytes())) < 80_000
