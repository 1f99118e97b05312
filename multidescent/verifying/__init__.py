"""Judging a claim on a grid of points."""
