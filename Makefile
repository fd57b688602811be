PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN = $(VENV)/bin
PYTEST = OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= \
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(PYTEST_ARGS)
MAIN_USES = tests/system/app/test_main_uses.py

.PHONY: serve test test-system lint

serve: $(VENV)/installed
	$(BIN)/cnskb serve

# The doctests, the fast tests, and the main uses against a real server.
test: $(VENV)/installed-dev
	$(PYTEST) analytics ontology app cnskb tests/fast $(MAIN_USES)

# The other tests that need a process, a browser or real data.
test-system: $(VENV)/installed-dev
	$(PYTEST) tests/system --ignore $(MAIN_USES)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ $(VENV)/installed
