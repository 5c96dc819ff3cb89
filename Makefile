PYTHON ?= python3
VENV ?= .venv
GENERATOR := .venv-generator
PEERS := .venv-benchmarks
BENCHMARKS ?= peers tables arena commands crowd history ratings fit sandbox slots site audience listing slow_rival legs simulator
PROTOS := $(wildcard proto/sixgun/v1/*.proto)
OUT ?= sdk

.PHONY: demo bytecode test test-quick test-slow release-check lint benchmarks proto proto-check

demo: $(VENV)/.server
	$(VENV)/bin/sixgun-server demo $(ARGS)

# Tests start many processes. Under PYTHONDONTWRITEBYTECODE each would compile the source anew.
bytecode: $(VENV)/.dev
	$(VENV)/bin/python -m compileall -q sdk server bots

# Many tests wait for another process, so three workers keep two cores busy.
test: bytecode
	$(VENV)/bin/pytest -n 3 -m 'not slow' $(ARGS)

test-slow: bytecode
	$(VENV)/bin/pytest -n 3 -m slow $(ARGS)

test-quick: bytecode
	$(VENV)/bin/pytest -n 2 -m 'quick and not slow' -k 'not postgres' $(ARGS)

# Its first test also installs the release.
release-check: bytecode $(GENERATOR)/.ready
	$(VENV)/bin/pytest tests/release --timeout 900 $(ARGS)

lint: $(VENV)/.dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# `peers` runs on the plain build first, and then everything on the compiled one.
benchmarks: $(PEERS)/.ready
	SIXGUN_COMPILE=0 $(PEERS)/bin/pip install --quiet --no-deps --force-reinstall .
	$(if $(filter peers,$(BENCHMARKS)),OPENBLAS_NUM_THREADS=1 $(PEERS)/bin/python -m benchmarks.peers)
	SIXGUN_COMPILE=1 $(PEERS)/bin/pip install --quiet --no-deps --force-reinstall .
	$(PEERS)/bin/sixgun-server bench
	for name in $(BENCHMARKS); do \
		OPENBLAS_NUM_THREADS=1 $(PEERS)/bin/python -m benchmarks.$$name || exit; \
	done

PROTOC = PATH="$(CURDIR)/$(GENERATOR)/bin:$$PATH" python -m grpc_tools.protoc -Iproto

proto: $(GENERATOR)/.ready
	$(PROTOC) --python_out=$(OUT) --mypy_out=quiet:$(OUT) $(PROTOS)
	$(PROTOC) --grpc_python_out=$(OUT) --mypy_grpc_out=quiet:$(OUT) $(filter %_service.proto,$(PROTOS))
	$(GENERATOR)/bin/python tools/write_encoders.py $(OUT)

proto-check: $(GENERATOR)/.ready
	$(GENERATOR)/bin/buf lint
	fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && $(MAKE) -s proto OUT="$$fresh" && \
		diff -r -x __init__.py -x __pycache__ "$$fresh/sixgun/v1" sdk/sixgun/v1

$(VENV)/.server $(VENV)/.dev: $(VENV)/.%: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -c constraints.txt -e '.[$*]'
	touch $@

$(GENERATOR)/.ready: tools/generator.txt
	$(PYTHON) -m venv $(GENERATOR)
	$(GENERATOR)/bin/pip install --quiet -r $<
	touch $@

$(PEERS)/.ready: pyproject.toml constraints.txt benchmarks/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet -c constraints.txt '.[server]' -r benchmarks/requirements.txt
	touch $@
