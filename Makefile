BIN := .venv/bin

.PHONY: demo test lint format studio picture

demo: .venv/.ready
	$(BIN)/pairwatch run fibonacci-game

test: .venv/.ready
	$(BIN)/pytest

lint: .venv/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright --pythonpath $(BIN)/python
	$(BIN)/lint-imports --no-cache

format: .venv/.ready
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

studio: .venv/.ready
	$(BIN)/langgraph dev

# Redraws the README's picture from the compiled graph.
picture: .venv/.ready
	$(BIN)/python tests/support/picture.py

.venv/.ready: pyproject.toml constraints.txt
	python3 -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e ".[dev]"
	touch $@
