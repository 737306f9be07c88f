"""The hub, against an engine that is written from docs/protocol.md with libzmq and msgpack."""

import mmap
import os
import random
import socket
import struct
import sys
import time
from collections import Counter
from pathlib import Path

import msgpack
import numpy as np
import pytest
import zmq

import tickbridge
from threaded import PATIENCE, Probe, play, running
from tickbridge import Actions, EngineLostError, InputError, NoBatchError
from tickbridge.bridge.batch import Decider, GroupTotal
from tickbridge.bridge.hub import Event
from tickbridge.bridge.transport import messages

SENSOR = {"name": "eye", "kind": "vector", "dtype": "float32", "frame": [2], "stack": 1}
SPEC = {"name": "b", "continuous": 1, "branches": [], "sensors": [SENSOR], "action_names": []}
RING, ENGINE_MESSAGES, ANSWER, STAT_COUNT = 64, 72, 128, 376


def channel_file(name):
    return msgpack.unpackb(Path(os.environ["TICKBRIDGE_DIR"], f"{name}.channel").read_bytes())


class PaperEngine:
    def __init__(self, hub):
        self.hub = hub
        self.channel = channel_file(hub._roster.channel.name)
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        self.socket.linger = 0
        self.socket.connect(self.channel["endpoint"])

    def send(self, kind, **fields):
        self.socket.send(msgpack.packb({"type": kind, **fields}))

    def reply(self):
        while True:
            assert self.hub._waiter.until(lambda: self.socket.poll(5), time.monotonic() + PATIENCE)
            if message := msgpack.unpackb(self.socket.recv()):
                return message

    def hello(self, **changes):
        self.send("hello", **{"protocol": 2, "token": self.channel["token"], "pid": 1} | changes)
        return self.reply()

    def map(self):
        assert self.hello()["protocol"] == 2
        self.send("layout", tables=[{"spec": SPEC, "rows": 2, "ended_rows": 1}])
        segment = self.reply()
        self.name, (self.table,) = segment["name"], segment["tables"]
        if sys.platform == "win32":
            self.memory = mmap.mmap(-1, segment["size"], tagname=self.name)
        else:
            assert Path(self.name).stat().st_mode & 0o777 == 0o600
            with Path(self.name).open("r+b") as file:
                self.memory = mmap.mmap(file.fileno(), segment["size"])
        assert self.memory[:8] == b"tickbrdg"
        self.send("mapped")
        struct.pack_into("Q", self.memory, ENGINE_MESSAGES, 2)

    def ring(self, rows, ended=0, number=1):
        struct.pack_into("II", self.memory, self.table["counts"], rows, ended)
        struct.pack_into("Q", self.memory, RING, number)
        self.socket.send(b"\xc0")


@pytest.fixture
def engine():
    with tickbridge.listen("paper", mode="lockstep") as hub:
        engine = PaperEngine(hub)
        yield engine
        engine.socket.close()


def test_an_engine_written_from_the_document_completes_an_exchange(engine):
    engine.map()
    struct.pack_into("4f", engine.memory, engine.table["obs"][0], 1, 2, 3, 4)
    engine.ring(2)
    assert engine.hub.receive(PATIENCE)["b"].obs["eye"].tolist() == [[1, 2], [3, 4]]
    assert sys.platform == "win32" or not Path(engine.name).exists()
    engine.hub.send({"b": Actions([[5], [6]])})
    assert struct.unpack_from("Q", engine.memory, ANSWER) == (1,)
    assert struct.unpack_from("2f", engine.memory, engine.table["continuous"]) == (5, 6)


def test_columns_that_an_engine_leaves_alone_mean_no_team_no_place_and_no_decision(engine):
    engine.map()
    engine.ring(2, 1)
    batch = engine.hub.receive(PATIENCE)["b"]
    for rows in (batch, batch.ended):
        assert not (rows.team.any() or rows.group.any() or rows.group_reward.any())
        assert np.isnan(rows.place).all()
    engine.hub.send({"b": Actions([[5], [6]], game=[False, True])})
    assert struct.unpack_from("2?", engine.memory, engine.table["heuristic"]) == (False, True)
    engine.ring(2, number=2)
    engine.hub.receive(PATIENCE)
    assert engine.hub.decisions[0].decider.tolist() == [Decider.NOBODY]


EVENT = {"kind": "failed", "text": "fell", "source": "", "position": [1, 2.5], "in_callback": False}
REPORTS = [
    {"type": "event", **EVENT, "count": 1, "tick": 3},
    {"type": "samples", "data": struct.pack("<qQd", 7, 0, 0.5)},
    {"type": "groups", "data": struct.pack("<qdiI", 9, 1.5, 2, 1)},
]


def test_reports_written_from_the_document_come_with_the_next_batch(engine):
    events = []
    engine.hub.on_event = events.append
    engine.map()
    for report in [{"type": "stat", "name": "s"}, *REPORTS]:
        engine.socket.send(msgpack.packb(report))
    struct.pack_into("Q", engine.memory, ENGINE_MESSAGES, 6)
    engine.ring(1)
    engine.hub.receive(PATIENCE)
    assert events == [Event("failed", "fell", position=(1, 2.5), tick=3)]
    assert engine.hub.groups == [GroupTotal(0, 2, 9, 1.5, ended=True)]


