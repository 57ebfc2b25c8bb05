# Builds the workloads' programs in the current folder: make -f bench/workloads/Makefile service
SOURCES := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
VPATH := $(SOURCES)service
UNITS := $(basename $(notdir $(sort $(wildcard $(SOURCES)service/*.cpp))))
COMPILE := g++ -std=c++20 -O2 -g -pthread

service: $(UNITS:=.o)
	$(COMPILE) -o $@ $^

service-fp: $(UNITS:=.fp.o)
	$(COMPILE) -o $@ $^

# Over 500 MB of DWARF: the service and many copies of its units that never run. As in any large
# C++ program, many units describe each template, and samples fall in few of them.
service-huge: $(UNITS:=.o)
	$(COMPILE) -Wl,--allow-multiple-definition -o $@ $^ \
		$(foreach copy,$(shell seq 125),$(filter-out main.o,$^))

search: $(SOURCES)search.rs
	rustc --edition=2021 -O -g -o $@ $<

queue: $(SOURCES)queue.c
	gcc -O2 -g -pthread -o $@ $<

%.o: %.cpp
	$(COMPILE) -c -o $@ $<

%.fp.o: %.cpp
	$(COMPILE) -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -c -o $@ $<
