"""What SymPy may be asked: nothing so large that it stalls, and no sign of a number.

SymPy takes the sign of a number from a two-digit `evalf`, which can be wrong.
"""

import math
from typing import Any

from ..errors import CalculatorError
from . import symbolic

_MAX_BITS = 300_000
_MAX_RADICAND_BITS = 1000
_MAX_OPERATIONS = 200
_MAX_DEGREE = 200
_MAX_TERMS = 3000
_MAX_COEFFICIENT_BITS = 20_000
# The bits that SymPy's exact value costs, for each unit of the argument.
_GAMMAS = "gamma loggamma factorial factorial2 subfactorial binomial catalan fibonacci lucas"
_SERIES = "zeta bernoulli harmonic polygamma lowergamma uppergamma"
_GROWING = dict.fromkeys((*_GAMMAS.split(), "RisingFactorial", "FallingFactorial"), 15)
_GROWING |= dict.fromkeys(_SERIES.split(), 150)
_MAX_BINARY_EXPONENT = 10**7  # `evalf` of exp(x) or sin(x) works with as many bits as x has


def _height(rational: Any) -> int:
    return max(abs(rational.p), rational.q)


def _order(exponent: Any) -> int:
    """The highest power that SymPy can split off b^exponent, as in b^(7x) = (b^x)⁷."""
    import sympy

    return max(
        _height(term.as_coeff_Mul(rational=True)[0]) for term in sympy.Add.make_args(exponent)
    )


def _bits(expression: Any) -> int:
    """About the length of the integers that SymPy makes in evaluating this."""
    import sympy

    if expression.is_Rational:
        return _height(expression).bit_length()
    name, parts = type(expression).__name__, [_bits(part) for part in expression.args]
    if name == "Pow" and parts[0]:
        base, order = expression.args
        if order.is_Rational and order.q > 1:  # it factorises the base, and powers the factors
            too_long = base.is_Rational and parts[0] > _MAX_RADICAND_BITS
            return _MAX_BITS + 1 if too_long else parts[0] * max(abs(order.p), 15 * order.q)
        return parts[0] * _order(order)
    if name == "exp" and expression.has(sympy.log):  # exp(k·log b) becomes b^k
        return parts[0] * _order(expression.args[0])
    if name in _GROWING:
        units = [abs(part.p) // part.q for part in expression.args if part.is_Rational]
        if name == "binomial" and len(units) == 2:  # k factors, each as long as n
            return parts[0] * min(units[1], abs(units[0] - units[1]))
        if name.endswith("ingFactorial") and len(units) == 2:
            return (parts[0] + _GROWING[name]) * units[1]
        return max([*parts, *(_GROWING[name] * unit for unit in units)])
    return max(parts, default=0)


def is_small(expression: Any) -> bool:
    """Whether SymPy evaluates this at once."""
    return _bits(expression) <= _MAX_BITS


def _expansion(expression: Any) -> tuple[int, int]:
    """Bounds on the degree and the terms of this as a polynomial, cut off past the limits."""
    name, parts = type(expression).__name__, [_expansion(part) for part in expression.args]
    if any(degree > _MAX_DEGREE or terms > _MAX_TERMS for degree, terms in parts):
        return _MAX_DEGREE + 1, 1
    degrees, counts = [part[0] for part in parts], [part[1] for part in parts]
    if name == "Add":
        degree, terms = max(degrees), sum(counts)
    elif name == "Mul":
        degree, terms = sum(degrees), math.prod(counts)
    elif name == "Pow":
        order = min(_order(expression.exp), _MAX_DEGREE + 1)
        degree, terms = max(1, degrees[0]) * order, math.comb(counts[0] + order - 1, order)
    elif name == "exp":
        return _order(expression.args[0]), 1
    else:
        return int(not expression.is_Rational), 1
    count = len(_generators(expression))
    return degree, min(terms, math.comb(degree + count, count))  # like terms merge


def _generators(expression: Any) -> set[Any]:
    """What this is a polynomial in."""
    if expression.is_Add or expression.is_Mul or expression.is_Rational:
        return set().union(*map(_generators, expression.args))
    if expression.is_Pow:
        whole = expression.exp.is_Integer and expression.exp > 0
        return _generators(expression.base) | (set() if whole else {expression})
    return {expression}


def is_tractable(expression: Any) -> bool:
    """Whether `factor` and `simplify`, which build dense polynomials, finish on this."""
    import sympy

    def fits(part: Any) -> bool:
        degree, terms = _expansion(part)
        return degree <= _MAX_DEGREE and terms <= _MAX_TERMS

    return (
        _bits(expression) <= _MAX_COEFFICIENT_BITS
        and fits(expression)
        and sympy.count_ops(expression) <= _MAX_OPERATIONS
        and all(map(fits, sympy.fraction(sympy.together(expression))))
    )


def _sign(number: Any) -> int | None:
    try:
        return symbolic.proved_sign(number)
    except CalculatorError:
        return None


def is_astronomic(number: Any) -> bool:
    """Whether a function of this number would stall SymPy's `evalf`."""
    try:
        return any(end[2] + end[3] > _MAX_BINARY_EXPONENT for end in symbolic.enclose(number, 8))
    except CalculatorError:
        return False


def is_unreal(number: Any) -> bool:
    """Whether a number is known not to be real."""
    return _sign(number) is None and signs_agree(number) and number.is_extended_real is False


def signs_agree(expression: Any) -> bool:
    """Whether Arb bears out each sign that SymPy sees in a number within this."""
    import sympy

    for part in sympy.postorder_traversal(expression):
        if part.is_Atom or not isinstance(part, sympy.Expr) or part.free_symbols:
            continue
        if part.has(sympy.I):  # its real parts have been seen
            continue
        if not is_small(part) or any(map(is_astronomic, part.args)):
            return False
        sign = _sign(part)
        seen = {1: part.is_positive, -1: part.is_negative, 0: part.is_zero}
        if any(said is not None and said != (sign == side) for side, said in seen.items()):
            return False
    return True


def masked(expression: Any) -> Any:
    """The expression with a symbol for each irrational number, of the sign that Arb proves."""
    import sympy

    if expression.is_Number or expression.is_Symbol:
        return expression
    if isinstance(expression, sympy.Expr) and not expression.free_symbols:
        sign = _sign(expression)
        return sympy.Dummy(**{1: {"positive": True}, -1: {"negative": True}}.get(sign or 0, {}))
    parts = expression.args
    if expression.is_Add:  # the sum of the numbers has a sign where its terms differ
        numbers = sympy.Add(*(part for part in parts if not part.free_symbols), evaluate=False)
        parts = numbers, *(part for part in parts if part.free_symbols)
    return expression.func(*map(masked, parts)) if parts else expression


def is_zero(number: Any) -> bool:
    """Whether algebra shows a number to be 0. Ask only where Arb cannot tell it from 0."""
    import sympy

    if number.free_symbols or not is_tractable(number):
        return False
    # `simplify` turns k·log b into log(b^k).
    orders = [_order(term) for term in number.atoms(sympy.Mul) if term.has(sympy.log)]
    if max(orders, default=1) * _bits(number) > _MAX_BITS:
        return False
    return all(map(signs_agree, sympy.Add.make_args(number))) and number.simplify() == 0
