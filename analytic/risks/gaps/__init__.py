"""The certified risk of a few Gaussian variances, however far apart. docs/gaps.md has the proof."""

from .method import NAME, applies, certified, compute

__all__ = ["NAME", "applies", "certified", "compute"]
