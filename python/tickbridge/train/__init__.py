"""What `tickbridge train` runs. The package itself can be called: see `api.train`.

PyTorch is imported only for a behavior that needs it: see `network.backend`.
"""

import sys
from types import ModuleType

from tickbridge.train.api import train
from tickbridge.train.report import Progress

__all__ = ["Progress", "train"]


class _CallablePackage(ModuleType):
    """`tickbridge.train` must be this package, so it cannot also be a plain function."""

    __call__ = staticmethod(train)


sys.modules[__name__].__class__ = _CallablePackage
