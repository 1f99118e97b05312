"""Drawing plain records with Matplotlib."""

from .lines import BLUE, GREY, ORANGE, RED, plot_curve

__all__ = ["BLUE", "GREY", "ORANGE", "RED", "plot_curve"]
