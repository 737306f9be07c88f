"""Runs `tickbridge dm-env-rpc` as a user would."""

import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple

from dm_env_rpc.v1 import connection

from processes import started

COMMAND = (sys.executable, "-m", "tickbridge", "dm-env-rpc")


class Server(NamedTuple):
    process: subprocess.Popen
    address: str

    def connect(self):
        return connection.create_secure_channel_and_connect(self.address, timeout=30)


@contextmanager
def serve(game, *flags):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with started(*COMMAND, game, "--port", "0", *flags, **pipes) as process:
        line = process.stdout.readline()
        assert line.startswith("Serving"), process.stderr.read()
        yield Server(process, line.split()[-1])
        process.terminate()
        process.wait(30)