def test_a_mutated_report_is_taken_or_is_a_violation(engine):
    engine.map()
    roster, rng, outcomes = engine.hub._roster, random.Random(0), Counter()
    engine.hub.on_event = str
    roster.engines[0].stat_names.append("s")
    table = {"spec": SPEC, "model": "m", "labels": [["a", "b"]]}
    for _ in range(20_000):
        data = bytearray(msgpack.packb(rng.choice([*REPORTS, {"type": "table", **table}])))
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.choice([rng.randrange(256), 0x90, 0xC0, 0xFF])
        try:
            message = messages.unpack(bytes(data))
            if message["type"] == "table":
                messages.read_table_spec(message)
            else:
                roster._hear(roster.engines[0], message)
            outcomes["taken"] += 1
        except messages.ProtocolViolation:
            outcomes["refused"] += 1
    assert min(outcomes["taken"], outcomes["refused"]) > 2000


def test_a_ring_waits_for_the_messages_that_were_counted_before_it(engine):
    engine.map()
    struct.pack_into("Q", engine.memory, ENGINE_MESSAGES, 3)
    engine.ring(1)
    with pytest.raises(NoBatchError):
        engine.hub.receive(0.2)
    engine.send("from a later version")
    assert len(engine.hub.receive(PATIENCE)["b"]) == 1


@pytest.mark.parametrize(("version", "cure"), [(1, "install.*export it again"), (3, "Upgrade the")])
def test_another_version_is_told_both_versions_and_the_cure(engine, version, cure):
    told = f"version {version}, and this hub speaks version 2.*{cure}"
    refusal = engine.hello(protocol=version)
    with pytest.raises(InputError, match=told) as error:
        engine.hub.receive(PATIENCE)
    assert refusal == {"type": "refused", "reason": str(error.value)}


@pytest.mark.parametrize(
    ("rows", "ended", "stats"), [(3, 0, 0), (0, 2, 0), (2**32 - 1, 0, 0), (1, 0, 9)]
)
def test_a_wrong_count_is_an_error_and_not_a_wild_read(engine, rows, ended, stats):
    engine.map()
    struct.pack_into("Q", engine.memory, STAT_COUNT, stats)
    engine.ring(rows, ended)
    with pytest.raises(EngineLostError, match=r"broke the protocol.*count"):
        engine.hub.receive(PATIENCE)


@pytest.mark.parametrize(
    "table",
    [
        None,
        {"spec": SPEC, "rows": -1, "ended_rows": 0},
        {
            "spec": SPEC | {"sensors": [SENSOR | {"frame": [2**20, 2**20]}]},
            "rows": 1,
            "ended_rows": 0,
        },
        {"spec": SPEC | {"sensors": [SENSOR | {"dtype": "object"}]}, "rows": 1, "ended_rows": 0},
        {"spec": SPEC | {"sensors": [SENSOR] * 2}, "rows": 1, "ended_rows": 0},
        {"spec": SPEC, "labels": [[1]], "rows": 1, "ended_rows": 0},
        {"spec": SPEC | {"branches": ["two"]}, "rows": 1, "ended_rows": 0},
    ],
)
def test_a_malformed_layout_drops_the_engine(engine, table):
    engine.hello()
    engine.send("layout", tables=[table])
    with pytest.raises(EngineLostError, match="broke the protocol"):
        engine.hub.receive(PATIENCE)


def test_a_layout_that_no_machine_could_hold_is_refused_at_once(engine):
    engine.hello()
    spec = SPEC | {"sensors": [SENSOR | {"frame": [2**26]}]}
    engine.send("layout", tables=[{"spec": spec, "rows": 2**26, "ended_rows": 0}])
    with pytest.raises(InputError, match="of shared memory"):
        engine.hub.receive(PATIENCE)


def test_strangers_and_garbage_do_not_trouble_a_game():
    rng = random.Random(0)
    with running(Probe) as (hub, _):
        stranger = PaperEngine(hub)
        kind, address = stranger.channel["endpoint"].split("://")
        for _ in range(20):
            if kind == "ipc":
                raw = socket.socket(socket.AF_UNIX)
                raw.connect(address)
            else:
                raw = socket.create_connection(("127.0.0.1", int(address.split(":")[1])))
            with raw:
                raw.send(rng.randbytes(200))
            stranger.socket.send_multipart([rng.randbytes(rng.randrange(40))] * rng.randint(1, 3))
        stranger.socket.send(b"\x91" * 5000)
        stranger.send("layout", tables=[])
        assert stranger.hello(token="güess")["type"] == "refused"
        stranger.socket.close()
        assert [rows[0].obs[3] for rows in play(hub, 50)] == list(range(50))
        assert len(hub.engines) == 1
