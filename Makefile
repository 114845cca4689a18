PYTHON ?= python3
BIN := .venv/bin
# uv installs in seconds; pip does the same job where uv is absent.
INSTALL := $(if $(shell command -v uv),uv pip install --quiet --python $(BIN)/python,$(BIN)/python -m pip install --quiet)

.PHONY: test-postgres test-install setup demo test test-mcp lint bench bench-peers browser

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: setup
	$(BIN)/venue demo

browser: setup
	command -v chromium >/dev/null || $(BIN)/playwright install chromium \
		|| { apt-get update -qq && apt-get install -y -qq chromium; }

test: browser
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

# The same suite, on a throwaway PostgreSQL server. TESTS=tests/store runs a part of it.
test-postgres: browser
	$(BIN)/python -m tests.support.postgres $(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile $(TESTS)

test-install: setup
	$(BIN)/python -m tests.install

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks

bench-peers: browser
	$(BIN)/python -m benchmarks.peers --chart docs/performance.svg

test-mcp: setup
	$(BIN)/pytest -q tests/clients/mcp_conformance.py
