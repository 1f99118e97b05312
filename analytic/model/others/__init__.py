"""Laws that are not the paper's."""

from .data import Data, DataColumn
from .frozen import Frozen
from .gaussian_mixture import GaussianMixture

__all__ = ["Data", "DataColumn", "Frozen", "GaussianMixture"]
