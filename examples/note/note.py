"""Compute every number, table and figure that note.tex inputs, into the current folder."""

from pathlib import Path

import multidescent as md
from multidescent import Design, RawLatex, analytic

VARIANCES = [f"1/{k * k}" for k in range(1, 101)]
SPECTRUM = Design.from_variances(5, VARIANCES)


def bound_against_step() -> None:
    columns = {"exact step": analytic.theorem4_step, "bound": analytic.theorem4_bound}
    table = md.table(columns, n=[13, 50, 200], d=[1, 2, 4, 7], v2=1)
    caption = RawLatex(r"The mean step and the bound of Theorem 4(a), at $\|v\|^2 = 1$.")
    table.save("step.tex", across="n", digits=4, caption=caption, label="tab:step", position="h")


def exact_against_large_n() -> md.Value:
    """Returns the largest relative error of the approximation."""
    columns = {
        "exact": analytic.risk,
        "limit": analytic.asymptotic_risk,
        "error": lambda limit, exact: limit / exact - 1,
    }
    table = md.table(columns, design=SPECTRUM, n=[5, 40], ridge=[0, 0.01, 0.1, 1], signal_sd=1)
    worst = max((abs(row["error"]) for row in table.rows), key=float)
    table = table.format(exact=".4f", limit=".4f", error=".1%")
    table = table.rename(exact=RawLatex("finite $n$"), limit=RawLatex("large $n$"))
    caption = "The risk of ridge regression, and its large-sample approximation."
    table.save(
        "ridge.tex", across="n", kinds=True, caption=caption, label="tab:ridge", position="h"
    )
    return worst


def mean_against_median() -> dict[str, str]:
    mean = md.design_peaks(30, [2, 4], length=6)
    low, median, high = (
        md.curve(mean.design, normalized=True, quantile=p) for p in (0.1, 0.5, 0.9)
    )
    assert median.peaks == []
    median.plot(mean.plot(), band=(low, high)).figure.savefig("median.pdf")
    return {"PeakMean": mean[2].to_latex(4), "PeakMedian": median[2].to_latex()}


def proved_inequality() -> dict[str, str]:
    def small_penalty_helps(n):
        design = SPECTRUM.with_n(n)
        return [analytic.risk_bounds(design, signal_sd=1, ridge=x, digits=6) for x in (0.1, 0)]

    report = md.verify(md.Claim(small_penalty_helps, "<"), n=[5, 10, 20, 40])
    assert report.verdict == "proved"
    sides = {"left": RawLatex("$R_{0.1}$"), "right": RawLatex("$R_0$"), "relation": ""}
    table = report.table().select("n", "left", "relation", "right", "verdict").rename(sides)
    caption = "Both sides of the proposition."
    table.save("proof.tex", kinds=True, caption=caption, label="tab:proof", position="h")
    return {"LeastMargin": report.tightest.margin.to_latex(3)}


if __name__ == "__main__":
    bound_against_step()
    numbers = {"WorstError": exact_against_large_n().to_latex(".1%"), "Version": md.__version__}
    numbers |= mean_against_median() | proved_inequality()
    macros = (rf"\newcommand{{\{name}}}{{{text}}}" for name, text in numbers.items())
    Path("numbers.tex").write_text("\n".join(macros) + "\n", encoding="utf-8")
