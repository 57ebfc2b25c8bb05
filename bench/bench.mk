# make bench PERF='/opt/perf-7.2/perf /usr/bin/perf' BENCH_FLAGS='--only report script'
# It needs the packages in bench/packages.txt; `bench/run.py --help` lists the flags.
PERF ?= perf
BENCH_DATA ?= build/bench
BENCH_FLAGS ?=

.PHONY: bench
bench: $(PROGRAM)
	bench/run.py --fastreport $(PROGRAM) $(addprefix --perf ,$(PERF)) --data '$(BENCH_DATA)' \
		$(BENCH_FLAGS)
