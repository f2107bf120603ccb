PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test wheel

demo: .venv/installed
	$(BIN)/bench run --systems all --datasets demo --profile smoke

test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
	$(BIN)/bench check

wheel: .venv/installed
	.ci/check-wheel $(BIN)/python

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
