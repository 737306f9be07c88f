"""All five classes of dm_env_rpc's own suite, on a game with every kind of sensor and action."""

import pytest
from dm_env_rpc.v1 import compliance, dm_env_adaptor
from dm_env_rpc.v1 import dm_env_rpc_pb2 as pb
from dm_env_rpc.v1.tensor_utils import pack_tensor

from envs.rpc_support import serve
from envs.support import game


@pytest.fixture(scope="module")
def served():
    """The server, and a world that its tests share."""
    with serve(game(actions="mixed", eye=1, length=1000)) as server, server.connect() as owner:
        yield server, dm_env_adaptor.create_world(owner, {})


class Connected:
    connection = world_name = None

    @pytest.fixture(autouse=True)
    def _connect(self, served):
        server, self.world_name = served
        with server.connect() as self.connection:
            yield
            self.connection.send(pb.LeaveWorldRequest())

    def join(self):
        return self.connection.send(pb.JoinWorldRequest(world_name=self.world_name)).specs


class TestCreateDestroyWorld(Connected, compliance.CreateDestroyWorld):
    has_multiple_world_support = True

    @property
    def required_world_settings(self):
        return {}

    @property
    def invalid_world_settings(self):
        return {
            "sed": pack_tensor(1),
            "seed": pack_tensor(-1),
            "parameters.level": pack_tensor("high"),
        }


class TestJoinLeaveWorld(Connected, compliance.JoinLeaveWorld):
    @property
    def invalid_join_settings(self):
        return {"team": pack_tensor("red"), "behavior": pack_tensor(3)}


class TestReset(Connected, compliance.Reset):
    join_world = Connected.join


class TestResetWorld(Connected, compliance.ResetWorld):
    pass


class TestStep(Connected, compliance.Step):
    specs = None

    def setUp(self):
        super().setUp()
        self.specs = self.join()
