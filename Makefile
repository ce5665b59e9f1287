PYTHON ?= python3
BIN := .venv/bin
BIOME := @biomejs/biome@2.6.11

.PHONY: setup demo test wheel lint lock bench results

setup:
	@$(PYTHON) scripts/build_venv.py
	@$(BIN)/s1a doctor --fix

demo: setup
	@echo
	@$(BIN)/s1a demo

# The workers share the cores, and a pool of BLAS threads in each would only wait on the other's.
test: setup
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile

wheel: setup
	$(BIN)/python scripts/check_wheel.py

lint:
	@$(PYTHON) scripts/build_venv.py
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes $(BIOME) ci

bench: setup
	$(BIN)/python -m evals.speed.run

results: setup
	$(BIN)/python -m evals.results --model "$(or $(MODEL),local)" $(ARGS)

lock:
	$(BIN)/uv pip compile pyproject.toml --extra games --extra desktop --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock
