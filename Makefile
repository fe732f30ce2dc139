PYTHON ?= python3
SHARED ?= ../shared
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: bench demo install test

demo: install
	$(BIN)/evalapp demo

install: $(VENV)/installed

test: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m compileall -q evalapp conversion benchmarks
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 5 --dist loadfile --no-loadscope-reorder

bench: $(VENV)/installed-dev
	$(BIN)/python -m benchmarks --shared "$(SHARED)"

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "evalapp needs Python 3.11 or newer, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

# An environment that uv made has no pip.
$(BIN)/pip3: | $(BIN)/python
	$(BIN)/python -m ensurepip >/dev/null

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/pip3
	@echo "Installing into $(VENV). The first time takes a minute or two."
	$(INSTALL) .
	touch $@

$(VENV)/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip3
	$(INSTALL) '.[dev]'
	touch $@ $(VENV)/installed
