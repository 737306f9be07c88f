"""Fixtures for the adapters' tests."""

import secrets
import tempfile

import pytest

# Without one, Ray saves a token in the user's home. It remembers the first that a process sees.
_RAY_TOKEN = secrets.token_hex()


@pytest.fixture
def one_torch_thread():
    """More would only take the engines' cores."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture
def ray_cluster():
    """A cluster that listens on loopback alone, and contacts no other host."""
    import ray
    from ray._private import node, ray_constants

    with (
        # Not under pytest's own folder, whose long name may not fit in a Unix socket's address.
        tempfile.TemporaryDirectory(prefix="ray-", ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("RAY_AUTH_TOKEN", _RAY_TOKEN)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        # At their usual 15, the workers starve on a busy machine.
        patch.setenv("RAY_worker_niceness", "0")
        # Despite its name, this keeps a node on loopback on every system. It is read at import.
        patch.setenv(ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR, "0")
        patch.setattr(ray_constants, "ENABLE_RAY_CLUSTER", False)
        # That process asks the clouds' metadata addresses where it runs, even when both the
        # dashboard and usage statistics are off. So does the detection of a TPU's type.
        patch.setattr(node.Node, "start_api_server", lambda *_, **__: None)
        ray.init(
            address="local",
            num_cpus=2,
            num_gpus=0,
            resources={"TPU": 0},
            object_store_memory=100 * 2**20,
            include_dashboard=False,
            _temp_dir=folder,
        )
        try:
            yield
        finally:
            ray.shutdown()
