PYTHON ?= python3
VENV ?= .venv
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
# The instruction set of `make dev` and of the C++ tests.
ISA ?= baseline

export PATH := $(abspath $(VENV))/bin:$(PATH)
PY := $(abspath $(VENV))/bin/python
CMAKE := cmake -G Ninja -DCMAKE_BUILD_TYPE=Release -DPython_EXECUTABLE=$(PY) --log-level=WARNING
CXX_SOURCES = $(shell find include cpp tests bench examples -name '*.[ch]pp')

.PHONY: demo test install dev test-cpp test-python test-package test-sanitized lint format stubs pickles
.PHONY: examples docs figures stress wheel bench bench-solvers bench-cpp bench-linalg system-packages
.NOTPARALLEL:

demo: install $(VENV)/demo.group
	$(PY) examples/lasso.py

test: test-cpp test-python test-package docs lint

$(PY):
	$(PYTHON) -m venv $(VENV)
	$(PY) -m pip install --quiet "pip>=25.1"

$(VENV)/%.group: pyproject.toml | $(PY)
	$(PY) -m pip install --quiet --group $*
	@touch $@

# Keeps its build folder, so that it compiles only what changed.
install: $(VENV)/build.group
	@echo "Building proxbase; the first time takes a few minutes."
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(PY) -m pip install --quiet --no-build-isolation -C build-dir=build/wheel .

# One module, built into the source tree; use it with PYTHONPATH=python.
dev: $(VENV)/build.group
	$(CMAKE) -B build/dev -DPROXBASE_PYTHON=ON -DPROXBASE_ISAS="$(ISA)" \
	  -DCMAKE_LIBRARY_OUTPUT_DIRECTORY=$(CURDIR)/python/proxbase
	cmake --build build/dev -j $(JOBS)

system-packages:
	tools/system_packages.sh

test-cpp: system-packages $(VENV)/build.group
	$(CMAKE) -B build/cpp -DPROXBASE_TESTS=ON -DPROXBASE_TEST_ISA=$(ISA)
	cmake --build build/cpp -j $(JOBS)
	ctest --test-dir build/cpp --output-on-failure -j $(JOBS) --timeout 300

test-python: install $(VENV)/test.group
	$(PY) -c "from proxbase._loader import available; print(*available(), sep='\n')" \
	  | xargs -P $(JOBS) -I {} env PROXBASE_ISA={} $(PY) -m pytest -q -p no:cacheprovider

# What is the same on every instruction set: the stubs, the snippets and the examples.
test-package: install $(VENV)/test.group $(VENV)/lint.group
	$(PY) -m pytest -q -p no:cacheprovider tests/package tests/manual

# The compositions, on a module built with ASan and UBSan. Python itself is not, so the sanitizer is
# loaded first, with the C++ library whose exceptions it must see.
SANITIZED_TESTS = crossings call_sequences random_compositions calculus conjugates iterates \
  user_functions borrowing extremes membership unlike_scales sums coordinates prox_jvp \
  minimize minimize_crossings minimize_path minimize_scales coordinate_descent regression_models
test-sanitized: $(VENV)/build.group $(VENV)/test.group
	$(CMAKE) -B build/sanitized -DCMAKE_BUILD_TYPE=None -DPROXBASE_PYTHON=ON -DPROXBASE_ISAS="$(ISA)" \
	  -DCMAKE_CXX_FLAGS="-Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all" \
	  -DCMAKE_LIBRARY_OUTPUT_DIRECTORY=$(CURDIR)/build/sanitized/proxbase
	cmake --build build/sanitized -j $(JOBS)
	cp python/proxbase/*.py build/sanitized/proxbase
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
	  ASAN_OPTIONS=detect_leaks=0 PYTHONPATH=build/sanitized \
	  $(PY) -m pytest -q -p no:cacheprovider --capture=sys $(SANITIZED_TESTS:%=tests/python/test_%.py)

stress: install $(VENV)/test.group
	$(PY) -m pytest -q tests/stress

examples: install $(VENV)/examples.group
	for example in examples/*.py; do echo $$example; MPLBACKEND=agg $(PY) $$example || exit; done

docs: install $(VENV)/docs.group
	mkdocs build

figures: install $(VENV)/examples.group
	$(PY) tools/figures.py

wheel: $(VENV)/wheel.group
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) tools/wheel.sh

lint: system-packages $(VENV)/build.group $(VENV)/lint.group $(VENV)/test.group
	ruff check .
	ruff format --check .
	mypy
	clang-format --dry-run --Werror $(CXX_SOURCES)
	$(CMAKE) -B build/lint -DPROXBASE_PYTHON=ON -DPROXBASE_TESTS=ON -DPROXBASE_BENCHMARKS=ON \
	  -DPROXBASE_ISAS=baseline -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DPROXBASE_UNITY=OFF
	printf '%s\n' $(filter %.cpp,$(CXX_SOURCES)) | xargs -P $(JOBS) -n 1 clang-tidy --quiet -p build/lint

format: $(VENV)/lint.group
	clang-format -i $(CXX_SOURCES)
	ruff format .
	ruff check --fix .

stubs: dev $(VENV)/lint.group
	PYTHONPATH=python $(PY) tools/stubs.py > build/catalogue.pyi
	mv build/catalogue.pyi python/proxbase/_catalogue.pyi

pickles: dev
	PYTHONPATH=python:tests/python $(PY) tools/pickles.py

bench: install $(VENV)/bench.group
	$(PY) bench/run.py $(ARGS)

# adelie asks for NumPy 1 but runs on 2, and only the data of ISLP are read.
bench-solvers: install $(VENV)/bench-solvers.group
	$(PY) -m pip install --quiet --no-deps adelie ISLP
	$(PY) bench/run.py --solvers $(ARGS)

# The C++ contender, which bench/run.py starts if it finds it.
bench-cpp: system-packages $(VENV)/build.group
	$(CMAKE) -B build/bench -DPROXBASE_BENCHMARKS=ON
	cmake --build build/bench -j $(JOBS)

# Our linear algebra against Eigen's and LAPACK's. Choose the ISA for which LAPACK has kernels.
bench-linalg: system-packages $(VENV)/build.group
	$(CMAKE) -B build/bench -DPROXBASE_BENCHMARKS=ON -DPROXBASE_BENCH_ISA=$(ISA)
	cmake --build build/bench --target proxbase_decompositions
	OPENBLAS_NUM_THREADS=1 build/bench/bench/cpp/proxbase_decompositions $(ARGS)
