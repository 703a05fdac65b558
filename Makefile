# Needs only Python 3.11+, make and a C++ compiler. Everything is installed into $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
DEV_INSTALLED := $(VENV)/.dev-installed

# Set it to nothing, as in `make CCACHE= build`, to do without the cache.
CCACHE ?= $(shell command -v ccache)
ifneq ($(CCACHE),)
# With relative paths, another clone finds the same objects in the cache.
COMPILERS := CC="$(CCACHE) $(CC)" CXX="$(CCACHE) $(CXX)" CCACHE_BASEDIR="$(CURDIR)" CCACHE_NOHASHDIR=1
endif

# Paths and no marker, since collecting the other files would import their heavy libraries.
QUICK := tests/compatibility/test_stored.py tests/cli/test_rule_cases.py \
	tests/planning/formats/domain tests/planning/formats/pddl/test_pddl_reader.py \
	tests/planning/formats/test_plan_files.py tests/planning/validate \
	tests/planning/solving/test_against_brute_force.py::test_auto_mode_finds_the_optimum \
	tests/planning/solving/test_unsolvable.py tests/planning/explain/test_plans.py \
	tests/scheduling/test_rules.py tests/scheduling/formats/test_tables.py tests/scheduling/validate \
	tests/scheduling/test_against_exhaustive_search.py::test_the_optimum_and_impossibility_are_those_of_exhaustive_search \
	tests/execution/test_control.py tests/execution/test_doubt.py tests/execution/test_edits.py \
	tests/llm/test_open_steps.py tests/testing/test_lints.py tests/views/test_spreadsheets.py \
	tests/api/test_async.py

.PHONY: demo quick test lint build docs notebooks bench clean
.PHONY: bench-temporal bench-wide bench-sequences bench-shops bench-plants

demo: build
	$(BIN)/goap plan domains/rolling-upgrade.yaml

quick: $(DEV_INSTALLED) build
	$(BIN)/pytest -q -n auto --dist worksteal $(QUICK)

test: $(DEV_INSTALLED) build
	$(BIN)/pytest -q -n auto --dist worksteal

lint: $(DEV_INSTALLED) build
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@# A nogil function without `exceptval` takes the GIL after each call, to look for an error.
	! grep -rl --include='*.cpp' 'if (unlikely(__Pyx_ErrOccurredWithGIL()))' build/goap

# Recompiles only what changed, so that a stale extension never hides an edit.
build: $(INSTALLED)
	$(COMPILERS) $(BIN)/python setup.py --quiet build_ext --inplace

docs: $(DEV_INSTALLED)
	$(BIN)/mkdocs build --strict

notebooks: $(DEV_INSTALLED) build
	$(BIN)/jupyter-execute --inplace notebooks/*.ipynb

bench: $(DEV_INSTALLED) build
	$(BIN)/pip install --quiet --no-deps -r benchmarks/requirements.txt
	$(BIN)/python -m benchmarks.suites --plot build/solved.png $(SUITES)

bench-temporal: $(DEV_INSTALLED) build
	$(BIN)/pip install --quiet --no-deps -r benchmarks/requirements.txt
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python -m benchmarks.temporal

bench-wide: $(DEV_INSTALLED) build
	$(BIN)/pip install --quiet --no-deps -r benchmarks/requirements.txt
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python -m benchmarks.wide $(if $(AGAINST),--against $(AGAINST))

bench-sequences: $(DEV_INSTALLED) build
	$(BIN)/pip install --quiet --no-deps -r benchmarks/requirements.txt
	$(BIN)/python -m benchmarks.sequences

bench-shops: $(DEV_INSTALLED) build
	$(BIN)/python -m benchmarks.shops $(SUITES)

bench-plants: $(DEV_INSTALLED) build
	$(BIN)/python -m benchmarks.plants $(SUITES)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -c constraints.txt pip setuptools Cython
	$(COMPILERS) $(BIN)/pip install --quiet -c constraints.txt --no-build-isolation -e .
	touch $@

$(DEV_INSTALLED): $(INSTALLED)
	$(COMPILERS) $(BIN)/pip install --quiet -c constraints.txt --no-build-isolation -e '.[dev]'
	touch $@

clean:
	rm -rf build dist *.egg-info $(INSTALLED) $(DEV_INSTALLED)
	find goap -name '*.so' -delete
