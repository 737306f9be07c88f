"""Holds the extension's own declarations against the header that Godot dumps."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

EXTENSION = Path(__file__).resolve().parents[2] / "engine_plugins" / "godot" / "extension"
OLDEST_GODOT = (4, 3)
STRUCTS = {
    "gd_call_error": "GDExtensionCallError",
    "gd_initialization": "GDExtensionInitialization",
    "gd_binding_callbacks": "GDExtensionInstanceBindingCallbacks",
    "gd_property_info": "GDExtensionPropertyInfo",
    "gd_method_info": "GDExtensionClassMethodInfo",
    "gd_class_info": "GDExtensionClassCreationInfo2",
}
CALLBACKS = {
    "gd_get_proc_address": "GDExtensionInterfaceGetProcAddress",
    "gd_converter": "GDExtensionVariantFromTypeConstructorFunc",
    "gd_constructor": "GDExtensionPtrConstructor",
    "gd_destructor": "GDExtensionPtrDestructor",
    "gd_content_getter": "GDExtensionVariantGetInternalPtrFunc",
    "gd_builtin_method": "GDExtensionPtrBuiltInMethod",
    "gd_ptrcall": "GDExtensionClassMethodPtrCall",
    "gd_varcall": "GDExtensionClassMethodCall",
}
TYPES = (EXTENSION / "godot_types.h").read_text(encoding="utf-8")
FUNCTIONS = (EXTENSION / "godot_functions.h").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def dump(godot, tmp_path_factory):
    folder = tmp_path_factory.mktemp("abi")
    command = [godot, "--headless", "--dump-gdextension-interface", "--dump-extension-api"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=120)
    return folder


@pytest.fixture(scope="module")
def api(dump):
    return json.loads((dump / "extension_api.json").read_text(encoding="utf-8"))


def assert_in_c(dump, preamble, claims):
    lines = ["#include <stddef.h>", '#include "gdextension_interface.h"', *preamble]
    lines += [f'_Static_assert({claim}, "");' for claim in claims]
    (dump / "claims.c").write_text("\n".join(lines), encoding="utf-8")
    command = [sys.executable, "-m", "ziglang", "cc", "-c", f"-I{EXTENSION}", "claims.c"]
    done = subprocess.run(command, cwd=dump, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def function_names(text):
    return re.findall(r"^ +X\([^,]+, (\w+),", text, re.MULTILINE)


def test_structs_and_constants_are_godots(dump, api):
    claims = []
    for ours, theirs in STRUCTS.items():
        claims.append(f"sizeof({ours}) == sizeof({theirs})")
        for line in re.search(rf"struct {ours} {{(.*?)}}", TYPES, re.DOTALL)[1].split(";")[:-1]:
            name = (re.search(r"\(\*(\w+)\)", line) or re.search(r"(\w+)$", line))[1]
            claims.append(f"offsetof({ours}, {name}) == offsetof({theirs}, {name})")
            claims.append(f"sizeof((({ours} *)0)->{name}) == sizeof((({theirs} *)0)->{name})")
    for name in re.findall(r"\bGD_(\w+) = ", TYPES):
        family = "" if name.startswith(("CALL_", "INITIALIZATION_")) else "VARIANT_TYPE_"
        claims.append(f"(int)GD_{name} == (int)GDEXTENSION_{family}{name}")
    builds = {each["build_configuration"]: each["sizes"] for each in api["builtin_class_sizes"]}
    sizes = {each["name"]: each["size"] for each in builds["float_64"]}
    values = {"variant": "Variant", "packed": "PackedFloat32Array", "name": "StringName"}
    for ours, theirs in (values | {"string": "String", "array": "Array"}).items():
        claims.append(f"sizeof(gd_{ours}) == {sizes[theirs]}")
    assert_in_c(dump, ['#include "godot_types.h"'], claims)


def test_function_signatures_are_godots(dump):
    aliases = STRUCTS | {"gd_type": "GDExtensionVariantType"}
    preamble = [f"typedef {theirs} {ours};" for ours, theirs in aliases.items()]
    preamble += re.findall(r"^typedef [^;{]*\(\*gd_\w+\)[^;]*;", TYPES, re.MULTILINE)
    preamble += [
        '#include "godot_functions.h"',
        "#define DECLARE(result, name, parameters) typedef result (*our_##name) parameters;",
        "GD_REQUIRED_FUNCTIONS(DECLARE) GD_OPTIONAL_FUNCTIONS(DECLARE)",
    ]
    header = (dump / "gdextension_interface.h").read_text(encoding="utf-8")
    typedefs = dict(re.findall(r"@name (\w+)\n.*?\(\*(\w+)\)", header, re.DOTALL))
    pairs = CALLBACKS | {f"our_{name}": typedefs[name] for name in function_names(FUNCTIONS)}
    claims = [f"__builtin_types_compatible_p({ours}, {theirs})" for ours, theirs in pairs.items()]
    assert_in_c(dump, preamble, claims)


def test_required_functions_exist_in_the_oldest_godot(dump):
    header = (dump / "gdextension_interface.h").read_text(encoding="utf-8")
    since = dict(re.findall(r"@name (\w+)\s+\* @since (\S+)", header))
    required = function_names(FUNCTIONS.split("#define GD_OPTIONAL_FUNCTIONS")[0])
    assert max(tuple(map(int, since[name].split("."))) for name in required) == OLDEST_GODOT


def test_method_hashes_are_godots(api):
    hashes = {
        (owner["name"], method["name"]): method.get("hash")
        for owner in api["classes"]
        for method in owner.get("methods", [])
    }
    sources = "".join(path.read_text(encoding="utf-8") for path in EXTENSION.glob("*.c"))
    binds = re.findall(r'gd_method_bind\(\s*"(\w+)",\s*"(\w+)",\s*(\d+)u?\)', sources)
    assert binds
    for owner, method, ours in binds:
        assert int(ours) == hashes[owner, method], f"{owner}.{method}"
