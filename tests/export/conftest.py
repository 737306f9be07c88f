import pytest

from export.networks import NETWORKS, WITH_WEIGHTS
from tickbridge.export import export_policy


@pytest.fixture(scope="session")
def policy_files(tmp_path_factory):
    """The small networks' exports, by name, in one folder. Those in 8 bits end in -int8."""
    folder = tmp_path_factory.mktemp("policies")
    exports = {name: export_policy(*make()) for name, make in NETWORKS.items()}
    exports |= {
        f"{name}-int8": export_policy(*NETWORKS[name](), int8=True) for name in WITH_WEIGHTS
    }
    files = {name: folder / f"{name}.tbpolicy" for name in exports}
    for name, path in files.items():
        path.write_bytes(exports[name])
    return files
