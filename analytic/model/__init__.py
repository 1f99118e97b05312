"""Laws, designs and model arguments, and the problem that they pose."""

from . import rotation
from .design import MAX_FEATURES, MAX_SAMPLES, Design
from .features import Feature, Gaussian, Mixture, as_feature
from .problem import Group, Model, Problem, read_size

__all__ = [
    "Design", "Feature", "Gaussian", "Group", "MAX_FEATURES", "MAX_SAMPLES", "Mixture", "Model",
    "Problem", "as_feature", "read_size", "rotation",
]  # fmt: skip
