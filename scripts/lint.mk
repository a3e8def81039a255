# `make lint` and `make format`. A C file that passed is not checked again until it, a header or a
# setting changes.

C_FILES := $(call files,$(FOLDERS) tests,*.[ch])
SHELL_FILES := .ci/run scripts/tune.sbatch $(call files,scripts tests,*.sh)
PYTHON_SOURCES := $(call files,$(FOLDERS) scripts,*.py)
PYTHON_FILES := setup.py $(PYTHON_SOURCES) $(call files,tests,*.py)

# Warnings that the source alone must also pass, as errors.
STRICT_WARNINGS := -Werror -Wcast-align -Wduplicated-branches -Wduplicated-cond -Wlogical-op \
                   -Wold-style-definition -Wredundant-decls

VENV := $(DEPS)/venv
LINT := $(BUILD)/lint
LINT_INPUTS := $(filter %.h,$(C_FILES)) $(BUILD)/values/COMPILE scripts/lint.mk

.PHONY: lint format run-format lint-format lint-includes lint-c lint-python lint-shell lint-types
lint: setup-lint
	@$(MAKE) $(JOBS) --keep-going --output-sync \
	    lint-format lint-includes lint-c lint-python lint-shell lint-types

format: setup-lint
	@$(MAKE) run-format

run-format: $(VENV)/complete
	@$(CLANG_FORMAT) -i $(C_FILES)
	@$(VENV)/bin/ruff check --quiet --select I --fix $(PYTHON_FILES)
	@$(VENV)/bin/ruff format --quiet $(PYTHON_FILES)

lint-format: $(VENV)/complete
	$(call announce,format,C)$(CLANG_FORMAT) --dry-run --Werror $(C_FILES)
	$(call announce,format,Python)$(VENV)/bin/ruff format --quiet --diff $(PYTHON_FILES)

lint-includes:
	$(call announce,check,includes)awk -f scripts/check-includes.awk $(filter-out tests/%,$(C_FILES))

# One benchmark needs the CUDA toolkit's headers.
UNTIDIED := $(if $(wildcard $(CUDA_HOME)/include),,tests/benchmarks/library/replay.c)
lint-c: $(patsubst %.c,$(LINT)/%.tidy,$(filter-out $(UNTIDIED),$(filter %.c,$(C_FILES))))

lint-python: $(VENV)/complete
	$(call announce,check,Python)$(VENV)/bin/ruff check --quiet $(PYTHON_FILES)

lint-shell:
	$(call announce,check,shell)shellcheck $(SHELL_FILES)

lint-types: $(SOURCES:%.c=$(LINT)/%.types) $(VENV)/complete
	$(call announce,types,Python)$(VENV)/bin/mypy --cache-dir $(LINT)/mypy $(PYTHON_SOURCES)

# Clang 22's analyser does not know C23's va_start(). It takes most of the linters' time, so each
# function gets a smaller budget of states than the usual 225,000.
STATES := 20000
$(LINT)/tests/%.tidy: STATES := 4000
ANALYSER_FLAGS = -D__builtin_c23_va_start=__builtin_va_start \
                 -Xclang -analyzer-config -Xclang max-nodes=$(STATES)

$(LINT)/%.tidy: %.c .clang-tidy $(LINT_INPUTS)
	$(call announce,tidy,$<)$(CLANG_TIDY) --quiet $< -- \
	    $(SOURCE_FLAGS) $(TEST_FLAGS) $(DIGEST_FLAGS) $(WARNINGS) -idirafter kernels/runtime \
	    $(ANALYSER_FLAGS) -fno-caret-diagnostics
	@mkdir -p $(@D) && touch $@

# The optimiser's warnings show in the build itself, which CI makes with -Werror.
$(LINT)/%.types: %.c $(LINT_INPUTS)
	$(call announce,types,$<)$(COMPILE) $(DIGEST_FLAGS) $(STRICT_WARNINGS) -fsyntax-only $<
	@mkdir -p $(@D) && touch $@

.PHONY: python-tools
python-tools: $(VENV)/complete

$(VENV)/complete: scripts/requirements.txt
	@echo "Installing $< in $(VENV)"
	@$(PYTHON) -m venv --clear $(VENV)
	@$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@
