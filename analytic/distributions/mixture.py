"""The law of one mixture entry: density, distribution function, quantile, moments, Remark 2."""

from flint import arb

from ..errors import InputError, LimitError, NoFormulaError
from ..exact import ZERO, Exact, Number, balls, inputs
from ..model import Component, Feature, Law, as_feature, read_law
from ..values import Value, accuracy
from . import norms

_MAX_INVERSE_DIGITS = 1000


def _law(feature: Feature) -> Feature:
    law = as_feature("feature", feature)
    if not law.noise_variance:
        raise InputError(f"feature must have sigma > 0 to have a density; got {feature}")
    return law


def _sigma(law: Feature) -> arb:
    return balls.ball(law.noise_variance).sqrt()


def _normal_tail(z: arb) -> arb:
    return (z / arb(2).sqrt()).erfc() / 2


def _components(feature: Law) -> tuple[tuple[Component, ...], str]:
    """The law's Gaussian components, and how many they are in words."""
    parts = read_law("feature", feature).components
    if not parts:
        raise NoFormulaError(f"this formula needs Gaussian components; got the law {feature!r}")
    if not all(part.variance for part in parts):
        raise InputError(f"feature must have sigma > 0 to have a density; got {feature}")
    return parts, "three" if len(parts) == 3 else str(len(parts))


def mixture_pdf(feature: Law, x: Number, *, digits: int | None = None) -> Value:
    """The density at x: the weighted sum of the components' normal densities."""
    (parts, count), point = _components(feature), inputs.rational("x", x)

    def density(part: Component) -> arb:
        variance = balls.ball(part.variance)
        height = (-balls.ball((point - part.mean) ** 2) / variance / 2).exp()
        return balls.ball(part.weight) * height / (2 * arb.pi() * variance).sqrt()

    method = f"sum of {count} normal densities"
    return accuracy.certify(lambda _: sum(map(density, parts)), inputs.digit_count(digits), method)


def mixture_cdf(feature: Law, x: Number, *, digits: int | None = None) -> Value:
    """P(b ≤ x): the weighted sum of the components' normal distribution functions."""
    (parts, count), point = _components(feature), inputs.rational("x", x)
    if not point and sorted(parts) == sorted((w, -m, v) for w, m, v in parts):
        return accuracy.deliver(Value("1/2"), digits, "symmetry")

    def mass(part: Component) -> arb:
        z = balls.ball(part.mean - point) / balls.ball(part.variance).sqrt()
        return balls.ball(part.weight) * _normal_tail(z)

    method = f"sum of {count} normal tails"
    return accuracy.certify(lambda _: sum(map(mass, parts)), inputs.digit_count(digits), method)


def _invert(law: Feature, tail: Exact, normal_point: Exact | None, digits: int | None) -> Value:
    """The x > 0 whose upper tail is `tail`, plus a standard normal's tail at `normal_point`."""
    count = inputs.digit_count(digits)
    if count > _MAX_INVERSE_DIGITS:
        raise LimitError(
            f"digits must be at most {_MAX_INVERSE_DIGITS:,} for a quantile; got {count}"
        )

    def enclose(goal: int) -> arb:
        sigma, mu = _sigma(law), balls.ball(law.mu)
        extra = arb(0) if normal_point is None else _normal_tail(balls.ball(normal_point))

        def excess(x: arb) -> arb:
            # Whole thirds are taken out exactly: between narrow humps only tiny tails remain.
            thirds, small = 0, arb(0)
            for centre in (-mu, arb(0), mu):
                z = (x - centre) / sigma
                thirds += z < 0
                small += -_normal_tail(-z) if z < 0 else _normal_tail(z)
            return balls.ball(tail - Exact(thirds) / 3) + extra - small / 3

        return balls.positive_root(excess, goal)

    return accuracy.certify(enclose, count, "bisection of the distribution function")


def mixture_quantile(feature: Feature, p: Number, *, digits: int | None = None) -> Value:
    """The x with P(b ≤ x) = p, for 0 ≤ p ≤ 1."""
    law, share = _law(feature), inputs.rational("p", p)
    if not 0 <= share <= 1:
        raise InputError(f"p must lie between 0 and 1; got {inputs.brief(p)}")
    sign, tail = (2 * share - 1).sign, min(share, 1 - share)
    if not sign or not tail:
        return accuracy.deliver(Value(sign * float("inf") if sign else 0), digits, "closed form")
    root = _invert(law, tail, None, digits)
    return accuracy.deliver(sign * root, digits, root.method)


def mixture_map(feature: Feature, x: Number, *, digits: int | None = None) -> Value:
    """Remark 2's map F⁻¹(Φ(x)), which turns a standard Gaussian x into this feature."""
    law, point = _law(feature), inputs.rational("x", x)
    if not point or not law.mu:
        return accuracy.deliver(Value(point) * law.sigma, digits, "closed form")
    root = _invert(law, ZERO, abs(point), digits)
    return accuracy.deliver(point.sign * root, digits, root.method)


def mixture_moment(feature: Feature, order: Number, *, digits: int | None = None) -> Value:
    """E[b^order] for a whole order, exactly. E|b|^r is `norm_moment(feature, 1, r/2)`."""
    law, power = (
        as_feature("feature", feature),
        inputs.whole("order", order, 0, 2 * norms.MAX_ORDER),
    )
    moment = Value(0) if power % 2 else norms.norm_moment(law, 1, power // 2)
    return accuracy.deliver(moment, digits, "closed form")
