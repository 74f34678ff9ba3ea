PYTHON ?= python$(shell cat .python-version)
BIN = .venv/bin

.PHONY: demo test test-extended lint versions format models

demo: .venv/installed
	$(BIN)/lexdiff run --preset demo --quiet all
	@echo; echo "Table 1: Spearman's rho on the demo data, which is too small to measure anything."
	@echo "The report is results/demo/report.html."; echo
	@cat results/demo/table1.md

test: lint
	$(BIN)/python -c 'import gensim' 2>/dev/null || envs/install-gensim $(BIN)/python
	$(BIN)/pytest -n 2 --dist worksteal -m "not extended"

# The longest end-to-end tests, such as the demo from the wheel. Run them before a release.
test-extended: .venv/installed
	$(BIN)/pytest -n 2 --dist worksteal -m extended

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow/rules

# Fetches the ready models' Hugging Face encoders (4.1 GB), for the tests of the shipped weights.
models: .venv/installed
	$(BIN)/python tests/test_shipped_models.py

versions: .venv/installed
	$(BIN)/python tests/test_versions.py

format: .venv/installed
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile workflow/rules
	$(BIN)/python docs/generate.py

.venv/installed: pyproject.toml envs/constraints.txt .python-version
	$(BIN)/python -V 2>/dev/null | grep -qF "$$($(PYTHON) -V)" || $(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet -c envs/constraints.txt -e '.[test,cluster]'
	touch $@
