"""The hub's engines: admitting them, reading their messages, and letting them go."""

import logging
import secrets
from collections import Counter, deque
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from tickbridge.bridge.hub.engine import Engine
from tickbridge.bridge.hub.health import with_output
from tickbridge.bridge.hub.info import Stat, add_stats
from tickbridge.bridge.hub.journal import Journal
from tickbridge.bridge.hub.settings import Settings, seed_field
from tickbridge.bridge.hub.table import Table
from tickbridge.bridge.specs import BehaviorSpec, spec_fields
from tickbridge.bridge.transport import affinity, doorbell, messages
from tickbridge.bridge.transport.channel import Channel
from tickbridge.bridge.transport.janitor import Janitor
from tickbridge.bridge.transport.messages import Message, ProtocolViolation, bounded, field
from tickbridge.bridge.transport.router import Router
from tickbridge.bridge.transport.segment import Segment, TableRequest
from tickbridge.bridge.transport.shared_memory import segment_folder
from tickbridge.errors import BridgeError, EngineLostError, InputError

log = logging.getLogger("tickbridge")

_MOST_ROWS = 1 << 26
_LONGEST_HELLO = 4096  # bytes; nothing longer is parsed for a stranger
_GENERATION_BITS = 30  # of an id's 39, that one connection counts in


class NeedsDisplayError(InputError):
    """A headless engine has a sensor that must draw."""


