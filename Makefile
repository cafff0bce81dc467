# Every target sets up what it needs in .venv, given only Python 3.11+ and make.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
UV := $(BIN)/uv --quiet

# Clients whose pins clash with the dev extra's get an environment each, in .envs.
ENVS := crewai openbox
PACKAGES_crewai := --editable '.[crewai,postgres]' 'crewai[anthropic]' \
	coverage pytest pytest-asyncio pytest-timeout
PACKAGES_openbox := openbox-sdk-python==1.4.0 openbox-langchain-sdk-python==1.0.0 \
	openbox-langgraph-sdk-python==1.2.0 langchain

# uv compiles nothing, since most of what it installs is never imported. The first import must.
unexport PYTHONDONTWRITEBYTECODE
export UV_HTTP_TIMEOUT ?= 180

.PHONY: demo environments test lint format docs bench clean

demo: .venv/installed
	@$(BIN)/haltwire demo

environments: .venv/compiled $(ENVS:%=.envs/%/installed)

test: environments .node/installed
	$(BIN)/pytest --numprocesses 4 --dist worksteal --cov $(ARGS)

lint: .venv/installed-dev .envs/crewai/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --python-executable .envs/crewai/bin/python --follow-imports silent \
		--cache-dir .mypy_cache/crewai src/haltwire/adapters/crewai
	$(BIN)/lint-imports

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .

docs: .venv/installed
	$(BIN)/python docs/generate.py
	$(BIN)/haltwire policy schema > docs/policy.schema.json

bench: .venv/installed-dev .envs/crewai/installed
	$(BIN)/python -m bench $(ARGS)

clean:
	rm -rf .venv .envs .node .bench .coverage*
	rm -rf .mypy_cache .pytest_cache .ruff_cache .import_linter_cache

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "haltwire needs Python 3.11 or later. Name one with: make PYTHON=python3.11")'
	@echo "Installing haltwire into .venv ..."
	@$(PYTHON) -m venv .venv
	@$(PIP) --editable .
	@touch $@

.venv/installed-uv: .venv/installed
	@$(PIP) uv
	@touch $@

.venv/installed-dev: .venv/installed-uv
	@echo "Installing the test tools into .venv ..."
	@$(UV) pip install --python $(BIN)/python --editable '.[dev]'
	@touch $@

# Collecting once compiles what the tests import, which every worker would otherwise do at once.
.venv/compiled: .venv/installed-dev
	@$(BIN)/pytest --collect-only >/dev/null 2>&1; touch $@

.envs/%/installed: .venv/installed-uv Makefile
	@echo "Installing $* into $(@D) ..."
	@$(UV) venv --allow-existing --python $(BIN)/python $(@D)
	@$(UV) pip install --python $(@D)/bin/python $(PACKAGES_$*)
	@touch $@

# Without npm, the tests that need this MCP server are skipped, or under CI fail.
.node/installed: Makefile
	@if command -v npm >/dev/null; then \
		npm install --prefix .node --silent --no-audit --no-fund --no-package-lock --ignore-scripts \
			@modelcontextprotocol/server-everything@2026.8.31 && touch $@; \
	fi
