# `make fuzz FORMAT=csv` fuzzes the reader of the files in tests/workloads/FORMAT. It needs Clang
# with libFuzzer, and leaves its corpus and any finding in $(BUILD)/fuzz.

FUZZ_CC ?= $(call program,clang-22 clang)
FUZZ_SECONDS ?= 300
FORMAT ?= csv

FUZZ := $(BUILD)/fuzz
FUZZ_SOURCES := tests/fuzz/read_workload.c $(call files,src/readers,*.c) src/workload.c \
                kernels/problem_fields.c $(patsubst %,kernels/runtime/%.c,dtype error problem)

$(FUZZ)/read_workload: $(FUZZ_SOURCES) $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	$(call announce,link,$@)$(FUZZ_CC) $(SOURCE_FLAGS) -O1 -g -fsanitize=fuzzer $(SANITIZERS) \
	    -o $@ $(FUZZ_SOURCES) $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lcsv

.PHONY: fuzz
fuzz: $(FUZZ)/read_workload
	@mkdir -p $(FUZZ)/$(FORMAT)
	G_SLICE=always-malloc G_DEBUG=fatal-warnings $< -max_total_time=$(FUZZ_SECONDS) -timeout=10 \
	    -artifact_prefix=$(FUZZ)/ $(FUZZ)/$(FORMAT) tests/workloads/$(FORMAT)
