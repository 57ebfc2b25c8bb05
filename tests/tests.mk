# make test              installs what the build needs and the small tools, then does `make check`
# make test-all          the same with every tool that a test needs: some GB
# make check             builds and runs all tests
# make check SUITE=NAME  builds and runs only tests/*/NAME_test.c; it takes several names
# tests/support/runner.c lists the settings that the runner takes from the environment.

test_files = $(or $(wildcard tests/*/$1_test.c),$(error there is no tests/*/$1_test.c))
TEST_FILES := $(foreach suite,$(or $(SUITE),*),$(call test_files,$(suite)))
TEST_SUITES := $(TEST_FILES:%.c=$(BUILD)/%.o)
TEST_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))
TEST_OBJECTS := $(TEST_SUITES) $(TEST_SUPPORT)
TEST_RUNNER := $(BUILD)/tests/run$(if $(SUITE),-$(firstword $(shell echo '$(SUITE)' | cksum)))
TEST_CFLAGS = -Itests $(if $(SANITIZE),-DTESTS_ARE_SANITIZED) $(if $(filter %/sandbox.c,$<),-DSOURCE_ROOT='"$(CURDIR)"')
# tests/support/general_walk.c can keep the unwinder from its fast walk, to compare the two.
TEST_LDLIBS = -Wl,--wrap=walk_fast,--undefined=__wrap_walk_fast \
	-Wl,--wrap=look_ahead_take,--undefined=__wrap_look_ahead_take $(shell pkg-config --libs check)
SAMPLER := $(BUILD)/tests/libsampler.so

# -Og, as the tests take longer to optimize than to run.
$(TEST_OBJECTS): $(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(TEST_CFLAGS) -Og -MMD -MP -c -o $@ $<

$(BUILD)/tests/libsupport.a: $(TEST_SUPPORT)
	$(RM) $@
	$(AR) rcs $@ $^

$(TEST_RUNNER): $(TEST_SUITES) $(BUILD)/tests/libsupport.a $(LIBRARY)
	$(CC) $(ALL_LDFLAGS) -o $@ $^ $(TEST_LDLIBS) $(ALL_LDLIBS)

# It is loaded into other programs, so it takes no sanitizer and none of our libraries.
$(SAMPLER): $(wildcard tests/sampler/*.[ch])
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -O2 -g -Wall -Wextra -shared -fPIC -fvisibility=hidden -pthread \
		-Wl,-z,now -o $@ $(filter %.c,$^)

check: export UBSAN_OPTIONS ?= halt_on_error=1:print_stacktrace=1
# By default, TSan sleeps for a second whenever a process exits.
check: export TSAN_OPTIONS ?= suppressions=$(CURDIR)/tests/support/tsan.supp:atexit_sleep_ms=0
check: export LSAN_OPTIONS ?= suppressions=$(CURDIR)/tests/support/lsan.supp:print_suppressions=0
# GLib's own allocator would hide leaks, and hands memory between threads unseen by TSan.
check: export G_SLICE = always-malloc
check: test-programs
	$(TEST_RUNNER)

test-programs: $(TEST_RUNNER) $(SAMPLER) $(PROGRAM) $(if $(SANITIZE),,$(MANUAL_FILES))

# A second make reads the Makefile again, now that pkg-config and the libraries are there.
ON_ALL_CORES = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
test:
	@scripts/install-packages packages/build.txt packages/test.txt
	@scripts/install-packages --optional packages/test-tools.txt
	@$(MAKE) $(ON_ALL_CORES) check

test-all:
	@scripts/install-packages --optional packages/test-*.txt
	@scripts/install-toolchains packages/toolchains.txt
	@$(MAKE) --no-print-directory test

.PHONY: check test test-all test-programs
-include $(TEST_OBJECTS:.o=.d)

include examples/demo.mk
