"""A damaged recording is refused, and one that was only cut off is read up to there."""

import zlib
from contextlib import suppress

import pytest

from recording.runs import VERSION_1, VERSION_2, WORLD, play, play_everything
from tickbridge import InputError, launch
from tickbridge.recording import Recording, record, replay, sink
from tickbridge.recording.framing import split_records
from tickbridge.recording.layout import CHUNK, END_RECORD, PREAMBLE


@pytest.fixture(scope="module")
def current(tmp_path_factory):
    path = tmp_path_factory.mktemp("damage") / "run.tbrec"
    with launch(WORLD, seed=5) as hub, record(hub, path):
        play_everything(hub)
    return path


@pytest.fixture(params=["version 1", "version 2", "current"])
def any_version(request, current):
    return {"version 1": VERSION_1, "version 2": VERSION_2, "current": current}[request.param]


@pytest.fixture
def opened(tmp_path):
    """The recording with those bytes, or `None` if it is refused."""

    def open_bytes(data):
        (tmp_path / "copy").write_bytes(data)
        with suppress(InputError):
            return Recording(tmp_path / "copy")
        return None

    return open_bytes


def flipped(data, place, bits=0x10):
    return data[:place] + bytes([data[place] ^ bits]) + data[place + 1 :]


def test_every_flipped_byte_is_found(current, opened):
    data = current.read_bytes()
    places = [*range(40), *range(40, len(data), 7), *range(len(data) - 40, len(data))]
    assert [at for at in places if opened(flipped(data, at, 1 << at % 8)) is not None] == []
    crashed = data[: len(data) * 3 // 4]
    assert [at for at in range(0, len(data) // 2, 7) if opened(flipped(crashed, at))] == []


def test_a_whole_step_that_is_missing_is_found(current, opened):
    data, start = current.read_bytes(), PREAMBLE.size
    while (end := start + CHUNK.size + CHUNK.unpack_from(data, start)[0]) < len(data):
        assert opened(data[:start] + data[end:]) is None
        start = end


@pytest.mark.parametrize("was_closed", [True, False])
def test_a_wrong_size_is_not_taken_for_the_end(any_version, opened, was_closed):
    data = any_version.read_bytes()
    data = data if was_closed else data[: -len(END_RECORD) - 5]
    for raw in list(split_records(any_version))[:-4]:
        for offset in (1, 2, 3, 8):
            assert opened(flipped(data, raw.position + offset)) is None


def test_zeroed_stretches_and_missing_pieces_are_found(any_version, opened):
    data = any_version.read_bytes()
    for start in range(PREAMBLE.size, len(data) - 600, 97):
        assert opened(data[:start] + bytes(512) + data[start + 512 :]) is None
        for lost in (1, 50, 500):
            assert opened(data[:start] + data[start + lost :]) is None


@pytest.mark.parametrize("zeros", [0, 4096])
def test_a_file_that_a_crash_or_a_power_cut_ended_reads_up_to_there(any_version, opened, zeros):
    data, whole = any_version.read_bytes(), Recording(any_version).arrays("walker")
    counts = []
    for size in range(PREAMBLE.size, len(data), 41):
        recording = opened(data[:size] + bytes(zeros))
        assert not recording.complete
        counts.append(len(recording))
        if counts[-1]:
            seen = recording.arrays("walker")["obs/vector"]
            assert seen.tolist() == whole["obs/vector"][: len(seen)].tolist()
    assert counts == sorted(counts)
    assert len(set(counts)) > 12


def test_no_command_uses_half_of_a_damaged_file(current, tmp_path, cli):
    data, path = current.read_bytes(), tmp_path / "bad.tbrec"
    path.write_bytes(flipped(data, len(data) * 3 // 4))
    for command in ("replay", path), ("serve", "--policy", path):
        result = cli(*command, "--launch", WORLD)
        assert (result.status, "is damaged at byte" in result.err) == (2, True)
    path.write_bytes(data[: len(data) * 3 // 4])
    result = cli("replay", path, "--launch", WORLD)
    assert result.status == 0
    assert "up to where the recording was cut off" in result.out


def test_ctrl_c_in_the_middle_of_a_write_leaves_a_whole_file(tmp_path, monkeypatch):
    class Interrupting:
        calls = 0

        def crc32(self, *arguments):
            self.calls += 1
            if self.calls == 20:
                del arguments  # as the real function keeps no view of the buffer
                raise KeyboardInterrupt
            return zlib.crc32(*arguments)

    monkeypatch.setattr(sink, "zlib", Interrupting())
    with pytest.raises(KeyboardInterrupt), launch(WORLD) as hub, record(hub, tmp_path / "run"):
        play(hub, 1000)
    assert Recording(tmp_path / "run").complete
    assert replay(tmp_path / "run", WORLD) is None
