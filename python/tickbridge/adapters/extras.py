"""Says what to install when an adapter's library is missing."""

from importlib.util import find_spec

from tickbridge.errors import InputError

# Ray is often installed without RLlib's own dependencies, which `tree` stands for.
_PACKAGES = {
    "gymnasium": ("gymnasium",),
    "sb3": ("stable_baselines3",),
    "pettingzoo": ("pettingzoo",),
    "rllib": ("ray", "gymnasium", "tree"),
    "dm-env-rpc": ("dm_env_rpc", "grpc"),
    "mcp": ("mcp",),
}


class MissingExtraError(InputError, ImportError):
    """An optional library is not installed."""


def require(extra: str, user: str) -> None:
    for package in _PACKAGES[extra]:
        if find_spec(package) is None:
            raise MissingExtraError(
                f"{user} needs the package {package}, which is not installed. "
                f'Run: pip install "tickbridge[{extra}]"'
            )
