# Finds the compiler, LLVM and the libraries: conda-forge's if the set-up has installed them, else
# the system's.

# Where the set-up puts what it downloads. Builds with different BUILD folders can share one.
DEPS ?= $(BUILD)/deps
CONDA := $(abspath $(DEPS))/conda
CUDA_HOME ?= /usr/local/cuda

# The first of these commands that exists, else the first.
program = $(firstword $(foreach name,$(1),$(shell command -v $(name))) $(1))

ifneq ($(wildcard $(CONDA)/complete),)
export PATH := $(CONDA)/bin:$(PATH)
CC := $(CONDA)/bin/gcc
AR := $(CONDA)/bin/gcc-ar
LLVM_CONFIG := $(CONDA)/bin/llvm-config
PKG_CONFIG := $(CONDA)/bin/pkg-config
PYTHON := $(CONDA)/bin/python3
LINKER := -fuse-ld=lld
else
LLVM_CONFIG ?= $(call program,llvm-config-22 llvm-config)
PKG_CONFIG ?= pkg-config
# Debian's Python modules are invisible to a python3 from pyenv or a virtual environment.
PYTHON ?= $(shell python3 -c 'import pytest, jsonschema' 2>/dev/null && echo python3 || \
                  command -v /usr/bin/python3 || echo python3)
# lld links LLVM several times faster than GNU ld.
LINKER ?= $(if $(shell command -v ld.lld),-fuse-ld=lld)
endif

# What the scripts are told. Not exported, so that a sub-make looks again after a set-up.
TOOLCHAIN = CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' LLVM_CONFIG='$(LLVM_CONFIG)' \
            PKG_CONFIG='$(PKG_CONFIG)' DEPS='$(abspath $(DEPS))'

.PHONY: require-build require-test setup-build setup-test
require-build:
	@$(TOOLCHAIN) scripts/setup.sh require build

setup-build:
	@$(TOOLCHAIN) scripts/setup.sh install build

require-test:
	@$(TOOLCHAIN) PYTHON=$(PYTHON) scripts/setup.sh require test

setup-test:
	@$(TOOLCHAIN) PYTHON=$(PYTHON) scripts/setup.sh install build test
