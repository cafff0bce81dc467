# Every target sets up what it needs in .venv, given only Python 3.11+ and make.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint format bench clean

demo: .venv/installed
	@$(BIN)/haltwire demo

test: .venv/installed-dev .node/installed
	$(BIN)/pytest --numprocesses 4 --dist worksteal --cov $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .

bench: .venv/installed-dev
	$(BIN)/python -m bench $(ARGS)

clean:
	rm -rf .venv .node .bench .coverage* .mypy_cache .pytest_cache .ruff_cache .import_linter_cache

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "haltwire needs Python 3.11 or later. Name one with: make PYTHON=python3.11")'
	@echo "Installing haltwire into .venv ..."
	@$(PYTHON) -m venv .venv
	@$(PIP) --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	@echo "Installing the test tools into .venv ..."
	@$(PIP) --editable '.[dev]'
	@touch $@

# Without npm, the tests that need this MCP server are skipped, or under CI fail.
.node/installed: Makefile
	@if command -v npm >/dev/null; then \
		npm install --prefix .node --silent --no-audit --no-fund --no-package-lock --ignore-scripts \
			@modelcontextprotocol/server-everything@2026.8.31 && touch $@; \
	fi
