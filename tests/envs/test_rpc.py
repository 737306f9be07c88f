"""`tickbridge dm-env-rpc`, beyond the compliance suite."""

import re
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import psutil
import pytest
from dm_env_rpc.v1 import dm_env_adaptor
from dm_env_rpc.v1 import dm_env_rpc_pb2 as pb
from dm_env_rpc.v1.error import DmEnvRpcError
from dm_env_rpc.v1.tensor_utils import pack_tensor, unpack_tensor
from google.protobuf.any_pb2 import Any
from grpc import StatusCode

from envs.rpc_support import COMMAND, serve
from envs.support import CONTINUOUS, DISCRETE, DRAW, LEVEL, STEPS, game
from processes import eventually, is_over, posix_only
from tickbridge import BehaviorSpec, SensorSpec
from tickbridge.adapters.rpc.tensors import TensorSpecs
from tickbridge.cli.main import main


@pytest.fixture(scope="module")
def server():
    with serve(game(actions="mixed", eye=1, others=1), "--parameter", "level=2") as running:
        yield running


@pytest.fixture
def client(server):
    with server.connect() as connection:
        yield connection


@pytest.fixture
def world(client):
    name = dm_env_adaptor.create_world(client, {"seed": 7})
    yield name
    client.send(pb.LeaveWorldRequest())
    client.send(pb.DestroyWorldRequest(world_name=name))


def play(env, action):
    steps = [env.reset()]
    while not steps[-1].last():
        steps.append(env.step(action))
    for step in steps:
        for name, spec in env.observation_spec().items():
            spec.validate(step.observation[name])
    return steps


def refusal(client, request):
    with pytest.raises(DmEnvRpcError) as error:
        client.send(request)
    code = next(code for code in StatusCode if code.value[0] == error.value.code)
    return f"{code.name}: {error.value.message}"


def engines_of(server):
    children = psutil.Process(server.process.pid).children()
    return [child for child in children if "tickbridge.sim" in child.cmdline()]


def test_the_adaptor_plays_episodes(client, world):
    env = dm_env_adaptor.join_world(client, world, {})
    assert env.action_spec()["discrete"].maximum.tolist() == [2, 1]
    for _ in range(2):
        steps = play(env, {"continuous": [0.25, 0], "discrete": [2, 1]})
        assert [(s.reward, s.discount) for s in steps] == [(None, None), (1, 1), (2, 1), (3, 0)]
        last = steps[-1].observation
        assert last["vector"][[STEPS, CONTINUOUS, DISCRETE, LEVEL]].tolist() == [3, 0.25, 2, 2]
        assert (last["eye"] == 3).all()
        assert steps[1].observation["action_mask"].tolist() == [1, 0, 1, 1, 1]


def test_the_adaptor_plays_godot(godot_project):
    with serve(godot_project("samples/godot/balance")) as server, server.connect() as client:
        env, _ = dm_env_adaptor.create_and_join_world(client, {"seed": 0}, {})
        steps = play(env, {"continuous": [1, 1]})
    assert len(steps) > 5
    assert [step.reward for step in steps[-2:]] == pytest.approx([0.1, -1])


def test_truncation_keeps_the_discount():
    with serve(game(guessers=1)) as server, server.connect() as client:
        env, _ = dm_env_adaptor.create_and_join_world(client, {}, {})
        assert [step.discount for step in play(env, {"discrete": [0]})] == [None, 1, 1, 1, 1]


def test_settings_seed_the_game_and_set_its_parameters(client, world):
    env = dm_env_adaptor.join_world(client, world, {"behavior": "other"})
    assert list(env.action_spec()) == ["discrete"]
    first, second = (env.reset().observation["vector"] for _ in range(2))
    settings = {"seed": pack_tensor(7), "parameters.level": pack_tensor(5.0)}
    client.send(pb.ResetRequest(settings=settings))
    again = env.reset().observation["vector"]
    assert again[DRAW] == first[DRAW] != second[DRAW]
    assert (first[LEVEL], again[LEVEL]) == (2, 5)


def test_an_action_that_is_left_out_is_the_first_allowed(client, world):
    steps = play(dm_env_adaptor.join_world(client, world, {}), {})
    assert [step.observation["vector"][DISCRETE] for step in steps[1:]] == [1, 0, 0]


