"""Ray nodes on one Linux machine, each in namespaces of its own, with no route out.

One virtual cable joins two nodes. Each has its own processes, shared memory and Ray folder, so
they share nothing that two machines would not. The cluster's tests use them too.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

ADDRESSES = ("10.77.0.1", "10.77.0.2")
HEAD = f"{ADDRESSES[0]}:6379"
_CABLE = "cable"
_UNSHARE = ("unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc")
# The head's API server asks the clouds' metadata addresses where it runs, even when both the
# dashboard and usage statistics are off. So does the detection of a TPU's type.
_RAY_WITHOUT_PROBES = """
from ray._private import node
from ray.scripts.scripts import main
node.Node.start_api_server = lambda *_, **__: None
main()
"""
_RAY_FLAGS = (
    *("--num-cpus=1", "--num-gpus=0", '--resources={"TPU": 0}', "--disable-usage-stats"),
    f"--object-store-memory={100 * 2**20}",
)


def is_possible() -> bool:
    if sys.platform != "linux" or not all(map(shutil.which, ("unshare", "nsenter", "ip"))):
        return False
    trial = [*_UNSHARE, "--map-root-user", "ip", "link", "add", "type", "veth"]
    return subprocess.run(trial, capture_output=True, check=False).returncode == 0


class Machine:
    """Everything in it ends with its first process, and that ends with this one."""

    def __init__(self, environment: Mapping[str, str], beside: "Machine | None") -> None:
        self._environment, self._pinned = dict(environment), list[str]()
        # The shell reaps orphans, and its `read` returns when the pipe closes.
        first = ["sh", "-c", "echo; read line"]
        command = [*beside.entering("--user"), *_UNSHARE] if beside else [*_UNSHARE, "-r"]
        self._first = subprocess.Popen(
            [*command, *first], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self._first.stdout is not None
        self._first.stdout.readline()
        self.pid = self._first.pid

    def entering(self, *namespaces: str) -> list[str]:
        return ["nsenter", f"--target={self.pid}", "--preserve-credentials", *namespaces]

    def start(
        self, *command: object, cwd: Path = Path(), **options: Any
    ) -> "subprocess.Popen[str]":
        processes = f"--pid=/proc/{self.pid}/ns/pid_for_children"
        inside = self.entering("--user", "--net", "--uts", "--mount", processes)
        # A shell's background job ignores Ctrl-C, and would hand that down.
        settled = ["env", "--default-signal=INT", f"--chdir={cwd.absolute()}"]
        words = [*inside, *self._pinned, *settled, *map(str, command)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | options
        return subprocess.Popen(words, env=self._environment, text=True, **options)

    def run(self, *command: object, cwd: Path = Path()) -> str:
        with self.start(*command, cwd=cwd) as process:
            output = process.communicate()[0]
        if process.returncode:
            raise RuntimeError(f"{command} ended with {process.returncode}:\n{output}")
        return output

    def pin(self, core: int) -> None:
        """Keeps what is started from now on to one core."""
        self._pinned = ["taskset", "--cpu-list", str(core)]

    def hide(self, folder: Path) -> None:
        self.run("mount", "-t", "tmpfs", "tmpfs", folder)

    def cable_bytes(self) -> int:
        """Both ways together, with the headers of TCP and IP."""
        (link,) = json.loads(self.run("ip", "-json", "-stats", "link", "show", _CABLE))
        return int(link["stats64"]["rx"]["bytes"] + link["stats64"]["tx"]["bytes"])

    def require_no_way_out(self) -> None:
        """Its only routes lead to itself and to the cable's other end."""
        for family in ("-4", "-6"):
            for route in json.loads(
                self.run("ip", family, "-json", "route", "show", "table", "all")
            ):
                if (
                    route["dst"] == "default"
                    or "gateway" in route
                    or route["dev"] not in ("lo", _CABLE)
                ):
                    raise RuntimeError(f"A node has a route out, so Ray is not started: {route}")

    def kill(self) -> None:
        """As a power cut would."""
        if self._first.returncode is None:
            self._first.kill()
            self._first.communicate()


@contextmanager
def closed_cluster(
    hidden: Sequence[Path] = (),
    second_environment: Mapping[str, str] | None = None,
    pinned: bool = False,
) -> Iterator[tuple[Machine, Machine]]:
    """Two nodes of one CPU each. Run commands on the first, with `--cluster HEAD`.

    Args:
        hidden: Folders that are empty on the second.
        pinned: Each has a core to itself.
    """
    environment = os.environ | {
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_worker_niceness": "0",  # At their usual 15, the workers starve on a busy machine.
    }
    with ExitStack() as stack:
        # Not in pytest's own folder, whose long name may not fit in a Unix socket's address.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ray-")))
        head = Machine(environment, None)
        stack.callback(head.kill)
        second = Machine(environment | dict(second_environment or {}), head)
        stack.callback(second.kill)
        cable = ["ip", "link", "add", _CABLE, "type", "veth", "peer", "name", _CABLE]
        joining = [*head.entering("--user", "--net"), *cable, "netns", str(second.pid)]
        subprocess.run(joining, check=True)
        for index, machine in enumerate((head, second)):
            if pinned:
                machine.pin(sorted(os.sched_getaffinity(0))[index])
            machine.run("hostname", f"node-{index + 1}")
            machine.run("ip", "address", "add", f"{ADDRESSES[index]}/30", "dev", _CABLE)
            # The cable goes when either end dies, and the other must keep its own address.
            machine.run("ip", "address", "add", f"{ADDRESSES[index]}/32", "dev", "lo")
            for link in ("lo", _CABLE):
                machine.run("ip", "link", "set", link, "up")
            for private in (folder, Path("/dev/shm"), *(hidden if index else ())):
                machine.hide(private)
        roles = (
            ["--head", "--include-dashboard=false", f"--temp-dir={folder}"],
            [f"--address={HEAD}"],
        )
        for machine, address, role in zip((head, second), ADDRESSES, roles, strict=True):
            machine.require_no_way_out()
            start = ["start", *role, f"--node-ip-address={address}", *_RAY_FLAGS]
            # Ray's processes outlive the command, and would hold a pipe open.
            with tempfile.TemporaryFile("w+") as log:
                command = [sys.executable, "-c", _RAY_WITHOUT_PROBES, *start]
                if machine.start(*command, cwd=Path("/"), stdout=log).wait():
                    log.seek(0)
                    raise RuntimeError(f"Ray did not start:\n{log.read()}")
        yield head, second
