# Conveniences for developers. Using thermalens needs no make.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench schema

demo: .venv/.core
	$(BIN)/thermalens demo

test: lint
	$(BIN)/pytest --numprocesses auto --dist worksteal

lint: .venv/.all
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.all
	$(BIN)/pip install --quiet --no-deps flyr
	$(BIN)/python -m benchmarks

schema: .venv/.core
	$(BIN)/python -c "import json, thermalens; print(json.dumps(thermalens.Inspection.model_json_schema(), indent=1))" \
		> docs/inspection.schema.json

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.all: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --editable '.[train,cluster,dev]'
	touch $@ .venv/.core
