"""The loss of one draw, given its labels."""

from .overparameterised import Overparameterised
from .underparameterised import Underparameterised

__all__ = ["Overparameterised", "Underparameterised"]
