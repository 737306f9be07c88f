"""The rules by which the rewrite of scripts sends a game's ways out to the addon's isolation/."""

from collections.abc import Iterator, Set
from dataclasses import dataclass

from tickbridge.running.rewriting.edits import Edit, surround
from tickbridge.running.rewriting.rules import Replace, Rule, WrapArgument, member_of
from tickbridge.running.rewriting.script import Script

_PROGRAMS, _NETWORK, _FILES, _OPENED_FOLDER = (
    f"res://addons/tickbridge/isolation/{name}.gd"
    for name in ("programs", "network", "files", "opened_folder")
)


@dataclass(frozen=True)
class WrapOpenedFolder:
    """In `DirAccess.open(...).member(...)`, the folder gives way to a stand-in."""

    member: str

    def edits(self, script: Script, _own_names: Set[str]) -> Iterator[Edit]:
        for at in filter(script.is_call, script.uses("DirAccess", "open")):
            end = script.partner[at + 1] + 1
            if (script.text(end), script.text(end + 1)) == (".", self.member):
                around = member_of(_OPENED_FOLDER, "around")
                yield from surround(script, range(at - 2, end), f"{around}(", ")")


@dataclass(frozen=True)
class FillArgument:
    """A call that leaves its next argument to the default gets `value` there.

    It is only rewritten on a variable that is declared as one of `classes`.

    Attributes:
        value: An expression, in which `{}` stands for that variable.
    """

    classes: tuple[str, ...]
    member: str
    given: int
    value: str

    def edits(self, script: Script, _own_names: Set[str]) -> Iterator[Edit]:
        for at in script.calls(self.member):
            is_variable = len(script.receiver(at)) == 1 and script.token(at - 2).kind == "name"
            if not is_variable or script.declared_class(at - 2) not in self.classes:
                continue
            if len(script.arguments(at)) == self.given:
                closing = script.partner[at + 1]
                comma = "" if script.text(closing - 1) in ("(", ",") else ", "
                value = comma + self.value.format(script.text(at - 2))
                yield from surround(script, range(closing, closing + 1), value, "")


_STARTS = (
    *("execute", "execute_with_pipe", "create_process", "create_instance", "open_with_program"),
    *("set_restart_on_exit", "shell_open", "shell_show_in_file_manager", "kill"),
)
_PROGRAM_RULES: tuple[Rule, ...] = (
    *(Replace("OS", name, _PROGRAMS) for name in _STARTS),
    Replace("OS", "call", _PROGRAMS, "call_by_name"),
    Replace("OS", "callv", _PROGRAMS, "call_with_array"),
)

# The stand-in for each of a method's first arguments.
_ADDRESSES = {
    **dict.fromkeys(("request", "request_raw", "connect_to_url"), ("url",)),
    **dict.fromkeys(("connect_to_host", "create_client", "set_dest_address"), ("host", "port")),
    **dict.fromkeys(("create_server", "listen", "bind"), ("hosted_port", "hosted_address")),
    "create_host_bound": ("hosted_address", "hosted_port"),
}
_ONLY_WITH = {"bind": "PacketPeerUDP"}
_EVERY_ADDRESS = f'{member_of(_NETWORK, "hosted_address")}("*", {{}})'
_NETWORK_RULES: tuple[Rule, ...] = (
    *(
        WrapArgument(None, name, index, _NETWORK, function, only_with=_ONLY_WITH.get(name))
        for name, functions in _ADDRESSES.items()
        for index, function in enumerate(functions)
    ),
    FillArgument(("TCPServer", "UDPServer"), "listen", 1, _EVERY_ADDRESS),
    FillArgument(("WebSocketMultiplayerPeer",), "create_server", 1, _EVERY_ADDRESS),
    FillArgument(("PacketPeerUDP",), "bind", 1, _EVERY_ADDRESS),
    *(
        WrapArgument("IP", f"resolve_hostname{ending}", 0, _NETWORK, "looked_up")
        for ending in ("", "_addresses", "_queue_item")
    ),
    WrapArgument(None, "discover", 0, _NETWORK, "search_time", only_with="UPNP"),
    FillArgument(("UPNP",), "discover", 0, f"{member_of(_NETWORK, 'search_time')}(2000, {{}})"),
)

_OPENS = ("open", "open_compressed", "open_encrypted", "open_encrypted_with_pass")
_READS = (
    *("file_exists", "get_file_as_bytes", "get_file_as_string", "get_md5", "get_sha256"),
    *("get_modified_time", "get_size"),
)
_SAVES = (
    *("save_encrypted", "save_encrypted_pass", "save_to_wav", "pck_start"),
    *("save_png", "save_jpg", "save_webp", "save_exr", "save_dds"),
)
_ATTRIBUTES = ("set_unix_permissions", "set_hidden_attribute", "set_read_only_attribute")
_IN_FOLDERS = {
    "make_dir": ("made",),
    "make_dir_recursive": ("made",),
    "remove": ("removed",),
    "rename": ("removed", "written"),
    "copy": ("read", "written"),
    "create_link": ("read", "written"),
}
_FILE_RULES: tuple[Rule, ...] = (
    *(Replace("FileAccess", name, _FILES) for name in _OPENS),
    *(WrapArgument("FileAccess", name, 0, _FILES, "read") for name in _READS),
    *(WrapArgument("FileAccess", name, 0, _FILES, "removed") for name in _ATTRIBUTES),
    WrapArgument(None, "save", 0, _FILES, "written"),
    *(WrapArgument(None, name, 0, _FILES, "exported") for name in _SAVES),
    WrapArgument(None, "write_to_filesystem", 1, _FILES, "exported"),
    WrapArgument(None, "open", 0, _FILES, "packed", only_with="ZIPPacker"),
    *(
        WrapArgument(None, name, 0, _FILES, "read", only_with="ConfigFile")
        for name in ("load", "load_encrypted", "load_encrypted_pass")
    ),
    WrapArgument(None, "load", 0, _FILES, "read", only_with="ResourceSaver"),
    WrapArgument("ResourceLoader", "exists", 0, _FILES, "read"),
    Replace("ResourceSaver", "save", _FILES, "save_resource"),
    Replace("ProjectSettings", "save", _FILES, "save_settings"),
    WrapArgument("ProjectSettings", "save_custom", 0, _FILES, "written"),
    Replace("OS", "move_to_trash", _FILES),
    *map(WrapOpenedFolder, _IN_FOLDERS),
    *(
        WrapArgument(None, name, index, _FILES, function, only_with="DirAccess")
        for name, functions in _IN_FOLDERS.items()
        for index, function in enumerate(functions)
    ),
    *(
        WrapArgument("DirAccess", f"{name}_absolute", index, _FILES, function)
        for name, functions in _IN_FOLDERS.items()
        for index, function in enumerate(functions)
    ),
)

RULES = (*_PROGRAM_RULES, *_NETWORK_RULES, *_FILE_RULES)
