# Every target installs what it needs: Debian packages, then Python packages in .venv.

BUILD := build/dev
JOBS ?= $(shell nproc)
BENCHMARKS ?= tpch joins weblog
FUZZERS ?= pages sql text_queries avro deletion_vectors segments plans
CONCURRENT_TESTS ?= threads warehouse_concurrency index_lifecycle
PG_CONFIG ?= pg_config
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
CXX_SOURCES = $(shell git ls-files --cached --others --exclude-standard '*.h' '*.c' '*.cpp')

export PYTHONPATH := $(CURDIR)/$(BUILD)/python:$(CURDIR)
export PATH := $(CURDIR)/$(BUILD)/bin:$(PATH)

.PHONY: build build-all build-postgres postgres demo test plans sanitize sanitize-memory sanitize-threads
.PHONY: fuzz fuzz-joins fuzz-search fuzz-changes bench lint format wheel install-test clean configure
.NOTPARALLEL:

build: configure  # the shell in build/dev/bin, and the module in build/dev/python
	cmake --build $(BUILD) -j $(JOBS) --target trawl_shell trawl_python

build-all: configure  # the test programs too
	cmake --build $(BUILD) -j $(JOBS)

build-postgres: build  # the extension, for the server that PG_CONFIG describes
	@scripts/setup.sh postgres
	cmake -S postgres -B build/postgres -G Ninja -DPG_CONFIG="$$(command -v $(PG_CONFIG))"
	cmake --build build/postgres -j $(JOBS)

postgres: build-postgres
	$(SUDO) cmake --install build/postgres

demo: build
	$(BIN)/python examples/debian_packages.py --folder build/demo $(ARGS)

test: build-all build-postgres
	@scripts/setup.sh test
	ctest --preset dev -j $(JOBS)
	$(BIN)/python -m pytest $(ARGS)

plans: build  # records the plans of TPC-H and TPC-DS that the tests expect
	@scripts/setup.sh test
	TRAWL_RECORD_PLANS=1 $(BIN)/python -m pytest tests/python/test_plan_stability.py

# Python is not built with a sanitizer, so its library is preloaded, and C++'s for exceptions.
sanitized_pytest = \
  LD_PRELOAD="$$($(CXX) -print-file-name=$(2)) $$($(CXX) -print-file-name=libstdc++.so)" \
  PYTHONPATH=$(CURDIR)/build/$(1)/python:$(CURDIR) PATH=$(CURDIR)/build/$(1)/bin:$$PATH \
  $(BIN)/python -m pytest --capture=sys -o pythonpath="build/$(1)/python ."

sanitize: sanitize-memory sanitize-threads

# ASan's frames are many times as large, and the package test's programs are not built with it.
sanitize-memory:
	@scripts/setup.sh test
	@test -f build/sanitize/build.ninja || cmake --preset sanitize
	cmake --build build/sanitize -j $(JOBS)
	ulimit -s 97000 && ctest --preset sanitize -j $(JOBS) --exclude-regex package
	ulimit -s 97000 && ASAN_OPTIONS=detect_leaks=0 $(call sanitized_pytest,sanitize,libasan.so) $(ARGS)

# TSan sees one process, and refuses threads in a forked child.
sanitize-threads: export TSAN_OPTIONS = halt_on_error=1 ignore_noninstrumented_modules=1
sanitize-threads:
	@scripts/setup.sh test
	@test -f build/$@/build.ninja || cmake --preset $@
	cmake --build build/$@ -j $(JOBS) --target base_test slt trawl_shell trawl_python
	build/$@/tests/base_test
	build/$@/tests/slt tests/slt --set threads=4
	$(call sanitized_pytest,$@,libtsan.so) $(CONCURRENT_TESTS:%=tests/python/test_%.py) \
	  -k "not fork and not processes" $(ARGS)

fuzz: build  # the parsers; the corpora in build/fuzz grow from run to run
	@scripts/setup.sh fuzz
	@test -f build/fuzz/build.ninja || cmake -S fuzz -B build/fuzz -G Ninja -DCMAKE_CXX_COMPILER=clang++-19
	cmake --build build/fuzz -j $(JOBS)
	$(BIN)/python fuzz/seeds.py build/fuzz/corpora
	cd build/fuzz && for name in $(FUZZERS); do \
	  ./fuzz_$$name -max_total_time=180 -timeout=20 -len_control=10 $(ARGS) corpora/$$name || exit; \
	done

fuzz-joins: build  # random queries against PostgreSQL
	@scripts/setup.sh test
	$(BIN)/python tests/python/fuzz_joins.py $(ARGS)

fuzz-changes: build  # random changes to tables against a model
	$(BIN)/python tests/python/fuzz_changes.py $(ARGS)

fuzz-search: build  # random histories of indexed tables against a naive BM25
	@scripts/setup.sh test
	TRAWL_SEARCH_SEEDS=50 $(BIN)/python -m pytest tests/python/test_search_changes.py $(ARGS)

bench: build $(if $(filter postgres%,$(BENCHMARKS)),build-postgres)
	@scripts/setup.sh bench
	for name in $(BENCHMARKS); do $(BIN)/python -m bench.$$name $(ARGS) || exit; done

lint: build-all build-postgres  # the build records which headers each file reads, which keys clang-tidy's cache
	@scripts/setup.sh lint
	@$(BIN)/clang-format --dry-run --Werror $(CXX_SOURCES)
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python scripts/check_layers.py
	$(BIN)/python scripts/clang_tidy.py $(BUILD) $(ARGS)
	$(BIN)/python scripts/clang_tidy.py build/postgres postgres

format:
	@scripts/setup.sh lint
	@$(BIN)/clang-format -i $(CXX_SOURCES)
	$(BIN)/ruff check --quiet --fix-only
	$(BIN)/ruff format

# With the `dev` preset's flags and its name for the compiler, ccache holds every object.
as_dev = CXX=$${CXX:-c++} CMAKE_ARGS=-DTRAWL_WERROR=ON CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS)

wheel:  # and the sdist that it is built from, in dist/
	@scripts/setup.sh wheel
	$(as_dev) $(BIN)/python scripts/build_wheel.py

install-test: wheel
	$(as_dev) scripts/install_test.sh

clean:
	rm -rf build dist

configure:
	@scripts/setup.sh build
	@test -f $(BUILD)/build.ninja || cmake --preset dev
