"""python -m benchmarks [PART ...] prints the tables of docs/performance.md."""

import argparse
from importlib import import_module

PARTS = ("moments", "formulas", "simulation", "front", "calibration", "designs")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"unknown part {min(unknown)}; known are {', '.join(PARTS)}")
    for part in parts:
        import_module(f".{part}", "benchmarks").main()
