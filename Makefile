# make demo             install the project in .venv and audit the embedded example
# make test             lint, type-check and test; PYTEST_ARGS selects tests
# make coverage         run the tests with line and branch coverage, and write an HTML report to htmlcov/
# make bench            time square-ai against its peers; BENCH_ARGS=--help lists the options
# make bench-baseline   time this checkout against the square-ai installed for the interpreter BASELINE
# make lock             regenerate requirements/ after changing dependencies; LOCK_ARGS=--upgrade upgrades all pins

RUN := scripts/in-environment
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check
# The test workers already occupy every core.
SINGLE_THREADED_BLAS := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1
UV ?= .tools/uv/bin/uv
COMPILE_LOCK = $(UV) pip compile --quiet --universal --no-header --python-version 3.11 $(LOCK_ARGS)

.PHONY: demo test coverage bench bench-baseline lock pango test-tools
.NOTPARALLEL:

demo: .venv/project.installed pango
	$(RUN) square-ai demo -o dossier
	@echo "The dossier is $(CURDIR)/dossier/dossier.pdf, with dossier.html beside it."

test: .venv/dev.installed test-tools
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports
	$(SINGLE_THREADED_BLAS) $(RUN) pytest -n auto $(PYTEST_ARGS)

# Not part of `test`, because tracing adds about a quarter to the CPU time.
coverage: .venv/dev.installed test-tools
	$(RUN) pytest -n auto --cov --cov-report=term --cov-report=html $(PYTEST_ARGS)

bench: .venv/project.installed .tools/peers/peers.installed
	$(RUN) python -m benchmarks --peers .tools/peers/bin/python $(BENCH_ARGS)

bench-baseline: .venv/project.installed
	$(RUN) python -m benchmarks --baseline $(or $(BASELINE),$(error Set BASELINE to a Python interpreter)) $(BENCH_ARGS)

lock: $(filter .tools/%,$(UV))
	$(COMPILE_LOCK) pyproject.toml --group editable --group dev -o requirements/dev.txt
	$(COMPILE_LOCK) pyproject.toml --group editable --constraints requirements/dev.txt --no-annotate -o requirements/project.txt
	$(COMPILE_LOCK) --group peers -o requirements/peers.txt

pango: .venv/project.installed
	@scripts/ensure-pango

test-tools: pango
	@set -e; for script in $(filter-out %-pango,$(wildcard scripts/ensure-*)); do $$script; done

# The virtual environment is an order-only prerequisite: it must exist, but its modification time is irrelevant.
.venv/project.installed: pyproject.toml requirements/project.txt | .venv/bin/pip
	.venv/bin/python $(PIP_INSTALL) -r requirements/project.txt
	.venv/bin/python $(PIP_INSTALL) --no-deps --no-build-isolation --editable .
	@touch $@

.venv/dev.installed: requirements/dev.txt | .venv/project.installed
	.venv/bin/python $(PIP_INSTALL) -r requirements/dev.txt
	@touch $@

.tools/peers/peers.installed: requirements/peers.txt | .tools/peers/bin/pip
	.tools/peers/bin/python $(PIP_INSTALL) -r requirements/peers.txt
	@touch $@

.tools/uv/bin/uv: | .tools/uv/bin/pip
	.tools/uv/bin/python $(PIP_INSTALL) uv

.venv/bin/pip .tools/peers/bin/pip .tools/uv/bin/pip:
	scripts/create-venv $(@:/bin/pip=)
