PYTHON ?= python3
VENV ?= .venv
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
# The modules that `make install` builds: host for the one that this machine runs, all, or a list.
ISAS ?= host
# The instruction set of `make dev` and of the C++ tests.
ISA ?= baseline

export PATH := $(abspath $(VENV))/bin:$(PATH)
# pip compiles no bytecode here, so Python must keep that of the modules which are really imported.
unexport PYTHONDONTWRITEBYTECODE
PY := $(abspath $(VENV))/bin/python
CMAKE := cmake -G Ninja -DCMAKE_BUILD_TYPE=Release -DPython_EXECUTABLE=$(PY) --log-level=WARNING
# The workers fill the cores, so more threads of BLAS would only wait for each other.
PYTEST := OPENBLAS_NUM_THREADS=1 $(PY) -m pytest -q -p no:cacheprovider -n $(JOBS) --dist worksteal
CTEST := ctest --output-on-failure --no-tests=error -j $(JOBS) --timeout 300
CXX_SOURCES = $(shell find include cpp tests bench examples -name '*.[ch]pp')

.PHONY: demo test install dev test-cpp test-python test-package test-modules test-cpp-sanitized
.PHONY: test-adapters test-headers test-sanitized portability lint format stubs pickles
.PHONY: examples docs figures stress wheel bench bench-solvers bench-cpp bench-linalg system-packages
.NOTPARALLEL:

demo: install $(VENV)/demo.group
	$(PY) examples/lasso.py

test: test-python test-package test-cpp docs

$(PY):
	$(PYTHON) -m venv $(VENV)
	$(PY) -m pip install --quiet "pip>=25.1"

$(VENV)/%.group: pyproject.toml | $(PY)
	$(PY) -m pip install --quiet --no-compile --group $*
	@touch $@

# Keeps its build folder, so that it compiles only what changed.
install: $(VENV)/build.group
	@echo "Building proxbase; the first time takes a few minutes."
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(PY) -m pip install --quiet --no-compile --no-build-isolation \
	  -C build-dir=build/wheel -C cmake.define.PROXBASE_ISAS="$(ISAS)" .

# One module, built into the source tree; use it with PYTHONPATH=python.
dev: $(VENV)/build.group
	$(CMAKE) -B build/dev -DPROXBASE_PYTHON=ON -DPROXBASE_ISAS="$(ISA)" -DPROXBASE_INCREMENTAL=ON \
	  -DCMAKE_LIBRARY_OUTPUT_DIRECTORY=$(CURDIR)/python/proxbase
	cmake --build build/dev -j $(JOBS)

system-packages:
	tools/system_packages.sh libgtest-dev libbenchmark-dev libeigen3-dev libopenblas-dev

test-python: install $(VENV)/test.group
	$(PYTEST) -m "not adapters"

# What is the same on every instruction set: the stubs, the snippets and the examples.
test-package: install $(VENV)/test.group
	$(PYTEST) -m "not adapters" tests/package tests/manual

test-cpp: system-packages $(VENV)/build.group
	$(CMAKE) -B build/cpp -DPROXBASE_TESTS=ON -DPROXBASE_TEST_ISA=$(ISA)
	cmake --build build/cpp -j $(JOBS)
	$(CTEST) --test-dir build/cpp

# Builds every module, and tests those that this machine runs but that test-python leaves out.
test-modules: ISAS = all
test-modules: install $(VENV)/test.group
	others=$$($(PY) -c "from proxbase._loader import available; print(*available()[:-1])") && \
	  for isa in $$others; do PROXBASE_ISA=$$isa $(PYTEST) -m "not adapters" || exit; done

test-adapters: install $(VENV)/test.group $(VENV)/adapters.group
	$(PYTEST) -m adapters tests/python tests/package tests/manual

test-cpp-sanitized: system-packages $(VENV)/build.group
	$(CMAKE) -B build/cpp-sanitized -DPROXBASE_TESTS=ON -DPROXBASE_TEST_ISA=$(ISA) -DPROXBASE_SANITIZE=ON
	cmake --build build/cpp-sanitized -j $(JOBS) --target tests/cpp/all
	$(CTEST) --test-dir build/cpp-sanitized/tests/cpp

test-headers: system-packages $(VENV)/build.group
	$(CMAKE) -B build/cpp -DPROXBASE_TESTS=ON -DPROXBASE_TEST_ISA=$(ISA)
	cmake --build build/cpp -j $(JOBS) --target proxbase_headers

