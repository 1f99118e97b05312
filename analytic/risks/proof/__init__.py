"""The risk of a Gaussian spectrum with every error bounded. docs/derivations.md has the proof."""

from . import kink

__all__ = ["kink"]
