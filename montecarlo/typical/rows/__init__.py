"""The loss of one training set that is drawn from a user's rows."""

from .kernel import rows_kernel

__all__ = ["rows_kernel"]
