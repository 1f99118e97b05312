"""Progress bars, on a terminal or in a notebook, for work that lasts."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from analytic import progress as reporting

_DELAY = 1.0  # seconds before a bar appears


def is_watched() -> bool:
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


def track(items: Iterable[Any], label: str, total: int | None = None) -> Iterable[Any]:
    if not is_watched():
        return items
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, delay=_DELAY, leave=False)


@contextmanager
def shown() -> Iterator[None]:
    """Show the progress that `analytic` reports."""
    token = reporting.listener.set(track)
    try:
        yield
    finally:
        reporting.listener.reset(token)
