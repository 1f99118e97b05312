PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint bench docs

demo: .venv/has-package
	@$(BIN)/multidescent demo

test: .venv/has-test
	$(BIN)/python -m pytest -n 2 --dist worksteal

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/has-package
	$(BIN)/python -m benchmarks

docs: .venv/has-package
	$(BIN)/multidescent figures docs/figures
	$(BIN)/python docs/ridge_figures.py
	$(BIN)/python docs/typical_figure.py
	$(BIN)/python docs/generate.py

.venv/has-package: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/has-%: .venv/has-package
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@
