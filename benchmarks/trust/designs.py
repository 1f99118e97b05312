"""Random designs and model arguments."""

from typing import Any

from analytic import Design, Gaussian, Mixture

from .request import MAX_EXPONENT, Request

MAX_SAMPLES, MAX_FEATURES = 10**9, 10**6
SIMULATED = 69  # exponents of either sign, which keeps the ratio of scales within 1e140


def model(request: Request, design: Design, limit: int = MAX_EXPONENT) -> dict[str, Any]:
    """Noise alone, a Gaussian β, or a fixed β that is dense or lies along one feature."""
    d = len(design)
    kind = request.pick("noise", "gaussian", "dense", "single") if d <= 1000 else "noise"
    if kind == "noise":
        return {"noise_sd": request.pick(1, request.scale(3, limit))}
    arguments = {"noise_sd": request.pick(0, 0, 1, request.scale(10, limit))}
    arguments["normalized"] = request.chance(0.2)
    if kind == "gaussian":
        return {**arguments, "signal_sd": request.scale(3, limit)}
    if kind == "dense":
        return {**arguments, "beta": [request.rng.randint(-3, 3) for _ in range(d)]}
    at = request.rng.randrange(d)
    return {**arguments, "beta": [int(j == at) for j in range(d)]}


def mixture(request: Request, limit: int = MAX_EXPONENT) -> Mixture:
    """Narrow by its σ, or wide by its μ."""
    depth = request.size(1, 30, limit)
    if request.chance(0.5):
        return Mixture(request.decimal(-depth, 1))
    return Mixture(1, mu=request.decimal(-1, depth))


def _sizes(request: Request, most: int) -> tuple[int, int]:
    """n < d."""
    n = request.size(1, 8, most // 2)
    return n, n + request.pick(0, 1, 1, 1) + request.size(1, 8, most // 2 - 1)


def scales(request: Request, usual: int, limit: int, most: int) -> Design:
    """Gaussians above the threshold, on a few scales that lie far apart."""
    n, d = _sizes(request, most)
    depth = request.size(1, usual, limit)
    laws = [Gaussian(request.decimal(-depth, 0)) for _ in range(request.size(1, 2, min(d, 1000)))]
    # The hard cases have about n features on the widest scale.
    wide = min(d - 1, max(1, n + request.rng.randint(-2, 2)))
    return Design(n, [Gaussian()] * wide + [laws[j % len(laws)] for j in range(d - wide)])


def one_mixture(request: Request, limit: int, most: int, samples: int) -> Design:
    d = request.size(1, 8, most)
    n = min(samples, d + 1 + request.size(1, 40, samples))
    return Design(n, [Gaussian(request.scale(10, limit))] * (d - 1) + [mixture(request, limit)])


def two_mixtures(request: Request, samples: int) -> Design:
    others, depth = request.whole(0, 5), request.size(1, 1 if request.quick else 8, 30)
    laws = [Mixture(request.decimal(-depth, 1)) for _ in range(2)]
    return Design(request.size(others + 4, 40, samples), [Gaussian()] * others + laws)


def one_feature(request: Request, limit: int, most: int) -> Design:
    n, d = _sizes(request, most)
    last = request.pick(mixture(request, limit), Gaussian(request.scale(30, limit)))
    return Design(n, [Gaussian()] * (d - 1) + [last])


def one_sample(request: Request, limit: int, most: int) -> Design:
    laws = [
        request.pick(mixture(request, limit), Gaussian(request.scale(30, limit)))
        for _ in range(request.size(2, 3, min(most, 300)))
    ]
    return Design(1, [laws[j % len(laws)] for j in range(request.size(2, 8, most))])


def mixed(request: Request, limit: int, most: int) -> Design:
    """Several mixtures among Gaussians, on either side of the threshold: no formula has it."""
    laws = [mixture(request, limit) for _ in range(request.whole(1, 3))]
    features = [request.pick(*laws) for _ in range(request.size(3, 4, 100))]
    features += [Gaussian(request.scale(3, limit))] * request.size(0, 12, most)
    d = len(features)
    n = request.pick(d + request.size(2, 20, most), request.rng.randint(1, d - 2))
    return Design(n, features)
