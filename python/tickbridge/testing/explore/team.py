"""Runs more workers, each in a process of its own, and carries their news to one another.

The workers exchange news in rounds, and each takes only the others' news of the round before. So
they seldom wait, and an exploration still repeats.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import IO, Any, NamedTuple, Self

from tickbridge.errors import BridgeError

_POLL_SECONDS = 0.25


class Letter(NamedTuple):
    """A worker's last has the round `inf`. `content` is its news, or the error that ended it."""

    sender: int
    round: float
    content: Any


class Mailbox:
    """One worker's end of the exchange. With a team of one, it does nothing.

    Attributes:
        is_interrupted: The first worker has been, or has gone.
    """

    def __init__(self, index: int = 0, size: int = 1) -> None:
        self.index, self.size = index, size
        self.is_interrupted = False
        self._letters: dict[int, list[Letter]] = defaultdict(list)
        self._latest = {sender: -1.0 for sender in range(size) if sender != index}
        self._arrival = threading.Condition()

    def send(self, round: float, content: Any) -> None:
        """To every other worker."""

    def interrupt(self) -> None:
        """The first worker's end passes that on to the others."""

    def receive(self, round: float, on_wait: Callable[[], None]) -> list[Any]:
        """The others' news up to that round, once it is all there."""
        while True:
            with self._arrival:
                if self._arrival.wait_for(lambda: self._has_all(round), _POLL_SECONDS):
                    due = [each for sender in self._latest for each in self._take(sender, round)]
                    break
            on_wait()
        for letter in due:
            if isinstance(letter.content, BaseException):
                raise letter.content
        return [letter.content for letter in due]

    def _deliver(self, letter: Letter) -> None:
        with self._arrival:
            if self._latest[letter.sender] != inf:
                self._letters[letter.sender].append(letter)
                self._latest[letter.sender] = letter.round
            self._arrival.notify()

    def _has_all(self, round: float) -> bool:
        return all(latest >= round for latest in self._latest.values())

    def _take(self, sender: int, round: float) -> list[Letter]:
        letters = self._letters[sender]
        has_ended_before = all(each.round < round or each.round == inf for each in letters)
        count = len(letters) if has_ended_before else sum(each.round <= round for each in letters)
        self._letters[sender] = letters[count:]
        return letters[:count]


class Team(Mailbox):
    """The first worker's end. It starts the others, each with the job, and relays their news."""

    def __init__(self, size: int, job: Any) -> None:
        super().__init__(0, size)
        self._helpers: dict[int, subprocess.Popen[bytes]] = {}
        self._writing = threading.Lock()
        command = [sys.executable, "-P", "-m", "tickbridge.testing.explore.helper"]
        for index in range(1, size):
            helper = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self._helpers[index] = helper
            self._write(helper, (index, size, job))
        for index in self._helpers:
            threading.Thread(target=self._relay, args=(index,), daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.interrupt()
        for helper in self._helpers.values():
            if self._has_all(inf):
                helper.wait()
            else:
                helper.terminate()
                helper.wait()

    def send(self, round: float, content: Any) -> None:
        for helper in self._helpers.values():
            self._write(helper, Letter(0, round, content))

    def interrupt(self) -> None:
        with self._writing:
            for helper in self._helpers.values():
                with suppress(OSError):
                    assert helper.stdin is not None
                    helper.stdin.close()

    def _relay(self, index: int) -> None:
        output = self._helpers[index].stdout
        assert output is not None
        with output:
            while letter := _read(output):
                self._deliver(letter)
                for other, helper in self._helpers.items():
                    if other != index:
                        self._write(helper, letter)
        self._deliver(Letter(index, inf, BridgeError("A worker of the search has died.")))

    def _write(self, helper: "subprocess.Popen[bytes]", message: Any) -> None:
        assert helper.stdin is not None
        with self._writing, suppress(OSError, ValueError):  # It has ended, or been told to.
            pickle.dump(message, helper.stdin)
            helper.stdin.flush()


class HelperMailbox(Mailbox):
    """The end of any other worker, in the process that `Team` has started."""

    def __init__(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # The first worker passes it on.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # which closes the games
        self._output = os.fdopen(os.dup(1), "wb")
        self._input = os.fdopen(os.dup(0), "rb")
        os.dup2(2, 1)
        index, size, self.job = pickle.load(self._input)
        super().__init__(index, size)
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, round: float, content: Any) -> None:
        with suppress(OSError):
            pickle.dump(Letter(self.index, round, content), self._output)
            self._output.flush()

    def _listen(self) -> None:
        while letter := _read(self._input):
            self._deliver(letter)
        self.is_interrupted = True


def _read(pipe: IO[bytes]) -> Letter | None:
    try:
        letter: Letter = pickle.load(pipe)
    except (EOFError, OSError, pickle.UnpicklingError):
        return None
    return letter
