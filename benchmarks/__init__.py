"""Speed, memory and calibration, each beside a baseline in one run."""
