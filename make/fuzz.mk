# make fuzz                    a short, seeded round of every fuzz/NAME.c, under ASan and UBSan
# make fuzz FUZZ_SECONDS=600   runs each for that long, and keeps what it learns for the next time
# make fuzz FUZZ=NAME          only that target
# It needs clang. A target starts from the files that fuzz/NAME.seeds, if there is such a script,
# writes into its current folder. A failing input is left in build/fuzz/NAME.work.

FUZZ ?= $(basename $(notdir $(wildcard fuzz/*.c)))
FUZZ_RUNS ?= 3000
FUZZ_LIMIT = $(if $(FUZZ_SECONDS),-max_total_time=$(FUZZ_SECONDS),-seed=1 -runs=$(FUZZ_RUNS))
SANITIZE_fuzz = $(SANITIZE_address) -fsanitize=fuzzer-no-link
FUZZ_CC ?= clang

fuzz:
	@$(MAKE) --no-print-directory SANITIZE=fuzz CC='$(FUZZ_CC)' $(FUZZ:%=fuzz-%)

$(BUILD)/%.fuzzer: fuzz/%.c $(LIBRARY)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(ALL_LDLIBS)

$(FUZZ:%=fuzz-%): export G_SLICE = always-malloc
$(FUZZ:%=fuzz-%): fuzz-%: $(BUILD)/%.fuzzer
	@$(if $(FUZZ_SECONDS),,$(RM) -r $(BUILD)/$*.work/found)
	@mkdir -p $(BUILD)/$*.work/found $(BUILD)/$*.work/seeds
	@$(if $(wildcard fuzz/$*.seeds),cd $(BUILD)/$*.work/seeds && $(CURDIR)/fuzz/$*.seeds)
	@cd $(BUILD)/$*.work && ../$*.fuzzer $(FUZZ_LIMIT) -timeout=20 -print_funcs=0 found seeds >log 2>&1 || \
		{ tail -n 60 log; exit 1; }
	@echo "$*: $$(tail -n 1 $(BUILD)/$*.work/log)"

.PHONY: fuzz $(FUZZ:%=fuzz-%)
