"""Speed, memory, calibration and trust, each beside a baseline in one run."""
