PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt

# What services/fetch.py has fetched.
export PATH := $(CURDIR)/.services/tools/bin:$(PATH)

# Tests start the command many times, and each start would compile the source afresh.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo test lint bench chaos services services-stop constraints python

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1:/p' Makefile | awk -F: '{printf "make %-14s %s\n", $$1, $$2}'

demo: .venv/installed ## Simulate a campaign, run it and show the result
	$(BIN)/hustings demo $(ARGS)

test: lint ## Lint, types and every test, with the programs and servers that they need
	@$(BIN)/python -m services.fetch || echo "The tests that need these will be skipped." >&2
	@$(PYTHON) -m services start || echo "The tests that need these servers will be skipped." >&2
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -ra --numprocesses 3 --dist loadfile $(ARGS)

lint: .venv/installed-dev ## Style, format, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy streams models services
	$(BIN)/lint-imports

bench: .venv/installed-dev ## Every benchmark beside its peers
	$(BIN)/python -m benchmarks $(ARGS)

chaos: .venv/installed-dev ## Kill workers and servers, then compare with a clean backtest
	$(BIN)/python -m benchmarks.chaos $(ARGS)

services: .venv/installed-dev ## Start Kafka and Redis on loopback, without Docker or root
	@$(BIN)/python -m services.fetch redis-server java mvn
	@$(PYTHON) -m services start

services-stop: python ## Stop what `make services` started
	@$(PYTHON) -m services stop

constraints: $(BIN)/uv ## Pin what pyproject.toml needs; ARGS=--upgrade moves the pins too
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--fork-strategy fewest --no-header --no-annotate --output-file constraints.txt $(ARGS)

python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "Hustings needs Python 3.11 or later. Name one: make PYTHON=python3.13 ..." >&2; exit 1; }

$(BIN)/uv: | python
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt uv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable '.[dev,bench]'
	@touch $@ .venv/installed
