"""Arrays of balls, and the long steps of linear algebra in pieces that Ctrl-C can come between."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from flint import arb, arb_mat, ctx

from .. import progress
from ..exact import balls

T = TypeVar("T")
LABEL = "eigenbasis"
_TILE_WORK = 10**10  # multiplications times bits: a second or so of Arb's
_QUICK_ROWS = 1000  # LAPACK needs under a second


def pieces(items: Sequence[T], entries: int) -> Iterable[T]:
    """The items, with their progress shown if they hold many `entries` in all."""
    return progress.track(items, LABEL) if entries > _QUICK_ROWS**2 else items


def aside(solve: Callable[[np.ndarray], T], matrix: np.ndarray) -> T:
    """One call of LAPACK's. A long one runs in a thread, since only the wait can be interrupted."""
    if len(matrix) <= _QUICK_ROWS:
        return solve(matrix)
    pool = ThreadPoolExecutor(1)
    try:
        (result,) = (pool.submit(solve, x).result() for x in progress.track([matrix], LABEL))
        return result
    finally:
        pool.shutdown(wait=False)


def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The product in float64, a long one by bands of rows."""
    if len(left) <= _QUICK_ROWS:
        return left @ right
    bands = np.array_split(left, 4 * len(left) // _QUICK_ROWS)
    return np.concatenate([band @ right for band in progress.track(bands, LABEL)])


def enclosed(entries: np.ndarray) -> np.ndarray:
    """Balls around a matrix of Exact, or of floats that stand for the decimals they print as."""
    ball: Any = balls.ball if entries.dtype == object else lambda x: arb(repr(x))
    result = np.empty(entries.shape, dtype=object)
    for i in pieces(range(len(entries)), entries.size):
        result[i] = np.fromiter(map(ball, entries[i].tolist()), dtype=object)
    return result


def symmetric_part(entries: np.ndarray) -> np.ndarray:
    """As `enclosed`."""
    matrix = enclosed(entries)
    for i in range(len(matrix)):
        matrix[i, :i] = matrix[:i, i] = (matrix[i, :i] + matrix[:i, i]) / 2
    return matrix


def _packed(entries: np.ndarray) -> arb_mat:
    return arb_mat(*entries.shape, entries.ravel().tolist())


def times(left: np.ndarray, right: np.ndarray, *, symmetric: bool = False) -> np.ndarray:
    """The product in balls, a tile at a time. Of one known to be `symmetric`, half is computed."""
    side = max(1, int((_TILE_WORK / max(1, len(right)) / ctx.prec) ** 0.5))
    side = min(side, max(1, _QUICK_ROWS**2 // max(1, len(right))))  # packing takes time too
    result = np.empty((len(left), right.shape[1]), dtype=object)
    rows, columns = ([slice(i, i + side) for i in range(0, x, side)] for x in result.shape)
    tiles = [(i, j) for i in rows for j in columns if not symmetric or i.start <= j.start]
    packed = {j.start: _packed(right[:, j]) for j in columns}
    shown = progress.track(tiles, LABEL) if len(tiles) > 1 else tiles
    for i, band in itertools.groupby(shown, key=lambda tile: tile[0]):
        first = _packed(left[i])
        for _, j in band:
            tile = np.fromiter((first * packed[j.start]).entries(), dtype=object)
            result[i, j] = tile.reshape(result[i, j].shape)
            if symmetric and i != j:
                result[j, i] = result[i, j].T
    return result
