"""The base of a network's parts: the little of PyTorch's `nn.Module` that they need."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Self

from numpy.typing import NDArray

from tickbridge.train.network.backend import Array, Backend, assign, to_numpy

State = dict[str, NDArray[Any]]


class Module:
    """A tree of named arrays. The names and their order are part of the checkpoint's format.

    Attributes:
        learned: The attributes that are weights. They begin in numpy, and `to` moves them.
        buffers: The other arrays to save, which `to` leaves where they are.
        children: Each is a `Module`, an `nn.Module`, a list of those, or None.
    """

    learned: ClassVar[tuple[str, ...]] = ()
    buffers: ClassVar[tuple[str, ...]] = ()
    children: ClassVar[tuple[str, ...]] = ()

    def named_children(self) -> Iterator[tuple[str, Any]]:
        for name in self.children:
            child = getattr(self, name)
            if isinstance(child, list):
                yield from ((f"{name}.{index}", each) for index, each in enumerate(child))
            elif child is not None:
                yield name, child

    def parameters(self) -> Iterator[Array]:
        yield from (getattr(self, name) for name in self.learned)
        for _, child in self.named_children():
            yield from child.parameters()

    def state_dict(self) -> dict[str, Array]:
        """The arrays themselves, where they lie."""
        state = {name: getattr(self, name) for name in (*self.learned, *self.buffers)}
        for name, child in self.named_children():
            state |= {f"{name}.{key}": array for key, array in child.state_dict().items()}
        return state

    def snapshot(self) -> State:
        return {name: to_numpy(array).copy() for name, array in self.state_dict().items()}

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        """Raises `KeyError` or `ValueError` if it does not fit. What else it has is left out."""
        for name, array in self.state_dict().items():
            if snapshot[name].shape != tuple(array.shape):
                raise ValueError(f"{name} has the shape {snapshot[name].shape}, not {array.shape}")
            assign(array, snapshot[name])

    def to(self, backend: Backend) -> Self:
        for name in self.learned:
            setattr(self, name, backend.load_weight(getattr(self, name)))
        for _, child in self.named_children():
            child.to(backend if isinstance(child, Module) else backend.device)
        return self
