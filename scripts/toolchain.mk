# Finds the compiler, LLVM and the libraries: conda-forge's if the set-up has installed them, else
# the system's.

# Where the set-up puts what it downloads. Builds with different BUILD folders can share one.
DEPS ?= $(BUILD)/deps
CONDA := $(abspath $(DEPS))/conda

# The first of these commands that exists, else the first.
program = $(firstword $(foreach name,$(1),$(shell command -v $(name))) $(1))

ifneq ($(wildcard $(CONDA)/complete),)
PATH := $(CONDA)/bin:$(PATH)
CC := $(CONDA)/bin/gcc
AR := $(CONDA)/bin/llvm-ar
STRIP := $(CONDA)/bin/llvm-strip
LINKER := -fuse-ld=lld
LLVM_CONFIG := $(CONDA)/bin/llvm-config
# Not its wrapper, which takes $PREFIX for the folder to search.
PKG_CONFIG := $(CONDA)/bin/pkg-config.bin
PYTHON := $(CONDA)/bin/python3
CLANG_FORMAT := $(CONDA)/bin/clang-format
CLANG_TIDY := $(CONDA)/bin/clang-tidy
else
ifeq ($(origin CC),default)
CC := $(call program,gcc-16 gcc)
endif
STRIP ?= strip
# lld links LLVM several times faster than GNU ld.
LINKER ?= $(if $(shell command -v ld.lld),-fuse-ld=lld)
LLVM_CONFIG ?= $(call program,llvm-config-22 llvm-config)
PKG_CONFIG ?= pkg-config
# Debian's Python modules are invisible to a python3 from pyenv or a virtual environment.
PYTHON ?= $(shell python3 -c 'import xdist, jsonschema' 2>/dev/null && echo python3 || \
                  command -v /usr/bin/python3 || echo python3)
CLANG_FORMAT ?= $(call program,clang-format-22 clang-format)
CLANG_TIDY ?= $(call program,clang-tidy-22 clang-tidy)
endif

# Only tests use the CUDA toolkit: its headers and ptxas.
export CUDA_HOME ?= /usr/local/cuda
export PATH := $(PATH):$(CUDA_HOME)/bin

# What the scripts are told. Not exported, so that a sub-make looks again after a set-up.
TOOLCHAIN = $(foreach name,CC CPPFLAGS STRIP LLVM_CONFIG PKG_CONFIG CLANG_FORMAT CLANG_TIDY, \
                      $(name)='$($(name))') DEPS='$(abspath $(DEPS))'

.PHONY: require-build require-test setup-build setup-conda setup-test setup-lint setup-judges \
        setup-slurm
require-build:
	@$(TOOLCHAIN) scripts/setup.sh require build

require-test:
	@$(TOOLCHAIN) PYTHON=$(PYTHON) scripts/setup.sh require test

setup-build:
	@$(TOOLCHAIN) scripts/setup.sh install build

setup-conda:
	@$(TOOLCHAIN) scripts/setup.sh conda build

setup-slurm:
	@$(TOOLCHAIN) scripts/setup.sh install slurm

setup-test setup-lint: setup-%:
	@$(TOOLCHAIN) PYTHON=$(PYTHON) scripts/setup.sh install build $*

# Each Triton has a Python of its own, which only the tests that it judges start.
TRITON := $(abspath $(DEPS))/triton
TRITON_3_6 := $(TRITON)-3.6
# AMD's real HIP runtime, for what can be tried without a GPU.
ROCM := $(abspath $(DEPS))/rocm

setup-judges:
	@$(TOOLCHAIN) PYTHON=$(PYTHON) scripts/setup.sh install build test judges
	@$(MAKE) $(TRITON)/complete $(TRITON_3_6)/complete $(ROCM)/complete

$(ROCM)/complete:
	@$(TOOLCHAIN) scripts/setup.sh apart $(ROCM) hip-runtime-amd=6.3
	@touch $@

$(TRITON)/complete: tests/cli/requirements.txt
$(TRITON_3_6)/complete: tests/cli/requirements-triton-3.6.txt
$(TRITON)/complete $(TRITON_3_6)/complete:
	@echo "Installing $< in $(@D) (up to 1 GB)"
	@$(PYTHON) -m venv --clear $(@D)
	@$(@D)/bin/pip install --quiet --disable-pip-version-check --no-compile --requirement $<
	@touch $@
