"""The loss of one training set, for any law: its draws, its quantiles, and its mean if safe."""

from .choice import kernel_for
from .places import Found, Kernel, Place
from .quantiles import quantiles

__all__ = ["Found", "Kernel", "Place", "kernel_for", "quantiles"]
