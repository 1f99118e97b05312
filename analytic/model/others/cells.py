"""Reading a user's table of numbers into float64, with messages that name the place."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np

from ...errors import InputError, LimitError
from ...exact import inputs

MAX_ENTRIES, MAX_COLUMNS = 2 * 10**7, 10**5
_LARGEST = 1e150  # so that second moments fit float64
_MISSING = {"", "nan", "na", "n/a", "<na>", "nat", "none", "null", "--"}
_PLAIN = (int, float, str, Decimal, np.bool_, np.integer, np.floating)
_TIMES = (np.timedelta64, np.datetime64, datetime.date, datetime.time, datetime.timedelta)
_TABLE = "rows must be a table, with one row for each sample"

Where = Callable[[int, int], str]


def check_shape(shape: Sequence[int]) -> None:
    if len(shape) != 2:
        hint = ". For one feature, pass it as a column: np.reshape(x, (-1, 1))" * (len(shape) == 1)
        raise InputError(f"{_TABLE}; got shape {tuple(shape)}{hint}")
    height, width = map(int, shape)
    if not height * width:
        raise InputError(f"rows must hold at least one row and one column; got {height} × {width}")
    if height * width > MAX_ENTRIES or width > MAX_COLUMNS:
        raise LimitError(
            f"rows may hold {MAX_ENTRIES:,} numbers, in at most {MAX_COLUMNS:,} columns; "
            f"got {height:,} × {width:,}. Pass a random share of the rows, or fewer columns"
        )


def _number(place: str, cell: Any) -> float:
    if isinstance(cell, bool | np.bool_):
        return float(cell)
    if not isinstance(cell, int) and str(cell).strip().lower() in _MISSING:
        raise InputError(f"{place} is missing. Drop its row, or fill it in")
    if isinstance(cell, _TIMES):  # NumPy counts a timedelta among the integers
        raise InputError(
            f"{place} must be a number; got {inputs.brief(cell)}. Drop a column of dates or "
            "times, or encode it as numbers"
        )
    cell = cell.item() if isinstance(cell, np.str_ | np.floating) else cell
    try:
        number = inputs.rational(place, cell)
    except InputError as error:
        worded = (
            isinstance(cell, str) and not any(map(str.isdigit, cell)) and "inf" not in cell.lower()
        )
        hint = ". Drop a column of text, or encode it as numbers" * worded
        raise InputError(f"{error}{hint}") from None
    if abs(number) > int(_LARGEST):
        raise LimitError(f"{place} must be at most {_LARGEST:g} in size; got {inputs.brief(cell)}")
    return float(number)


def _column(cells: np.ndarray, j: int, where: Where) -> np.ndarray:
    """NumPy converts what it can, and only the rest is read one by one."""
    numbers = np.full(len(cells), np.nan)
    kinds = set(map(type, cells)) if cells.dtype == object else {cells.dtype.type}
    if all(issubclass(kind, _PLAIN) and kind is not np.timedelta64 for kind in kinds):
        with suppress(ValueError, OverflowError), np.errstate(over="ignore"):
            numbers = cells.astype(float)
    for i in np.flatnonzero(~(abs(numbers) <= _LARGEST)).tolist():
        numbers[i] = _number(where(i, j), cells[i])
    return numbers


def read_columns(columns: Sequence[np.ndarray], where: Where) -> np.ndarray:
    """The matrix of these columns. `where` names the place of a row and a column."""
    rows = np.column_stack([_column(x, j, where) for j, x in enumerate(columns)]) + 0.0  # no −0.0
    tops = abs(rows).max(axis=0)
    for j in np.flatnonzero((tops > 0) & (tops < 1 / _LARGEST)).tolist():
        raise LimitError(
            f"{where(int(abs(rows[:, j]).argmax()), j)} is the largest of its column, so it must "
            f"be 0 or at least {1 / _LARGEST:g} in size; got {tops[j]:g}"
        )
    return rows


def _indexed(i: int, j: int) -> str:
    return f"rows[{i}, {j}]"


def _from_lists(given: Any) -> np.ndarray:
    rows: list[Any] = []
    for i, row in enumerate(given):
        if not inputs.is_listing(row) or isinstance(row, set | frozenset):
            if not i and not isinstance(row, Mapping | set | frozenset | str):
                check_shape([len(inputs.listing("rows", given, MAX_ENTRIES))])
            raise InputError(f"rows[{i}] must be a list of numbers; got {inputs.brief(row)}")
        rows.append(inputs.listing(f"rows[{i}]", row, MAX_COLUMNS))
        if len(rows[i]) != len(rows[0]):
            raise InputError(
                f"rows[{i}] must have {len(rows[0])} entries, as rows[0] has; got {len(rows[i])}"
            )
        check_shape([len(given) if hasattr(given, "__len__") else i + 1, len(rows[0])])
    check_shape(shape := (len(rows), len(rows[0]) if rows else 0))
    return np.fromiter((x for row in rows for x in row), dtype=object).reshape(shape)


def read_table(given: Any) -> np.ndarray:
    """From lists, an array, a frame or a sparse matrix."""
    if not (inputs.is_listing(given) or hasattr(given, "toarray")):
        hint = ". Read a file with pandas.read_csv or numpy.loadtxt" * isinstance(given, str)
        raise InputError(f"{_TABLE}; got {inputs.brief(given)}{hint}")
    if (names := getattr(getattr(given, "dtype", None), "names", None)) and given.ndim == 1:
        check_shape([len(given), len(names)])
        for name in (name for name in names if given[name].ndim > 1):
            raise InputError(f"rows[{name!r}] must hold one number in each row")
        fields = [_unmasked(given[name]) for name in names]
        return read_columns(fields, lambda i, j: f"rows[{i}][{names[j]!r}]")
    if not hasattr(given, "shape"):
        return read_columns(list(_from_lists(given).T), _indexed)
    check_shape(given.shape)
    if hasattr(given, "iloc"):

        def labelled(i: int, j: int) -> str:
            (row,), (column,) = given.index[i : i + 1], given.columns[j : j + 1]
            return f"row {inputs.brief(row)} of column {inputs.brief(column)}"

        return read_columns([column.to_numpy() for _, column in given.items()], labelled)
    return read_columns(
        list(_unmasked(given.toarray() if hasattr(given, "toarray") else given).T), _indexed
    )


def _unmasked(array: Any) -> np.ndarray:
    if not np.ma.is_masked(array):
        return np.asarray(array)
    return np.where(array.mask, np.array(None), array.data)
