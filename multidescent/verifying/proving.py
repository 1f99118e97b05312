"""Settling a claim for all its parameters at once, where SymPy can."""

from __future__ import annotations

from typing import Any

from analytic import Value
from analytic.symbolic import is_sympy

from ..grids import Signature
from .claim import Claim

_MOST_OPERATIONS = 200


def _settles(left: Any, right: Any, relation: str) -> bool:
    import sympy

    margin = left - right if relation.startswith(">") else right - left
    if sympy.count_ops(margin) > _MOST_OPERATIONS:
        return False
    margin = sympy.factor(sympy.together(margin))
    if relation == "==":
        return bool(margin == 0)
    return bool(margin.is_positive if relation in ("<", ">") else margin.is_nonnegative)


def general_proof(claim: Claim) -> str:
    """The range on which SymPy proves the claim, or "" if it does not."""
    if claim.region is not None:
        import sympy

        names = Signature(claim.region).names
        point = claim.region(*(sympy.Symbol(name, nonnegative=True) for name in names))
        sides = claim._function(point, {"check_hypotheses": False})
        if _settles(Value(sides[0]).exact, Value(sides[1]).exact, claim.relation):
            return f"all {', '.join(point)} within the hypotheses"
    elif is_sympy(claim.sides):
        left, right = claim._function.function.expressions  # type: ignore[attr-defined]
        if _settles(left, right, claim.relation):
            return f"all {', '.join(claim._function.names)} that the symbols' assumptions allow"
    return ""
