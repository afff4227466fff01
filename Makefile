BIN := .venv/bin
TORCH := torch==2.13.0

PORT ?= 8103
DATA ?= ../shared/data

.PHONY: install demo test fuzz lint sandbox stack chaos weights reader accuracy ranking model-card gpu-test gpu-bench bench llama-test replay

install: .venv/installed

.venv/installed: pyproject.toml
	test -x $(BIN)/pip || python3 -m venv .venv
	$(BIN)/pip install --quiet $(TORCH)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/trialsieve demo

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

fuzz: install
	$(BIN)/pytest -m hypothesis --hypothesis-profile fuzz

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

sandbox/node_modules: sandbox/package-lock.json
	cd sandbox && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	touch $@

sandbox: install sandbox/node_modules
	$(BIN)/python sandbox/demo_charts.py | node --experimental-websocket --no-warnings sandbox/server.js $(PORT)

stack: install sandbox/node_modules
	$(BIN)/python -m deploy.local

weights: install
	$(BIN)/trialsieve models rebuild $(DATA)

reader: install
	$(BIN)/trialsieve models rebuild $(DATA) --only reader

accuracy: install
	$(BIN)/python -m benchmarks.whole_charts $(DATA)
	$(BIN)/python -m benchmarks.answers $(DATA)
	$(BIN)/python -m benchmarks.accuracy $(DATA)

ranking: install
	$(BIN)/python -m benchmarks.accuracy $(DATA) --fit

model-card: install
	$(BIN)/python -m benchmarks.model_card $(DATA)

replay: install
	for part in reading drafting; do $(BIN)/python -m benchmarks.language_model $(DATA) $$part || exit; done

llama-test: install
	$(BIN)/pytest -m llama tests/agent/language_model/test_real_server.py

bench: install
	$(BIN)/python -m benchmarks.speed $(DATA)/.. $(ROWS)

# These two install nothing, since a GPU machine may have no network: BIN names the folder of its Python.
gpu-test:
	$(BIN)/python -m pytest -m gpu tests/model/test_gpu.py tests/workers/test_gpu.py

gpu-bench:
	$(BIN)/python -m benchmarks.encoding --gpu

chaos: install
	$(BIN)/python -m tests.chaos
