PYTHON ?= python3
BIN := .venv/bin
# uv installs in seconds; pip does the same job where uv is absent.
INSTALL := $(if $(shell command -v uv),uv pip install --quiet --python $(BIN)/python,$(BIN)/python -m pip install --quiet)
PYTEST := $(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: screenshot soak test-slow test-docs test-examples test-model test-postgres test-install setup demo test test-mcp lint bench bench-peers browser

setup: .venv/installed

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo "Venue needs Python 3.11 or later. Name one: make demo PYTHON=python3.13"; exit 1; }
	$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --constraint constraints.txt --editable '.[dev]'
	touch .venv/runnable $@

# The demo does not wait for the test tools.
.venv/runnable: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --constraint constraints.txt --editable .
	touch $@

demo: .venv/runnable
	$(BIN)/venue demo

browser: setup
	command -v chromium-headless-shell >/dev/null || command -v chromium >/dev/null \
		|| $(BIN)/playwright install chromium \
		|| { apt-get update -qq && apt-get install -y -qq chromium-headless-shell; }

test: browser
	$(PYTEST) -m "not slow"

test-slow: browser
	$(PYTEST) -m slow

# The long runs of every test that has one: more generated input, and more faults.
soak: browser
	VENUE_SOAK=1 $(BIN)/pytest -q $$(grep -rl --include='test_*.py' SOAK tests)

# `test` and `test-slow` together, on a throwaway PostgreSQL server. TESTS=tests/store runs a part of it.
test-postgres: browser
	$(BIN)/python -m tests.support.postgres $(PYTEST) $(TESTS)

# Records, stops, answers and replays each program in examples/, in an environment of its own.
test-examples: setup
	$(BIN)/pytest -q tests/examples/check_*.py

# Runs the shell and Python examples of README.md and docs/.
test-docs: setup
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 tests/docs/run_examples.py

# WAYS="wheel uv" tries only those, of wheel, uv, pipx and pip.
test-install: setup
	$(BIN)/python -m tests.install $(WAYS)

screenshot: browser
	$(BIN)/python -m tests.screenshot

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# BENCH=search runs one module, and BENCH=--full uses the largest inputs.
bench: browser
	$(BIN)/python -m benchmarks $(BENCH)

bench-peers: browser
	$(BIN)/python -m benchmarks.peers --chart docs/performance.svg

test-mcp: setup
	$(BIN)/pytest -q tests/clients/mcp_conformance.py

# A real model in all three wire formats. The first run downloads one, and llama.cpp unless it is on PATH.
MODEL := .venv/model
LLAMA_SERVER ?= $(or $(shell command -v llama-server),$(MODEL)/llama/bin/llama-server)
GGUF ?= $(MODEL)/smol.gguf

$(MODEL)/llama/bin/llama-server:
	micromamba create --yes --quiet --prefix $(CURDIR)/$(MODEL)/llama --channel conda-forge 'llama.cpp=*=cpu*'

$(MODEL)/smol.gguf: tests/model/convert.py
	$(INSTALL) --target $(MODEL)/tools gguf huggingface_hub ml_dtypes safetensors
	PYTHONPATH=$(MODEL)/tools $(BIN)/python $< $@.part && mv $@.part $@

test-model: setup $(LLAMA_SERVER) $(GGUF)
	LLAMA_SERVER=$(LLAMA_SERVER) GGUF=$(GGUF) $(BIN)/pytest -q tests/model/real_model.py
