"""Tells the errors that an engine logs because of a stop from a script's own."""

from collections.abc import Iterable

from tickbridge.running.run_spec import Permission

# Parts of an error's message, or of the name of the engine's function or file that logged it.
_SIGNS: dict[Permission, tuple[str, ...]] = {
    "network": (
        *("/net_socket", "/stream_peer_tcp", "/stream_peer_socket", "/packet_peer_udp"),
        *("core/io/ip.", "/http_client", "/http_request"),
        *("modules/enet/", "modules/websocket/", "modules/upnp/", "modules/mbedtls/"),
        *("peer which is not connected", "SocketException", "HttpRequestException"),
    ),
    "programs": ("execute (", "execute_with_pipe (", "create_process (", "_pid_is_running ("),
    "files": ("move_to_trash (", "make_dir_recursive (", "UnauthorizedAccessException"),
}


def signs_of(kind: Permission) -> tuple[str, ...]:
    return _SIGNS[kind]


def follows_from(printed: str, stopped: Iterable[Permission]) -> bool:
    """Whether this error is the engine's report of a failure that such a stop causes."""
    if (
        printed.startswith(("SCRIPT ERROR", "USER ERROR", "Traceback"))
        or "at: push_error " in printed
    ):
        return False
    origin = "\n".join(printed.splitlines()[:2])  # The backtrace has the game's own names.
    return any(sign in origin for kind in stopped for sign in _SIGNS[kind])
