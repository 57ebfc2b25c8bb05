# make demo  installs what is missing, records examples/primes.c and shows its call graph.
# The recorder is the tests' sampler, so this needs neither perf nor privileges.

DEMO := $(BUILD)/demo

$(DEMO)/primes: examples/primes.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -o $@ $<

$(DEMO)/perf.data: $(DEMO)/primes $(SAMPLER)
	SAMPLER_OUTPUT=$@ LD_PRELOAD=$(SAMPLER) $<

demo:
	@scripts/install-packages packages/build.txt
	@echo "Building $(PROGRAM), and recording examples/primes.c"
	@$(MAKE) $(ON_ALL_CORES) --silent $(PROGRAM) $(DEMO)/perf.data
	$(PROGRAM) report -i $(DEMO)/perf.data --stdio --no-children -g caller --percent-limit 2

.PHONY: demo