# The compositions, on a module built with ASan and UBSan. Python itself is not, so the sanitizer is
# loaded first, with the C++ library whose exceptions it must see.
SANITIZED_TESTS = crossings call_sequences random_compositions calculus conjugates iterates \
  user_functions borrowing extremes membership unlike_scales sums coordinates prox_jvp short_vectors long_vectors \
  minimize minimize_crossings minimize_path minimize_scales coordinate_descent regression_models
test-sanitized: $(VENV)/build.group $(VENV)/test.group
	$(CMAKE) -B build/sanitized -DCMAKE_BUILD_TYPE=None -DPROXBASE_PYTHON=ON -DPROXBASE_ISAS="$(ISA)" \
	  -DPROXBASE_INCREMENTAL=ON \
	  -DCMAKE_CXX_FLAGS="-Og -g1 -fsanitize=address,undefined -fno-sanitize-recover=all" \
	  -DCMAKE_LIBRARY_OUTPUT_DIRECTORY=$(CURDIR)/build/sanitized/proxbase
	cmake --build build/sanitized -j $(JOBS)
	cp python/proxbase/*.py build/sanitized/proxbase
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
	  ASAN_OPTIONS=detect_leaks=0 PYTHONPATH=build/sanitized \
	  $(PY) -m pytest -q -p no:cacheprovider --capture=sys $(SANITIZED_TESTS:%=tests/python/test_%.py)

# A spread of the C++ tests for each toolchain file in tests/portability.
PLATFORMS ?= arm windows clang
portability: $(VENV)/build.group build/eigen5
	tools/system_packages.sh googletest libeigen3-dev g++-aarch64-linux-gnu qemu-user \
	  g++-mingw-w64-x86-64-posix wine wine64 clang-19 libc++-19-dev libc++abi-19-dev
	for platform in $(PLATFORMS); do \
	  cmake -G Ninja -Wno-deprecated -S tests/portability -B build/$$platform --toolchain $$platform.cmake && \
	  cmake --build build/$$platform -j $(JOBS) && $(CTEST) --test-dir build/$$platform || exit; \
	done

build/eigen5:
	micromamba create --quiet --yes --prefix $(CURDIR)/$@ --channel conda-forge eigen=5

stress: install $(VENV)/test.group
	$(PY) -m pytest -q tests/stress

examples: install $(VENV)/examples.group $(VENV)/adapters.group
	for example in examples/*.py; do echo $$example; MPLBACKEND=agg $(PY) $$example || exit; done

docs: install $(VENV)/docs.group
	PYTHONPATH=tools zensical build --clean --strict

figures: install $(VENV)/examples.group
	$(PY) tools/figures.py

wheel: $(VENV)/wheel.group
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) tools/wheel.sh

# Files that are compiled as one are also checked as one, so that their headers are read once.
TIDY_UNITS = build/lint/cpp/CMakeFiles/*/Unity/*.cxx \
  build/lint/tests/cpp/CMakeFiles/proxbase_tests.dir/Unity/*.cxx \
  build/lint/tests/cpp/CMakeFiles/proxbase_matrix_tests.dir/Unity/*.cxx \
  $(filter-out cpp/bindings/% cpp/families/% tests/cpp/%,$(filter %.cpp,$(CXX_SOURCES)))
lint: system-packages $(VENV)/build.group $(VENV)/lint.group $(VENV)/test.group
	ruff check .
	ruff format --check .
	mypy
	clang-format --dry-run --Werror $(CXX_SOURCES)
	$(CMAKE) -B build/lint -DPROXBASE_PYTHON=ON -DPROXBASE_TESTS=ON -DPROXBASE_BENCHMARKS=ON \
	  -DPROXBASE_ISAS=baseline -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
	printf '%s\n' $(TIDY_UNITS) | xargs -P $(JOBS) -n 1 clang-tidy --quiet -p build/lint

format: $(VENV)/lint.group
	clang-format -i $(CXX_SOURCES)
	ruff format .
	ruff check --fix .

stubs: dev $(VENV)/lint.group
	PYTHONPATH=python $(PY) tools/stubs.py python/proxbase

pickles: dev
	PYTHONPATH=python:tests/python $(PY) tools/pickles.py

bench bench-solvers: ISAS = all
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
