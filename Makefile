BUILD ?= build
LLVM_CONFIG ?= llvm-config-22
PACKAGES := glib-2.0 gio-2.0 jansson lmdb libxxhash

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes \
            -Wmissing-prototypes -Wvla -Wformat=2
PROJECT_FLAGS := -std=gnu17 -D_GNU_SOURCE -I. -isystem $(shell $(LLVM_CONFIG) --includedir) \
                 $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
LIBS := -Wl,--gc-sections,--as-needed $(shell pkg-config --libs $(PACKAGES)) -lcsv \
        $(shell $(LLVM_CONFIG) --link-static --ldflags --libs nvptx passes) -lstdc++ -lz -lzstd -lm -ldl

SOURCES := $(filter-out src/main.c,$(shell find kernels db search reports src -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
GENERATOR := $(sort $(wildcard kernels/emit/* kernels/layout/* kernels/plan* kernels/compile.*))

$(BUILD)/tiletune: $(BUILD)/src/main.o $(BUILD)/libcore.a
	$(CC) $(CFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/tests/%: $(BUILD)/tests/%.o $(BUILD)/libcore.a
	$(CC) $(CFLAGS) -o $@ $^ -lcmocka $(LIBS)

$(BUILD)/libcore.a: $(OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/kernels/version.o: $(GENERATOR)
$(BUILD)/kernels/version.o: PROJECT_FLAGS += \
    -DGENERATOR_DIGEST='"$(shell cat $(GENERATOR) </dev/null | sha256sum | cut -c1-12)"'

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP -c -o $@ $<

.SECONDARY:
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
