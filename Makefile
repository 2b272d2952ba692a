PYTHON ?= python3
BIN := .venv/bin
NODE_BIN := .venv/node/node_modules/.bin

.PHONY: demo test lint format reference bench soak fuzz install lock image image-test

demo: .venv/.base
	$(BIN)/homeagent run --demo $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -q -n 4 $(ARGS)

lint: .venv/.dev .venv/.node
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	for plugin in image/plugins/*/main.py; do $(BIN)/mypy $$plugin || exit; done
	$(BIN)/mypy systemd/homeagent_root
	$(BIN)/mypy image/card image/manifest.py
	$(BIN)/lint-imports
	$(BIN)/python -m docgen --check
	$(NODE_BIN)/biome ci --error-on-warnings
	$(NODE_BIN)/tsc

format: .venv/.dev .venv/.node
	$(BIN)/ruff check --fix --exit-zero .
	$(BIN)/ruff format .
	$(NODE_BIN)/biome check --write

reference: .venv/.dev
	$(BIN)/python -m docgen

bench: .venv/.dev
	$(BIN)/python -m tests.benchmarks $(ARGS)

soak: .venv/.dev
	$(BIN)/python -m tests.soak $(ARGS)

fuzz: .venv/.dev
	$(BIN)/python -m tests.fuzz $(ARGS)

install: .venv/.all

# As root. See docs/appliance.md.
IMAGE_OUT ?= dist
image: .venv/.all
	IMAGE_OUT=$(IMAGE_OUT) image/build.sh

image-test: .venv/.dev
	$(BIN)/python -m tests.image.boot $(IMAGE_OUT) $(ARGS)

# Needs uv. The lock files hold versions and hashes, and no addresses.
UV ?= uv
COMPILE := $(UV) pip compile -q pyproject.toml --universal --python-version 3.11 \
	--generate-hashes --no-header --no-annotate
lock:
	$(COMPILE) --all-extras --group dev -o requirements/dev.txt
	$(COMPILE) --all-extras --group build -c requirements/dev.txt -o requirements/all.txt
	$(COMPILE) --group build -c requirements/dev.txt -o requirements/base.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else \
		"Python 3.11 or newer is needed: run make PYTHON=/path/to/python3.11")'
	$(PYTHON) -m venv .venv

# Only for checking the page's code. The hub itself needs no Node.
.venv/.node: Makefile | $(BIN)/python
	npm install --prefix .venv/node --silent --no-audit --no-fund --ignore-scripts \
		@biomejs/biome@2.6.12 typescript@7.1.2
	@touch $@

# The card's own, for the test of which sticks it knows.
.venv/.zigbee2mqtt: image/zigbee2mqtt/package-lock.json | $(BIN)/python
	install -D -m 644 -t .venv/zigbee2mqtt image/zigbee2mqtt/package*.json
	npm ci --prefix .venv/zigbee2mqtt --silent --no-audit --no-fund --ignore-scripts --omit=optional
	@touch $@

# The lock files are complete. Left to resolve, an older pip takes the newest release of a package
# that another asks for with an extra, and then refuses it for having no hash.
PIP_INSTALL := $(BIN)/python -m pip install -q --disable-pip-version-check --no-deps
.venv/.%: requirements/%.txt pyproject.toml | $(BIN)/python
	$(PIP_INSTALL) --require-hashes -r $<
	$(PIP_INSTALL) --no-build-isolation -e .
	@touch $@
