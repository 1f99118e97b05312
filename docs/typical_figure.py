"""Draw a designed curve whose mean has peaks, and whose median has none."""

from pathlib import Path

import multidescent as md
from multidescent.plots import BLUE, RED, new_axes, write_axes

if __name__ == "__main__":
    mean = md.design_peaks(100, [3, 6, 10], length=13, min_rise=2)
    low, median, high = (
        md.curve(mean.design, normalized=True, quantile=p) for p in (0.1, 0.5, 0.9)
    )
    assert mean.peaks == [3, 6, 10] and median.peaks == []
    ax = mean.plot(new_axes(), color=RED, log=True)
    median.plot(ax, band=(low, high), color=BLUE)
    ax.set_title("The mean has peaks and the median has none, at $n = 100$")
    write_axes(ax, Path(__file__).parent / "figures" / "typical.png")
