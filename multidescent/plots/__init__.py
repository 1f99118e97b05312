"""Drawing plain records with Matplotlib."""

from .lines import BLUE, GREY, ORANGE, RED, Band, Series, plot_series
from .pictures import new_axes, write_axes

__all__ = [
    "BLUE", "Band", "GREY", "ORANGE", "RED", "Series", "new_axes", "plot_series", "write_axes",
]  # fmt: skip
