PYTHON ?= python3
# torch from PyPI is a CUDA build of several GB on Linux. Name a CPU build here to save that, as the README shows.
TORCH ?= torch
BIN := .venv/bin
LOCK := requirements.lock
PIP := PIP_CONSTRAINT=$(LOCK) PIP_BUILD_CONSTRAINT=$(LOCK) $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test test-browser test-slow lint stubs lock

demo: .venv/installed
	$(BIN)/eragraph demo

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadscope

test-browser: .venv/installed-dev
	$(BIN)/pytest -m browser tests/app/http

test-slow: .venv/installed-dev
	$(PIP) --editable ".[dev,s3,ray,ocr]"
	$(BIN)/pytest -m slow

# mypy cannot follow `package-dir`, so it reads a copy laid out as the package is installed.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed && cp -R app build/typed/eragraph
	cp -R federator ingest partition_server proto shared build/typed/eragraph
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache eragraph
	cd build/typed && ../../$(BIN)/lint-imports --config ../../pyproject.toml --no-cache

stubs:
	rm -rf build/stubs && mkdir -p build/stubs
	$(BIN)/python -m grpc_tools.protoc -Ieragraph/proto=proto \
		--python_out=build/stubs --pyi_out=build/stubs --grpc_python_out=build/stubs proto/*.proto
	cp build/stubs/eragraph/proto/* proto/

# Keeps the locked versions where they still fit. UPGRADE=--upgrade takes the newest.
lock:
	$(PIP) uv
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --output-file $(LOCK) $(UPGRADE)

.venv/installed: pyproject.toml $(LOCK)
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) --no-deps $(TORCH)
	$(PIP) --editable .
	$(BIN)/python -m compileall -q app federator ingest partition_server proto shared
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --editable ".[dev]"
	touch $@
