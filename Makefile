# make            builds build/fastreport; installs nothing
# make demo       shows a call graph of a small example
# make test       runs the tests (SANITIZE=address or thread: under that sanitizer)
# make bench      times fastreport beside perf
# make install    honours PREFIX and DESTDIR; make/install.mk also has dist and deb

VERSION := 0.1.0
PREFIX ?= /usr/local
BUILD ?= build$(if $(SANITIZE),/$(SANITIZE))
CFLAGS ?= $(if $(SANITIZE),-Og -g1,-O2 -g)

PROGRAM := $(BUILD)/fastreport
LIBRARY := $(BUILD)/libfastreport.a
SOURCES := $(sort $(shell find src -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
# Linked whole, as subcommands register themselves.
CLI := $(filter $(BUILD)/src/cli/%,$(OBJECTS))

LIBRARIES := glib-2.0 libdw libelf liburcu-bp liburcu-cds popt libzstd liblzma zlib

SANITIZE_address := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZE_thread := -fsanitize=thread
# The tests start thousands of processes. These spare each one relocating the sanitizers' tables,
# and searching a second run-time library for leaks. clang links its own statically as it is.
LINK_address = -no-pie $(if $(findstring clang,$(shell $(CC) --version)),,-static-libasan -static-libubsan)
# A sanitizer brings its own malloc.
ALLOCATOR := $(if $(SANITIZE),,-Wl,-u,malloc,--push-state,--no-as-needed -ljemalloc -Wl,--pop-state)

# To load these would take 40% of the program's start, so it gets a copy of each that has an archive.
# They are those whose licences allow that, and that no other library would load anyway.
BUILT_IN ?= $(if $(SANITIZE),,jemalloc sqlite3 ncursesw tinfo popt inih jansson protobuf-c deflate)
has_archive = $(filter /%,$(shell $(CC) -print-file-name=lib$1.a))
built_in = $(if $(and $(filter $1,$(BUILT_IN)),$(call has_archive,$1)),-l:lib$1.a)

# pkg-config is asked at first use, as `make demo` and `make test` may have to install it.
once = $(eval $1 := $$(shell $2))$($1)
LIBRARY_CFLAGS = $(call once,LIBRARY_CFLAGS,pkg-config --cflags $(LIBRARIES) | sed 's/-I/-isystem /g')
LIBRARY_LIBS = $(call once,LIBRARY_LIBS,pkg-config --libs $(LIBRARIES))

ALL_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -D_GNU_SOURCE -DFASTREPORT_VERSION='"$(VERSION)"' \
	-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72 \
	-Isrc -I$(BUILD)/generated $(LIBRARY_CFLAGS) $(SANITIZE_$(SANITIZE)) $(CPPFLAGS) $(CFLAGS)
ALL_LDFLAGS = -pthread -Wl,--as-needed $(SANITIZE_$(SANITIZE)) $(LINK_$(SANITIZE)) $(CFLAGS) $(LDFLAGS)
ALL_LDLIBS = $(ALLOCATOR) $(LIBRARY_LIBS) -liberty -lm $(LDLIBS)

.PHONY: all clean
.DELETE_ON_ERROR:

all: $(PROGRAM)

# These may add to LIBRARIES and OBJECTS.
include $(wildcard make/*.mk)

$(PROGRAM): $(CLI) $(LIBRARY)
	$(CC) $(ALL_LDFLAGS) -o $@ $^ $(foreach flag,$(ALL_LDLIBS),$(or $(call built_in,$(flag:-l%=%)),$(flag)))

$(LIBRARY): $(filter-out $(CLI),$(OBJECTS))
	$(RM) $@
	$(AR) rcs $@ $^

$(BUILD)/src/%.o: src/%.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

clean:
	$(RM) -r $(BUILD)

include $(wildcard tests/tests.mk bench/bench.mk)

# To parse glib.h is a quarter of a file's work. `make lint` shows if a file fails to include it.
ifneq ($(SANITIZE)$(filter true,$(CI)),)
$(BUILD)/common.h.gch:
	@mkdir -p $(@D)
	echo '#include <glib.h>' >$(@:.gch=)
	$(CC) $(ALL_CFLAGS) -xc-header -o $@ $(@:.gch=)

$(OBJECTS) $(TEST_OBJECTS): private ALL_CFLAGS += -include $(BUILD)/common.h
$(OBJECTS) $(TEST_OBJECTS): | $(BUILD)/common.h.gch
endif

-include $(OBJECTS:.o=.d)
