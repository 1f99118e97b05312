"""Draw the two figures of ridge.md."""

from pathlib import Path

import multidescent as md
from multidescent.plots.lines import BLUE, GREY, ORANGE, RED
from multidescent.plots.pictures import new_axes, write_axes

FOLDER = Path(__file__).parent / "figures"


def draw(ax, curve, **style):
    finite = {k: float(risk) for k, risk in curve.items() if not risk.is_infinite}
    ax.plot(list(curve), [finite.get(k, float("nan")) for k in curve], **style)


def samples():
    ax, features = new_axes(), [md.Gaussian()] * 30
    lines = [(0, GREY, ":"), ("0.03", RED, "-."), ("0.5", ORANGE, "--"), ("optimal", BLUE, "-")]
    for ridge, colour, dashes in lines:
        curve = md.sample_curve(
            features, range(1, 71), signal_sd="0.2", noise_sd="0.5", ridge=ridge
        )
        label = "tuned, $\\lambda = 6.25$" if ridge == "optimal" else f"$\\lambda = {ridge}$"
        draw(ax, curve, color=colour, ls=dashes, label=label)
    ax.set(yscale="log", xlabel="samples $n$", ylabel="risk")
    ax.set_title(r"30 isotropic features, $\rho = 0.2$, $\eta = 0.5$")
    ax.legend(frameon=False, fontsize="small")
    write_axes(ax, FOLDER / "ridge-samples.png")


def melting():
    ax, design = new_axes(), md.design_peaks(30, [3, 7], length=10, min_rise=4).design
    lines = [(0, GREY, ":"), ("1e-15", RED, "-."), ("1e-14", ORANGE, "--"), ("1e-12", BLUE, "-")]
    for ridge, colour, dashes in lines:
        curve = md.curve(design, normalized=True, ridge=ridge)
        label = f"$\\lambda$ = {ridge}"
        draw(ax, curve, color=colour, ls=dashes, marker="o", markersize=3, label=label)
    scales = (f"{float(30 * design.features[d - 1].sigma ** 2):.1e}" for d in (3, 7))
    ax.set(yscale="log", xlabel="features $d$", ylabel="normalised risk")
    ax.set_title(r"Designed peaks at $n = 30$, with $n\sigma^2$ = " + " and ".join(scales))
    ax.legend(frameon=False, fontsize="small")
    write_axes(ax, FOLDER / "ridge-peaks.png")


if __name__ == "__main__":
    samples()
    melting()
