"""What all the adapters share: their refusals, their extras and their engines' lives."""

import gc
import subprocess
import sys

import numpy as np
import pytest

import tickbridge
from envs.support import DRAW, STEPS, children, engines_of, game
from processes import eventually, is_over
from tickbridge import EngineLostError, InputError, NoBatchError, make_env, make_vector_env
from tickbridge.bridge.hub.settings import Settings

EXTRAS = {
    "make_env": ("gymnasium", "gymnasium"),
    "make_vector_env": ("gymnasium", "gymnasium"),
    "make_sb3_env": ("sb3", "stable_baselines3"),
    "make_parallel_env": ("pettingzoo", "pettingzoo"),
    "make_rllib_env": ("rllib", "ray"),
}


@pytest.fixture
def leaves_no_process():
    before = children()
    yield
    assert children() <= before


@pytest.mark.parametrize("name", EXTRAS)
def test_a_missing_extra_is_named(name, monkeypatch):
    extra, package = EXTRAS[name]
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ImportError, match=rf'{name} .* pip install "tickbridge\[{extra}\]"') as got:
        getattr(tickbridge, name)(game())
    assert isinstance(got.value, InputError)


def test_an_adapter_imports_only_its_own_library():
    code = (
        "import sys, tickbridge\n"
        "tickbridge.make_sb3_env\n"
        "assert 'gymnasium' not in sys.modules\n"
        "tickbridge.make_env('sim:balance').close()\n"
        "assert not {'torch', 'ray', 'pettingzoo', 'grpc', 'onnxruntime'} & sys.modules.keys()\n"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", EXTRAS)
def test_closing_ends_the_engines(name, leaves_no_process):
    env = getattr(tickbridge, name)(game(), 1 if name == "make_env" else 2)
    env.reset()
    engines = engines_of(env)
    assert len(engines) == len(env.hubs)
    env.close()
    env.close()
    assert all(map(is_over, engines))
    with pytest.raises(InputError, match="closed"):
        env.reset()


def test_a_step_after_closing_says_so():
    with make_env(game()) as env:
        env.reset()
    with pytest.raises(InputError, match="closed"):
        env.step([0, 0])


@pytest.mark.parametrize("make", [make_env, make_vector_env])
def test_an_environment_that_is_forgotten_ends_its_engines(make):
    env = make(game())
    env.reset()
    (engine,) = engines_of(env)
    del env
    gc.collect()
    assert is_over(engine)


def test_a_lost_engine_is_reported_and_a_reset_starts_it_again(leaves_no_process):
    with make_vector_env(game(), instances=2) as env:
        first, _ = env.reset(seed=1)
        victim = engines_of(env)[1]
        victim.kill()
        eventually(lambda: is_over(victim))
        with pytest.raises(EngineLostError) as loss:
            env.step(np.zeros((4, 2)))
        assert loss.value.engine == 1
        with pytest.raises(InputError, match=r"Call reset\(\)"):
            env.step(np.zeros((4, 2)))
        assert np.array_equal(env.reset(seed=1)[0], first)
        assert env.step(np.zeros((4, 2)))[0][:, STEPS].tolist() == [1] * 4


@pytest.mark.parametrize("name", ["make_vector_env", "make_sb3_env"])
@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"slow": 1}, "mixed decision periods|changed from 2 to 3"),
        ({"joins_at": 1}, "changed from 2 to 3"),
        ({"fate": "leave"}, "changed from 2 to 1"),
        ({"others": 1}, "several behaviors.*behavior="),
    ],
    ids=str,
)
def test_a_game_that_does_not_fit_names_what_does(name, options, problem, leaves_no_process):
    with (
        pytest.raises(InputError, match=f"({problem}).*make_parallel_env.*make_rllib_env"),
        getattr(tickbridge, name)(game(**options)) as env,
    ):
        env.reset()
        for _ in range(6):
            env.step(np.zeros((env.num_envs, 2)))


def test_a_game_whose_agents_all_leave_names_what_fits():
    with make_vector_env(game(fate="leave", length=1, stagger=0), timeout=3) as env:
        env.reset()
        with pytest.raises(InputError, match=r"changed from 2 to 0.*make_parallel_env"):
            env.step(np.zeros((2, 2)))


def test_one_behavior_can_be_chosen():
    with make_vector_env(game(others=3), behavior="other") as env:
        env.reset()
        assert env.step(np.array([1, 1, 1]))[1].tolist() == [1, 1, 1]
        assert env.hubs[0].call("last_actions") == [0.5, 0.5]


@pytest.mark.parametrize(
    ("name", "arguments", "problem"),
    [
        ("make_env", {"behavior": "cont"}, r"no behavior 'cont'.*\['count'\]"),
        ("make_vector_env", {"behavior": "cont"}, r"no behavior 'cont'.*\['count'\]"),
        ("make_parallel_env", {"behaviors": ["cont"]}, r"no behavior 'cont'.*\['count'\]"),
        ("make_parallel_env", {"max_agents": 0}, "max_agents is a whole number above 0"),
        ("make_env", {"instances": 2}, "make_vector_env runs several"),
        ("make_env", {"mode": "realtime"}, "lockstep"),
        ("make_env", {"seed": -1}, "A seed is"),
        ("make_env", {"render_mode": "rgb_array"}, "show=True"),
        ("make_env", {"timeout": 0}, "timeout is"),
        ("make_env", {"behaviour": "count"}, "no argument 'behaviour'"),
        ("make_vector_env", {"instances": 0}, "1 to 64"),
    ],
    ids=str,
)
def test_bad_arguments_are_refused(name, arguments, problem, leaves_no_process):
    with pytest.raises(InputError, match=problem):
        getattr(tickbridge, name)(game(), **arguments)


def test_a_game_that_never_asks_times_out(leaves_no_process):
    with pytest.raises(NoBatchError):
        make_env(game(period=0), timeout=3)


def test_a_refused_reset_keeps_the_first_seed(caplog):
    with make_env(game(), seed=3) as env:
        for parameters in (3, {"level": "high"}):
            with pytest.raises(InputError, match="parameter"):
                env.reset(options={"parameters": parameters})
        obs, _ = env.reset(options={"level": 1})
    assert obs[DRAW] == np.float32(np.random.default_rng(3).random())
    assert "ignores the options ['level']" in caplog.text


def test_a_restarted_engine_does_not_replay_its_neighbours_seed(monkeypatch):
    seeds = []
    seed_for = Settings.seed_for
    monkeypatch.setattr(Settings, "seed_for", lambda *a: seeds.append(seed_for(*a)) or seeds[-1])
    with make_vector_env(game(), 2, seed=5) as env:
        env.reset()
        engines_of(env)[0].kill()
        with pytest.raises(EngineLostError):
            for _ in range(3):
                env.step(env.action_space.sample())
        env.reset()
    assert sorted(seeds[:2]) == [5, 6]
    assert seeds[-1] not in (5, 6)
