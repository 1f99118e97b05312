"""How long work reports its progress. Nothing is shown unless a caller listens."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

listener: ContextVar[Callable[[Iterable[Any], str], Iterable[Any]] | None] = ContextVar(
    "listener", default=None
)


def track(items: Sequence[T] | Iterable[T], label: str) -> Iterable[T]:
    """The same items, counted by the listener if there is one."""
    watch = listener.get()
    return watch(items, label) if watch else items
