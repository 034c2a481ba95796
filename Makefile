PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint kernels bench

demo: .venv/installed
	$(BIN)/seaspike demo

test: .venv/installed-test node_modules/installed
	$(MAKE) --no-print-directory --jobs 2 lint kernels
	. .ci/programs && $(BIN)/pytest --numprocesses 2 --dist loadfile

kernels: .venv/installed
	$(BIN)/python -c 'from seaspike.warming import warm_up; warm_up()'

lint: .venv/installed-test node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npm run --silent lint

bench: .venv/installed-bench
	. .ci/programs && for name in detector dwells service interfaces radars files shape tracking rcs dashboard; do \
		$(BIN)/python -m benchmarks.$$name || exit 1; done

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/installed-test: .venv/installed
	$(INSTALL) torch==2.13.0 --editable '.[train,test]'
	touch $@

.venv/installed-bench: .venv/installed-test
	$(INSTALL) --editable '.[bench]'
	touch $@

node_modules/installed: package.json package-lock.json
	. .ci/programs && npm ci --silent --no-audit --no-fund
	touch $@
