# make lint    checks the formatting and runs the linters of packages/lint.txt; use -j
# make format  formats the C and C++ sources

LINT_FOLDERS := $(wildcard .ci bench examples fuzz manual scripts src tests)
lint_find = $(sort $(shell find $(LINT_FOLDERS) -type f \( $1 \) -not -path '*/node_modules/*'))
lint_scripts = $(shell find $(LINT_FOLDERS) -type f -executable -not -name '*.sh' -not -name '*.py' \
	-not -path '*/node_modules/*' -exec grep -IlE -m1 '^.!.*\b($1)\b' {} +)

LINT_FORMATTED = $(call lint_find,-name '*.[ch]' -o -name '*.cc' -o -name '*.cpp' -o -name '*.hpp')
LINT_SHELL = $(call lint_find,-name '*.sh' -o -name '*.bash') $(call lint_scripts,sh|bash)
LINT_PYTHON = $(call lint_find,-name '*.py') $(call lint_scripts,python3)
# The programs in tests/programs are input: they may be odd on purpose, or for another CPU.
LINT_STAMPS := $(patsubst %,$(BUILD)/lint/%.ok,$(filter-out tests/programs/%,$(call lint_find,-name '*.c')))
LINT_CFLAGS = $(ALL_CFLAGS) $(TEST_CFLAGS) -Werror

lint: lint-format lint-includes lint-prefetch lint-tricks lint-shell lint-python $(LINT_STAMPS)

define tidy
@mkdir -p $(@D)
@clang-tidy --quiet $< -- $(LINT_CFLAGS) -fno-caret-diagnostics
@touch $@
endef

# An object that was built with -Werror has shown gcc's warnings, and follows its headers.
ifneq ($(filter -Werror,$(CPPFLAGS)),)
$(filter $(BUILD)/lint/src/% $(BUILD)/lint/tests/support/% %_test.c.ok,$(LINT_STAMPS)): \
$(BUILD)/lint/%.c.ok: %.c $(BUILD)/%.o .clang-tidy
	$(tidy)
endif

# clang-tidy also gives clang's own warnings. The objects come first for their generated headers.
$(BUILD)/lint/%.c.ok: %.c .clang-tidy | $(OBJECTS)
	@mkdir -p $(@D)
	@gcc $(LINT_CFLAGS) -fsyntax-only -MMD -MP -MT $@ -MF $(@:.ok=.d) $<
	$(tidy)

lint-format:
	@clang-format --dry-run --Werror $(LINT_FORMATTED)

lint-includes:
	@scripts/check-includes src

# gcc may drop the bare builtin without a word; base/prefetch.h keeps it.
lint-prefetch:
	@! grep -rn __builtin_prefetch src --exclude=prefetch.h

lint-tricks:
	@python3 -B bench/tricks.py --check

lint-shell:
	@shellcheck $(LINT_SHELL)

lint-python:
	@flake8 $(LINT_PYTHON)
	@mypy --strict --scripts-are-modules --cache-dir $(BUILD)/lint/mypy \
		$(filter-out tests/%,$(LINT_PYTHON))

format:
	@clang-format -i $(LINT_FORMATTED)

.PHONY: lint lint-format lint-includes lint-prefetch lint-tricks lint-shell lint-python format
-include $(LINT_STAMPS:.ok=.d)
