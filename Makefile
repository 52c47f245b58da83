PYTHON ?= python3
BIN := .venv/bin
# Without bytecode, each of the tests' many processes would compile the project again.
# They make and drop many databases, which is far quicker in memory, if that has 4 GB to spare.
IN_MEMORY := $(shell df -Pk /dev/shm 2>/dev/null | awk 'NR == 2 && $$4 > 4000000 { print "TMPDIR=/dev/shm" }')
PYTEST := PYTHONDONTWRITEBYTECODE= $(IN_MEMORY) $(BIN)/pytest --numprocesses 3 --dist worksteal
# The packages that need no database, and one file for each part of the way from a source to an answer.
QUICK_TESTS := tests/parsers tests/connectors tests/test_docs.py tests/store/test_store.py tests/compiler/test_pages.py \
	tests/compiler/test_llm_pages.py tests/answers/test_answers.py tests/api/test_administration.py tests/api/test_slack_bot.py

.PHONY: install demo quick test test-all lint docs

install: .venv/installed

demo: .venv/installed
	$(BIN)/bible demo

quick: .venv/installed
	$(PYTEST) $(QUICK_TESTS)

test: .venv/installed
	$(PYTEST) -m "not long"

test-all: .venv/installed
	$(PYTEST) --seeds 4

docs: .venv/installed
	$(BIN)/python -m docs.generate_reference

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@echo "Installing the Python packages into .venv."
	$(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	touch $@
