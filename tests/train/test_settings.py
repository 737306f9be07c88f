import dataclasses
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tickbridge import InputError
from tickbridge.cli.main import main
from tickbridge.running.run_spec import RunSpec
from tickbridge.train.settings import TrainingSettings, combine, read_file, resolve


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "s.toml").write_bytes(data)
        return read_file(tmp_path / "s.toml")

    return read


def test_a_file_from_windows_reads_like_a_clean_one(read):
    found = read(b"\xef\xbb\xbfsteps = 1e6\r\ngamma = 1\r\n[parameters]\r\ngravity = 2\r\n")
    assert found == {"steps": 1_000_000, "gamma": 1.0, "parameters": {"gravity": 2.0}}


def test_names_may_be_in_capitals(read):
    assert read(b"algo = 'PPO'\ndevice = 'CPU'") == {"algo": "ppo", "device": "cpu"}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"learning-rate = 0.1", "Did you mean 'learning_rate'"),
        (b"lr = 0.1", "Did you mean 'learning_rate'"),
        (b"[parameter]\na = 1", "Did you mean 'parameters'"),
        (b"gamma = 1.5", "from 0 to 1, not 1.5"),
        (b"gamma = nan", "from 0 to 1"),
        (b"epochs = true", "whole number"),
        (b"epochs = 2.5", "whole number"),
        (b"algo = 'sac'", "ppo, a2c or reinforce"),
        (b"algo = []", "ppo, a2c or reinforce"),
        (b"parameters = 3", "must be a table"),
        (b"parameters.a = 'x'", "parameters.a must be a finite number"),
        (b"gamma = ", "not valid TOML"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
        ("gamma = 1".encode("utf-16"), "UTF-8"),
        (b"#" * 2_000_000, "larger than 1 MB"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_a_bad_file_names_itself_and_the_cause(read, data, message):
    with pytest.raises(InputError, match=rf"s\.toml.*{message}"):
        read(data)


def test_later_choices_go_over_earlier_ones_and_those_over_the_algorithms_defaults():
    in_file = {"algo": "a2c", "horizon": 3, "gamma": 0.5, "parameters": {"a": 1, "b": 2}}
    settings = resolve(combine(in_file, {"gamma": 0.9, "parameters": {"b": 3}}))
    assert (settings.rollout, settings.horizon, settings.gamma) == (128, 3, 0.9)
    assert settings.parameters == {"a": 1, "b": 3}


def test_a_setting_that_the_algorithm_would_ignore_is_refused():
    with pytest.raises(InputError, match="'clip' is for ppo, not a2c"):
        resolve({"algo": "a2c", "clip": 0.1})


def test_a_bad_flag_says_what_it_takes(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["train", "sim:balance", "--out=unused", "--gamma=high"])
    assert "'high' is not a number from 0 to 1" in capsys.readouterr().err


def without_pytorch(*arguments):
    program = (
        "import sys; sys.modules['torch'] = None; import tickbridge.cli.main as m; exit(m.main())"
    )
    command = [sys.executable, "-c", program, "train", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_without_pytorch_a_released_run_goes_on_through_lessons(world, serve, out):
    out.mkdir()
    shutil.copy(Path(__file__).parent / "released" / "1" / "checkpoint.pt", out)
    (out / "lessons.toml").write_text("[[lessons]]\nuntil = { mean_return = 0.5 }\n[[lessons]]\n")
    flags = "--resume", "--steps=12000", "--config", out / "lessons.toml"
    result = without_pytorch(world("mixed"), "--out", out, *flags)
    assert result.returncode == 0, result.stderr
    assert "lesson 2" in result.stderr.lower()
    assert serve(world("mixed"), out / "quiz.tbpolicy")["quiz"] == 1


@pytest.mark.parametrize(
    ("task", "flags", "cause"), [("mixed", ["--memory"], "--memory"), ("image", [], "image sensor")]
)
def test_without_pytorch_the_command_says_what_needs_it(world, out, task, flags, cause):
    result = without_pytorch(world(task), "--out", out, *flags)
    assert result.returncode == 2
    assert cause in result.stderr
    assert 'pip install "tickbridge[train]"' in result.stderr
    assert not (out / "checkpoint.npz").exists()


def test_the_manual_has_every_setting_and_a_valid_file(read):
    manual = (Path(__file__).parents[2] / "docs/training.md").read_text("utf-8")
    for field in dataclasses.fields(TrainingSettings)[len(dataclasses.fields(RunSpec)) :]:
        if type(field.default) in (int, float, str):
            stated = re.search(rf"^\| `{field.name}` \|(.*?)[|;]", manual, re.MULTILINE)[1]
            assert stated.strip(" `") == str(field.default)
        assert re.search(field.name.replace("_", "[-_]"), manual)
    lessons, example = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    assert resolve(read(lessons.encode())).lessons[1]["parameters"] == {"gravity": (6, 12)}
    goalie = resolve(read(example.encode()), "goalie")
    assert (goalie.parameters, goalie.memory) == ({"gravity": 4.9}, True)
