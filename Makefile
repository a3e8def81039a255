# Builds, tests and packages tiletune. docs/building.md describes the targets and variables.

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g

ifneq ($(filter $(abspath $(BUILD))/%,$(CURDIR)/),)
$(error BUILD=$(BUILD) holds the sources; name a folder of its own)
endif

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:

.PHONY: all
all: $(BUILD)/tiletune library

include scripts/toolchain.mk

# ---- Sources

FOLDERS := kernels db search reports src
files = $(sort $(shell find $(1) -name '$(2)' 2>/dev/null))

SOURCES := $(call files,$(FOLDERS),*.c)
OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out src/main.c,$(SOURCES)))

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/support*.c))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
BENCHMARKS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/benchmarks/*.c))

# The sources that decide what code a config gives. When their digest changes, stored results
# become stale. A new file in kernels/ counts unless it is excluded here.
NOT_GENERATOR := kernels/runtime/% kernels/sim/% kernels/check/% kernels/spec/rule.% \
                 kernels/problem_fields.% kernels/version.%
GENERATOR := $(filter-out $(NOT_GENERATOR),$(call files,kernels,*.[ch])) \
             $(sort $(wildcard $(patsubst %,kernels/runtime/%.[ch],dtype integers launch problem repack)))
GENERATOR_DIGEST := $(shell cat $(GENERATOR) | sha256sum | cut -c1-12)

# ---- Compiling

PACKAGES := glib-2.0 gio-2.0 jansson libxxhash libzstd zlib yaml-0.1
LLVM_COMPONENTS := nvptx amdgpucodegen amdgpuasmparser passes irreader orcjit native

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes \
            -Wmissing-prototypes -Wvla -Wformat=2 -Wundef -Wwrite-strings -Wpointer-arith
INCLUDES := $(shell $(LLVM_CONFIG) --includedir 2>/dev/null) \
            $(patsubst -I%,%,$(shell $(PKG_CONFIG) --cflags-only-I $(PACKAGES) 2>/dev/null))
SOURCE_FLAGS := -std=gnu23 -D_GNU_SOURCE -I. $(addprefix -isystem ,$(sort $(INCLUDES))) $(CPPFLAGS)
# cmocka 2 deprecates assertions whose replacements cmocka 1 lacks.
TEST_FLAGS := -Wno-deprecated-declarations $(addprefix -isystem ,$(wildcard $(CUDA_HOME)/include))
DIGEST_FLAGS := -DGENERATOR_DIGEST=\"$(GENERATOR_DIGEST)\"
COMPILE := $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CFLAGS)

$(BUILD)/%.o: %.c $(BUILD)/values/COMPILE | require-build
	@mkdir -p $(@D)
	$(call announce,compile,$<)$(COMPILE) $(OWN_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/tests/%.o: OWN_FLAGS := $(TEST_FLAGS)
$(patsubst %.c,$(BUILD)/%.o,$(call files,tests,*.c)): $(BUILD)/values/TEST_FLAGS
$(BUILD)/kernels/version.o: OWN_FLAGS := $(DIGEST_FLAGS)
$(BUILD)/kernels/version.o: $(BUILD)/values/GENERATOR_DIGEST

-include $(call files,$(addprefix $(BUILD)/,$(FOLDERS) tests),*.d)

# ---- Linking

# Start-up time decides these flags. LLVM and libstdc++ are static, and the executable is not
# position-independent, so the loader has almost nothing to relocate. The other libraries stay
# shared, as GLib's and libcsv's LGPL asks; a package carries them in lib/tiletune. Only a
# DT_RPATH (--disable-new-dtags) also finds what they need in turn.
LINK := $(CC) $(CFLAGS) $(LINKER) -no-pie -static-libgcc -Wl,--gc-sections,--as-needed \
        -Wl,--disable-new-dtags,-rpath,\$$ORIGIN/../lib/tiletune $(LDFLAGS)
LIBS := $(shell $(LLVM_CONFIG) --link-static --ldflags --libs $(LLVM_COMPONENTS) 2>/dev/null) \
        $(shell $(PKG_CONFIG) --libs $(PACKAGES) 2>/dev/null) -llmdb -lcsv \
        -l:libstdc++.a -lm -ldl -pthread

# Programs link against archives, so each takes only the objects, and the LLVM, that it uses.
CORE := $(BUILD)/libcore.a $(BUILD)/values/LINK $(BUILD)/values/LIBS
link = $(call announce,link,$@)$(LINK) -o $@ $(filter %.o,$^) $(OWN_LIBS) $(BUILD)/libcore.a $(LIBS)
archive = $(call announce,archive,$@)rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)

$(BUILD)/libcore.a: $(OBJECTS) $(BUILD)/values/OBJECTS
	$(archive)

$(BUILD)/libsupport.a: $(UNIT_SUPPORT) $(BUILD)/values/UNIT_SUPPORT
	$(archive)

$(BUILD)/tiletune: $(BUILD)/src/main.o $(CORE)
	$(link)

$(UNIT_TESTS) $(TEST_TOOLS) $(BENCHMARKS): %: %.o $(CORE)
	$(link)

$(UNIT_TESTS): $(BUILD)/libsupport.a
$(UNIT_TESTS): OWN_LIBS := $(BUILD)/libsupport.a -lcmocka

# A tiletune whose compiler plants faults.
$(BUILD)/tests/tools/tiletune_planted: $(BUILD)/src/main.o
$(BUILD)/tests/tools/tiletune_planted: OWN_LIBS := -Wl,--wrap=compile_product,--wrap=invariance_check

# A tiletune with make-believe GPUs.
FAKED := gpu_device_open gpu_device_list tt_library_open verify verify_device compile_product \
         compile_checks assembler_run race
$(BUILD)/tests/tools/tiletune_fake: $(BUILD)/src/main.o
$(BUILD)/tests/tools/tiletune_fake: OWN_LIBS := $(FAKED:%=-Wl,--wrap=%)

# The double of AMD's libraries, and a tiletune that runs its kernels.
HIP_DOUBLE := $(BUILD)/tests/tools/libhip_double.so
$(HIP_DOUBLE): $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/tools/hip_double/*.c))
	$(call announce,link,$@)$(CC) $(CFLAGS) $(LINKER) -shared $(LDFLAGS) -o $@ $^ \
	    $(shell $(PKG_CONFIG) --libs glib-2.0)
$(BUILD)/tests/tools/hip_double/%.o: OWN_FLAGS := -fPIC
$(BUILD)/tests/tools/tiletune_hip: $(BUILD)/src/main.o $(HIP_DOUBLE)
$(BUILD)/tests/tools/tiletune_hip: OWN_LIBS := -Wl,--export-dynamic-symbol=hip_engine \
    -Wl,--wrap=compile_product,--wrap=compile_checks,--wrap=assembler_run

include scripts/library.mk

# ---- Testing

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# `test` and `demo` may install a toolchain, which only a fresh make can see.
.PHONY: test demo check check-unit sanitize run-demo benchmarks
test: setup-test
	@$(MAKE) $(JOBS) check

demo: setup-build
	@$(MAKE) $(JOBS) run-demo

check: require-test $(BUILD)/tiletune library $(TEST_TOOLS) $(UNIT_TESTS)
	@TILETUNE=$(abspath $(BUILD))/tiletune TILETUNE_TOOLS=$(abspath $(BUILD))/tests/tools \
	    TILETUNE_LIBRARY=$(abspath $(LIBRARY)) CC='$(CC)' TILETUNE_ROCM=$(ROCM) \
	    TILETUNE_TRITON=$(TRITON)/bin/python TILETUNE_TRITON_3_6=$(TRITON_3_6)/bin/python \
	    PYTHON=$(PYTHON) scripts/run-tests.sh $(UNIT_TESTS) tests/gpu tests/cli

check-unit: $(UNIT_TESTS)
	@scripts/run-tests.sh $^

# GLib's slice allocator would hide leaks and overruns from ASan.
sanitize:
	@G_SLICE=always-malloc UBSAN_OPTIONS=print_stacktrace=1 $(MAKE) $(JOBS) check-unit \
	    BUILD=$(BUILD)/sanitize DEPS=$(DEPS) CFLAGS='-Og -g1 $(SANITIZERS)'

run-demo: $(BUILD)/tiletune
	@scripts/demo.sh $< $(BUILD)/demo

benchmarks: $(BENCHMARKS)

include scripts/lint.mk
include scripts/fuzz.mk

# ---- Packaging

PACKAGE = $(TOOLCHAIN) LIBRARY=$(LIBRARY) scripts/package.sh

.PHONY: install dist dist-native dist-tests clean
install: $(BUILD)/tiletune library
	@$(PACKAGE) install '$(DESTDIR)$(PREFIX)' $<

# A program needs the glibc that it was built against, and only conda-forge's is old enough. Unless
# that toolchain is in use already, `dist` is a second build, in folders of its own.
DIST := $(BUILD)/tiletune-dist.tar.gz
ifeq ($(wildcard $(CONDA)/complete),)
PORTABLE := BUILD=$(BUILD)/portable DEPS=$(DEPS)/portable
endif

dist:
	@echo "Building for old glibc, with conda-forge's toolchain; 'make dist-native' is quicker"
	@$(MAKE) setup-conda $(PORTABLE)
	@$(MAKE) $(JOBS) dist-native $(PORTABLE) DIST=$(DIST)

dist-native: $(BUILD)/tiletune library
	@$(PACKAGE) archive $(DIST) $<

# LLVM makes each tiletune large, so the one that plants faults on request serves as both.
dist-tests: $(BUILD)/tests/tools/tiletune_planted \
            $(filter-out $(addprefix $(BUILD)/tests/tools/,tiletune_% hip_%),$(TEST_TOOLS))
	@$(PACKAGE) test-archive $(BUILD)/tiletune-dist-tests.tar.gz $^
dist-tests: | library

# Keeps what the set-up downloaded.
clean:
	rm -rf $(addprefix $(BUILD)/,$(FOLDERS) tests library values lint sanitize fuzz portable demo \
	    libcore.a libsupport.a test.log tiletune tiletune-dist.tar.gz tiletune-dist-tests.tar.gz)

# ---- Helpers

# Prints a short line in place of a command; V=1 prints the command.
announce = $(if $(V),,@printf '%-8s %s\n' $(1) $(2); )

# All the cores, unless the caller chose a number.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# values/NAME changes when the variable NAME does, so a rule can depend on a variable.
$(BUILD)/values/%: FORCE
	@mkdir -p $(@D)
	@echo '$($*)' | cmp -s - $@ || echo '$($*)' >$@

.PHONY: FORCE
