PYTHON ?= python3
BIN := .venv/bin
LESSONS := regression neuron gates matrix_form two_two_two iris digits vanishing forward_mode

.PHONY: demo lessons gallery test lint benchmarks

demo: .venv/.has-core
	$(BIN)/python -m demos.xor

lessons: .venv/.has-demos
	for lesson in $(LESSONS); do $(BIN)/python -m demos.$$lesson || exit; done

gallery: .venv/.has-demos
	$(BIN)/python docs/gallery.py

test: .venv/.has-test
	$(BIN)/python -m pytest

lint: .venv/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmarks: .venv/.has-benchmarks
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Each target installs only the extra that it needs.
.venv/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter core,$*),,[$*])"
	touch $@
