"""Laws that are not the paper's."""

from .cells import check_shape, read_columns, read_table
from .data import Data, DataColumn, rank_cut, together
from .frozen import Frozen
from .gaussian_mixture import GaussianMixture

__all__ = [
    "Data", "DataColumn", "Frozen", "GaussianMixture", "check_shape", "rank_cut", "read_columns",
    "read_table", "together",
]  # fmt: skip
