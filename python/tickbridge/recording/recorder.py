"""Watches a hub, and writes down what passes."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import NDArray

from tickbridge.bridge.batch import Decisions
from tickbridge.bridge.columns import answer_columns, decision_columns
from tickbridge.bridge.specs import BehaviorSpec, spec_fields
from tickbridge.bridge.transport import values
from tickbridge.bridge.transport.values import Handle
from tickbridge.errors import BridgeError, InputError
from tickbridge.recording import layout
from tickbridge.recording.layout import BLOCK, RECORD, Kind
from tickbridge.recording.saves import pack_saves
from tickbridge.recording.sink import Sink
from tickbridge.recording.steps import outcome_of
from tickbridge.running.launcher import WatchedHub

if TYPE_CHECKING:
    from tickbridge.bridge.hub import Hub
    from tickbridge.bridge.hub.observer import Answers
    from tickbridge.bridge.hub.settings import Settings
    from tickbridge.bridge.hub.table import Rows

_MOST_REMEMBERED = 512  # plans

Pieces = list[bytes | memoryview]


@contextmanager
def record(
    hub: "Hub",
    path: str | os.PathLike[str],
    *,
    on_failure: Callable[[BridgeError], None] | None = None,
) -> Iterator[None]:
    """Streams all that passes through the hub to a file, for the length of a `with` block.

    A recording that is to be replayed must begin straight after `launch`. It keeps the saves that
    the game was launched with. An earlier recording at that path stays until the first batch has
    been answered, or the first command called.

    Args:
        on_failure: Gets the error if writing fails. The game then plays on, unrecorded.

    Raises:
        BridgeError: The file cannot be written; also from `Hub.send`, if the disk fills up.
    """
    sink = Sink(Path(path).expanduser(), on_failure)
    try:
        with hub.observed_by(_Recorder(hub, sink)):
            sink.flush()
            yield
    finally:
        sink.close()


class _Plan(NamedTuple):
    """An exchange's two records, as pieces that mostly are views of the hub's tables.

    The hub reuses its views while the row counts stay the same, so one call copies a record.
    """

    observed: Pieces
    answered: Pieces


def _views(arrays: list[NDArray[Any]]) -> Pieces:
    return [array.data for array in arrays if array.size]


def _framed(kind: Kind, pieces: Pieces) -> Pieces:
    return [RECORD.pack(kind, sum(memoryview(piece).nbytes for piece in pieces)), *pieces]


class _Recorder:
    """A hub's `Observer`. It reads the tables, where actions lie as the engines get them."""

    def __init__(self, hub: "Hub", sink: Sink) -> None:
        self._hub = hub
        self._sink = sink
        self._behaviors: dict[BehaviorSpec, int] = {}
        self._connections: dict[int, int] = {}  # by engine
        self._plans: dict[tuple[Rows, ...], _Plan] = {}
        self._answered: Pieces = []

    def began(self, settings: "Settings", from_launch: bool) -> None:
        run = self._hub.run if isinstance(self._hub, WatchedHub) else None
        saves = pack_saves(run.saves) if run and run.saves else {}
        self._sink.open()
        self._sink.add_event(
            "start",
            mode=settings.mode,
            seed=settings.seed,
            parameters=settings.parameters,
            from_launch=from_launch,
            launched_with=dict(self._hub.launched_with),
            saves=saves,
            unattended=bool(run and run.unattended),
        )
        for spec in self._hub.behaviors.values():
            self._number(spec)

    def connected(
        self, engine: int, connection: int, seed: int | None, parameters: Mapping[str, float]
    ) -> None:
        self._connections[engine] = connection
        self._sink.add_event("engine", engine=engine, seed=seed, parameters=parameters)

    def received(self, rows: Sequence["Rows"]) -> None:
        key = tuple(rows)
        observed, self._answered = self._plans.get(key) or self._plan(key)
        self._sink.add(observed)

    def sent(self) -> None:
        self._sink.add(self._answered)

    def released(self) -> None:
        self._sink.flush_if_due()

    def decided(self, rows: "Rows", decisions: Decisions) -> None:
        spec = rows.table.spec
        head = BLOCK.pack(self._number(spec), decisions.engine, len(decisions.decider), 0)
        arrays = [getattr(decisions, column.name) for column in decision_columns(spec)]
        self._sink.add(_framed(Kind.DECIDED, [head, *_views(arrays)]))

    def reset(self, answers: "Answers", seed: int | None) -> None:
        self._add_event("reset", answers=answers, seed=seed)

    def set_parameters(self, answers: "Answers", parameters: Mapping[str, float]) -> None:
        self._add_event("parameters", answers=answers, parameters=parameters)

    def called(
        self,
        answers: "Answers",
        command: str,
        arguments: Sequence[Any],
        on: Handle | None,
        engine: int | None,
    ) -> None:
        """Calls that the hub is about to refuse never reach a game, and are left out."""
        if not (on is None or isinstance(on, Handle)):
            return
        handles = [on] if on else []
        try:
            encoded = values.encode(arguments, handles)
        except InputError:
            return
        if engine is None:
            engine = handles[0].engine if handles else min(answers, default=0)
        connection = self._connections.get(engine)
        if all(h.engine == engine and h.connection in (None, connection) for h in handles):
            self._add_event(
                "call",
                answers=answers,
                engine=int(engine),
                command=str(command),
                arguments=encoded,
                on=values.encode(on),
            )

    def returned(self, command: str, result: Any) -> None:
        if outcome := outcome_of(command, result):
            self._sink.add_event("steps", **outcome)

    def stopped(self, answers: "Answers") -> None:
        self._sink.add_event("stop", answers=answers)

    def _add_event(self, kind: str, **fields: Any) -> None:
        self._sink.add_event(kind, **fields)
        self._sink.flush(has_played=kind == "call")  # It may be what makes the game hang.

    def _number(self, spec: BehaviorSpec) -> int:
        if spec not in self._behaviors:
            self._behaviors[spec] = len(self._behaviors)
            columns = layout.table_fields(spec)
            self._sink.add_event("behavior", spec=spec_fields(spec), columns=columns)
        return self._behaviors[spec]

    def _plan(self, every: tuple["Rows", ...]) -> _Plan:
        observed: Pieces = []
        answered: Pieces = []
        for rows in every:
            spec, ended = rows.table.spec, len(rows.batch.ended)
            observed.append(BLOCK.pack(self._number(spec), rows.table.engine, rows.size, ended))
            observed += _views(rows.observed())
            answered += _views([getattr(rows, column.name) for column in answer_columns(spec)])
        if len(self._plans) >= _MOST_REMEMBERED:
            self._plans.clear()
        plan = _Plan(_framed(Kind.OBSERVED, observed), _framed(Kind.ANSWERED, answered))
        self._plans[every] = plan
        return plan
