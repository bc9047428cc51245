PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
OLDEST := $(VENV)/oldest
TESTS ?= -n auto --dist loadfile

.PHONY: demo test test-oldest test-windows lint

demo: $(VENV)/product
	$(BIN)/workbench sweep depth

test: $(VENV)/dev
	$(BIN)/pytest $(TESTS)

# The lowest version that pyproject.toml allows of each library. Those have wheels for Python 3.11.
test-oldest: $(OLDEST)/dev
	$(OLDEST)/bin/pytest $(TESTS)

test-windows: $(VENV)/dev
	$(BIN)/pytest -v tests/windows/under_wine.py

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --prefer-binary --editable .
	touch $@

$(VENV)/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --prefer-binary --editable ".[dev]"
	touch $@ $(VENV)/product

# As overrides, the lowest versions hold even where a test tool or mat-io asks for a later one.
$(OLDEST)/dev: pyproject.toml
	python3.11 -m venv --clear $(OLDEST)
	$(OLDEST)/bin/python -m pip install --quiet uv
	$(OLDEST)/bin/python -m uv pip compile --quiet --resolution lowest-direct --no-deps --no-strip-extras \
		--extra cluster --extra onnx --extra postgres --output-file $(OLDEST)/lowest.txt pyproject.toml
	$(OLDEST)/bin/python -m uv pip install --quiet --overrides $(OLDEST)/lowest.txt --editable ".[dev]"
	touch $@
