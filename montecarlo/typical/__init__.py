"""The loss of one training set, for any law: its draws, its quantiles, and its mean if safe."""

from .choice import kernel_for
from .means import means, needs_plain_draws
from .places import Found, Kernel, Place
from .quantiles import quantiles

__all__ = ["Found", "Kernel", "Place", "kernel_for", "means", "needs_plain_draws", "quantiles"]
