"""The quadrature behind the risk of a Gaussian spectrum. docs/derivations.md derives it."""
