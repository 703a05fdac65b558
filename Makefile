# Needs only Python 3.11+, make and a C++ compiler. Everything is installed into $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
DEV_INSTALLED := $(VENV)/.dev-installed

.PHONY: demo test lint build docs notebooks bench bench-shops clean

demo: build
	$(BIN)/goap plan domains/rolling-upgrade.yaml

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
	$(BIN)/python setup.py --quiet build_ext --inplace

docs: $(DEV_INSTALLED) build
	$(BIN)/python docs/write_api.py

notebooks: $(DEV_INSTALLED) build
	$(BIN)/jupyter-execute --inplace notebooks/*.ipynb

bench: $(DEV_INSTALLED) build
	$(BIN)/pip install --quiet --no-deps -r benchmarks/requirements.txt
	$(BIN)/python -m benchmarks.suites --plot build/solved.png $(SUITES)

bench-shops: $(DEV_INSTALLED) build
	$(BIN)/python -m benchmarks.shops $(SUITES)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -c constraints.txt pip setuptools Cython
	$(BIN)/pip install --quiet -c constraints.txt --no-build-isolation -e .
	touch $@

$(DEV_INSTALLED): $(INSTALLED)
	$(BIN)/pip install --quiet -c constraints.txt --no-build-isolation -e '.[dev]'
	touch $@

clean:
	rm -rf build dist *.egg-info $(INSTALLED) $(DEV_INSTALLED)
	find goap -name '*.so' -delete