def test_a_reset_by_another_connection_interrupts_the_episode(server, client, world):
    env = dm_env_adaptor.join_world(client, world, {})
    env.reset()
    with server.connect() as other:
        assert "has joined" in refusal(other, pb.JoinWorldRequest(world_name=world))
        assert "must leave" in refusal(other, pb.DestroyWorldRequest(world_name=world))
        other.send(pb.ResetWorldRequest(world_name=world))
    cut = env.step({})
    assert (cut.last(), cut.reward, cut.discount) == (True, 0, 1)
    assert env.step({}).first()


def test_a_client_that_vanishes_frees_its_seat(server, client, world):
    request = pb.JoinWorldRequest(world_name=world)
    with server.connect() as other:
        other.send(request)

    def can_join():
        with suppress(DmEnvRpcError):
            return client.send(request)

    eventually(can_join)


def test_bad_requests_are_refused_and_the_episode_goes_on(client, world):
    def step(**tensor):
        return pb.StepRequest(actions={1: pb.Tensor(**tensor)})

    assert "FAILED_PRECONDITION" in refusal(client, pb.StepRequest())
    assert "NOT_FOUND" in refusal(client, pb.JoinWorldRequest(world_name="x" * 10**6))
    typo = pb.JoinWorldRequest(world_name=world, settings={"behavior": pack_tensor("cont")})
    assert "no behavior 'cont'" in refusal(client, typo)
    client.send(pb.JoinWorldRequest(world_name=world))
    client.send(pb.StepRequest())
    huge, one = [2**31 - 1] * 2, {"array": [1]}
    for request, problem in [
        (step(floats={"array": [0, np.nan]}, shape=[2]), "INVALID_ARGUMENT.*nan at index 1"),
        (step(floats=one, shape=huge), r"must have shape \[2\]"),
        (step(floats=one, shape=[-1, -1]), r"must have shape \[2\]"),
        (step(floats={"array": [0] * 3}, shape=[2]), "3 elements"),
        (step(), "must be floats, but is empty"),
        (pb.ResetRequest(settings={"seed": pb.Tensor(int32s=one, shape=huge)}), "one whole"),
        (pb.ResetRequest(settings={"parameters.a": pack_tensor(np.inf)}), "finite"),
        (Any(), "UNIMPLEMENTED"),
    ]:
        assert re.search(problem, refusal(client, request))
    answer = client.send(pb.StepRequest(requested_observations=[2]))
    assert unpack_tensor(answer.observations[2])[STEPS] == 1


def test_sensors_do_not_take_the_protocols_names():
    names = ["reward", "reward_sensor", "discount"]
    layout = TensorSpecs(BehaviorSpec("odd", tuple(SensorSpec(name, (1,)) for name in names)))
    found = [spec.name for _, spec in sorted(layout.specs.observations.items())]
    assert found == ["reward", "reward_sensor_sensor", "reward_sensor", "discount_sensor"]


def test_it_listens_on_loopback_and_does_not_share_its_port(server):
    sockets = psutil.Process(server.process.pid).net_connections()
    listening = [socket.laddr for socket in sockets if socket.status == psutil.CONN_LISTEN]
    assert {address.ip.removeprefix("::ffff:") for address in listening} == {"127.0.0.1"}
    command = [*COMMAND, game(), "--port", server.address.rpartition(":")[2]]
    second = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
    assert second.returncode == 2
    assert "Choose a --port that is free" in second.stderr


@posix_only
def test_worlds_are_limited_outlast_a_crash_and_end_with_the_server():
    with serve(game(), "--max-worlds", "1") as server, server.connect() as client:
        name = dm_env_adaptor.create_world(client, {})
        assert "RESOURCE_EXHAUSTED" in refusal(client, pb.CreateWorldRequest())
        client.send(pb.DestroyWorldRequest(world_name=name))
        assert engines_of(server) == []

        env, _ = dm_env_adaptor.create_and_join_world(client, {}, {})
        env.reset()
        (engine,) = engines_of(server)
        engine.kill()
        eventually(lambda: is_over(engine))
        assert refusal(client, pb.StepRequest()).startswith("ABORTED")
        assert len(play(env, {})) == 4

        (engine,) = engines_of(server)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) == 0
        assert is_over(engine)
        assert "Traceback" not in server.process.stderr.read()


def test_a_bad_game_is_reported_before_serving(capsys):
    assert main(["dm-env-rpc", "sim:balanse", "--port", "0"]) == 2
    assert "sim:balance" in capsys.readouterr().err


def test_a_missing_extra_is_named(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "dm_env_rpc", None)
    assert main(["dm-env-rpc", "sim:balance"]) == 2
    assert 'pip install "tickbridge[dm-env-rpc]"' in capsys.readouterr().err
