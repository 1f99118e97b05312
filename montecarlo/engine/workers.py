"""Running tasks here or on an executor, with results that do not depend on where."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from analytic import InputError
from analytic.exact import inputs

_IN_FLIGHT = 256
_lock = threading.Lock()
_users: list[Any] = []


@cache
def _pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep BLAS on one thread, since its rounding depends on how many it has."""
    with _lock:
        _users.append(_users[0] if _users else _pools().limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            limit = _users.pop()
            if not _users:
                limit.restore_original_limits()


def check(executor: Any) -> None:
    if executor is not None and not callable(getattr(executor, "submit", None)):
        raise InputError(
            "executor must be a concurrent.futures executor or a Dask client; "
            f"got {inputs.brief(executor)}"
        )


def in_order(
    executor: Any, task: Callable[..., Any], jobs: Iterable[tuple[Any, ...]]
) -> Iterator[Any]:
    """task(*job) for each job, in order, with a bounded number waiting."""
    if executor is None:
        yield from (task(*job) for job in jobs)
        return
    waiting: deque[Any] = deque()
    try:
        for job in jobs:
            waiting.append(executor.submit(task, *job))
            if len(waiting) >= _IN_FLIGHT:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()
