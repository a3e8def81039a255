# libtiletune is the tuner's own runtime objects. $(LIBRARY) is laid out as it is installed.

LIBRARY := $(BUILD)/library
LIBRARY_OBJECTS := $(filter $(BUILD)/kernels/runtime/%,$(OBJECTS))
LIBRARY_FLAGS := -fPIC -fvisibility=hidden
# Raise the number when a program built against the last release's header would break.
SONAME := libtiletune.so.0
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)

$(LIBRARY_OBJECTS): OWN_FLAGS := $(LIBRARY_FLAGS)
$(LIBRARY_OBJECTS): $(BUILD)/values/LIBRARY_FLAGS

.PHONY: library
library: $(addprefix $(LIBRARY)/,include/tiletune.h lib/libtiletune.a lib/libtiletune.so \
                                 lib/pkgconfig/tiletune.pc)

$(LIBRARY)/include/tiletune.h: kernels/runtime/tiletune.h
	@install -D -m 644 $< $@

$(LIBRARY)/lib/libtiletune.a: $(LIBRARY_OBJECTS) $(BUILD)/values/LIBRARY_OBJECTS
	@mkdir -p $(@D)
	$(archive)

$(LIBRARY)/lib/libtiletune.so: $(LIBRARY_OBJECTS) $(BUILD)/values/LIBRARY_OBJECTS
	@mkdir -p $(@D)
	$(call announce,link,$@)$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--no-undefined \
	    -o $(@D)/$(SONAME) $(filter %.o,$^) -ldl
	@ln -sf $(SONAME) $@

$(LIBRARY)/lib/pkgconfig/tiletune.pc: scripts/tiletune.pc pyproject.toml
	@mkdir -p $(@D)
	@sed 's/@VERSION@/$(VERSION)/' $< >$@