class Roster:
    """Owns the channel and the socket.

    Attributes:
        engines: By index.
        errors: What `Hub.receive` is yet to raise, oldest first.
        outputs: By index, the last output of launched engines that were lost.
        parameters_read: The names that the games have asked for: all that are set, and the first
            of the others.
    """

    def __init__(self, channel: str | None, settings: Settings) -> None:
        self.settings = settings
        self.engines: dict[int, Engine] = {}
        self.behaviors: dict[str, BehaviorSpec] = {}
        self.errors: deque[BridgeError] = deque()
        self.outputs: dict[int, str] = {}
        self.stats_of_lost: dict[str, Stat] = {}
        self.answers_of_lost: dict[int, int] = {}
        self.parameters_read: set[str] = set()
        self.journal = Journal(settings)
        self.bells = doorbell.Bells(count=settings.max_engines, may_move=affinity.may_move())
        self.launches = channel is None
        self._by_peer: dict[bytes, Engine] = {}
        self._connections: Counter[int] = Counter()
        self._segments_made = 0
        with ExitStack() as stack:
            self.channel = Channel(channel)
            stack.callback(self.channel.close)
            files = self.channel.folder / self.channel.hub_id
            self._segment_prefix = segment_folder(self.channel.folder) / self.channel.hub_id
            stack.callback(Janitor(files, self._segment_prefix).close)
            self.router = Router(files.with_suffix(".socket"))
            stack.callback(self.router.close)
            self.channel.publish(self.router.endpoint)
            self.close = stack.pop_all().close

    def add(self, index: int) -> Engine:
        engine = self.engines[index] = Engine(index, self._connections[index])
        self._connections[index] += 1
        self.bells.messages_read[index] = 0
        return engine

    def remove(self, engine: Engine, error: BridgeError | None) -> None:
        """Forgets the engine, and stops it if it was launched."""
        del self.engines[engine.index]
        self.bells.headers[engine.index] = None
        add_stats(self.stats_of_lost, engine.stats())
        self.answers_of_lost[engine.index] = engine.answers
        self.journal.part_with(engine)
        if engine.peer is not None:
            del self._by_peer[engine.peer]
            self.router.send(engine.peer, messages.pack("goodbye"))
        if engine.segment:
            engine.segment.remove_name()
        if engine.process:
            engine.process.stop()
            self.outputs[engine.index] = engine.process.output()
        engine.loss = error
        if error:
            self.errors.append(error)

    def remove_violator(self, engine: Engine, violation: ProtocolViolation) -> None:
        text = f"{engine} broke the protocol, and was dropped: {violation}."
        self.remove(engine, EngineLostError(with_output(engine, text), engine.index))

    def send(self, engine: Engine, kind: str, **fields: Any) -> None:
        self.send_packed(engine, messages.pack(kind, **fields))

    def send_packed(self, engine: Engine, data: bytes) -> None:
        assert engine.peer is not None
        self.router.send(engine.peer, data)
        engine.messages_sent += 1
        if engine.segment:
            doorbell.count_messages(engine.segment.address, engine.messages_sent)

    def read_messages(self) -> None:
        for peer, data in self.router.receive():
            if data == messages.WAKE:
                continue
            engine = self._by_peer.get(peer)
            if engine is None:
                self._hear_stranger(peer, data)
                continue
            self.bells.messages_read[engine.index] += 1
            try:
                self._hear(engine, messages.unpack(data))
            except ProtocolViolation as violation:
                self.remove_violator(engine, violation)
            except InputError as error:
                self._refuse(peer, str(error))
                self.remove(engine, error)

    def _refuse(self, peer: bytes, reason: str) -> None:
        self.router.send(peer, messages.pack("refused", reason=reason[:900]))

    def _hear_stranger(self, peer: bytes, data: bytes) -> None:
        try:
            hello = messages.unpack(data[:_LONGEST_HELLO])
            token, version = field(hello, "token", str), field(hello, "protocol", int)
        except ProtocolViolation:
            return
        if not secrets.compare_digest(token.encode(), self.channel.token.encode()):
            self._refuse(peer, "Its token is not the one in the channel file.")
            return
        engine = next((e for e in self.engines.values() if e.ticket == hello.get("launched")), None)
        free = [index for index in range(self.settings.max_engines) if index not in self.engines]
        if version != messages.PROTOCOL_VERSION:
            self._refuse_version(peer, version, engine)
        elif self.launches and engine is not None and engine.peer is None:
            self._welcome(engine, peer, hello)
        elif self.launches:
            self._refuse(peer, "It serves only the engines that it launched.")
        elif free:
            self._welcome(self.add(free[0]), peer, hello)
        else:
            self._refuse(peer, f"It already has its {self.settings.max_engines} engines.")

    def _refuse_version(self, peer: bytes, version: int, launched: Engine | None) -> None:
        cure = (
            "Run `tickbridge install` on the game's project, and if this is an exported game, "
            "export it again."
            if version < messages.PROTOCOL_VERSION
            else "Upgrade the tickbridge Python package."
        )
        error = InputError(
            f"The game speaks protocol version {version}, and this hub speaks version "
            f"{messages.PROTOCOL_VERSION}. {cure}"
        )
        self._refuse(peer, str(error))
        if launched:
            self.remove(launched, error)
        elif self.engines:
            log.error("%s", error)
        else:
            self.errors.append(error)

    def _welcome(self, engine: Engine, peer: bytes, hello: Message) -> None:
        settings = self.settings
        engine.peer, engine.name = peer, str(hello.get("engine", ""))
        engine.pid = hello["pid"] if isinstance(hello.get("pid"), int) else 0
        engine.seed = settings.seed_for(engine.index, engine.restarts)
        self._by_peer[peer] = engine
        welcome = messages.pack(
            "welcome",
            protocol=messages.PROTOCOL_VERSION,
            mode=settings.mode,
            spin=settings.spins,
            profile=settings.profile,
            episode_stats=settings.episode_stats,
            epoch=settings.epoch,
            slot_stride=settings.max_engines,
            slot_offset=engine.index,
            first_generation=engine.connection << _GENERATION_BITS,
            parameters=settings.parameters,
            **seed_field(engine.seed),
        )
        engine.disconnected = not self.router.send(peer, welcome)
        log.info("%s connected.", engine)
        self.introduce(engine)

    def introduce(self, engine: Engine) -> None:
        """Tells the observer, if there is one, of an engine that has been welcomed."""
        if observer := self.journal.observer:
            parameters = self.settings.parameters
            observer.connected(engine.index, engine.connection, engine.seed, parameters)

    def _hear(self, engine: Engine, message: Message) -> None:
        """Types that a later engine may add are passed over."""
        match message["type"]:
            case "layout":
                self._lay_out(engine, field(message, "tables", list))
            case "mapped" if engine.segment:
                engine.segment.remove_name()
            case "stat":
                bounded(len(engine.stat_names) + 1, "the count of stats", 0, messages.MAX_STATS)
                engine.stat_names.append(field(message, "name", str))
            case "reads":
                name = field(message, "name", str)
                has_room = len(self.parameters_read) < messages.MAX_PARAMETERS_READ
                if has_room or name in self.settings.parameters:
                    self.parameters_read.add(name)
            case "warning":
                text = field(message, "text", str)
                log.warning("%s: %s", engine, text, extra={"game_warning": self.launches and text})
            case "error":
                self._hear_error(engine, f"{engine}: {field(message, 'text', str)}")
            case "event":
                self._hear_event(engine, message)
            case "samples":
                self.journal.hear_samples(engine, message)
            case "groups":
                self.journal.hear_groups(engine, message)
            case "needs_display":
                raise NeedsDisplayError(
                    f"{engine} has a sensor that must draw, but it runs headless. Start the game "
                    "with a window, or set TICKBRIDGE_RENDER=1 so that it is launched with one."
                )
            case "result":
                engine.result = message
            case "goodbye":
                engine.said_goodbye = True

    def _hear_event(self, engine: Engine, message: Message) -> None:
        try:
            self.journal.hear_event(engine, message)
        except BridgeError as error:  # from the program's own `on_event`
            self.errors.append(error)

    def _hear_error(self, engine: Engine, text: str) -> None:
        if self.settings.mode == "realtime":
            log.error("%s", text)
        elif engine.failed_at != engine.answers:
            # One cause often strikes every agent, so an exchange's first error stands for all.
            engine.failed_at = engine.answers
            self.errors.append(InputError(text))

    def _lay_out(self, engine: Engine, tables: list[Any]) -> None:
        bounded(len(tables), "the number of behaviors", 0, messages.MAX_BEHAVIORS)
        requests = [
            TableRequest(
                messages.read_table_spec(table),
                bounded(table.get("rows"), "a table's rows", 0, _MOST_ROWS),
                bounded(table.get("ended_rows"), "a table's ended rows", 0, _MOST_ROWS),
            )
            for table in tables
        ]
        if engine.has_rung or len({request.spec.name for request in requests}) < len(requests):
            raise ProtocolViolation("a layout repeats a behavior, or came during an exchange")
        for request in requests:
            self._adopt(engine, request.spec)
        self._segments_made += 1
        prefix = self._segment_prefix
        path = prefix.with_name(f"{prefix.name}-{self._segments_made}")
        segment = Segment(path, requests)
        segment.words[doorbell.RING] = segment.words[doorbell.ANSWER] = engine.exchanges
        if engine.segment:
            engine.segment.remove_name()
            segment.words[doorbell.TOTALS] = engine.segment.words[doorbell.TOTALS]
        self.bells.headers[engine.index] = segment.address
        engine.segment = segment
        engine.tables = [Table(columns, engine.index) for columns in segment.columns]
        self.send(engine, "segment", **segment.description)

    def _adopt(self, engine: Engine, spec: BehaviorSpec) -> None:
        """A spec may change once no other engine has the old one, as after an edit and Play."""
        settings = spec.settings
        for other in self.engines.values():
            for table in other.tables:
                if table.name != spec.name:
                    continue
                settings = (*table.spec.settings, *settings)
                if table.spec != spec:
                    raise InputError(
                        f"Two games disagree on behavior '{spec.name}':\n  {other} has "
                        f"{table.spec}\n  {engine} has {spec}\nGive each a channel of its own."
                    )
        spec = replace(spec, settings=tuple(dict.fromkeys(settings)))
        known = self.behaviors.get(spec.name)
        if known is None or spec_fields(known) != spec_fields(spec):
            self.behaviors[spec.name] = spec
