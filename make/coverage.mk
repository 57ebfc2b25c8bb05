# make coverage    runs the tests and lists how many lines of each file in src/ they reach;
#                  needs gcc and packages/coverage.txt

COVERAGE := $(BUILD)/coverage

# Threads race on the counters, which spares them waiting for each other. So gcov may work out a
# branch's count as negative, and gcovr warns of that.
coverage:
	$(RM) -r $(COVERAGE)/html
	mkdir -p $(COVERAGE)/html
	find $(COVERAGE) -name '*.gcda' -delete
	$(MAKE) $(ON_ALL_CORES) check BUILD=$(COVERAGE) CFLAGS='-Og --coverage -fprofile-update=single'
	gcovr --filter src/ --gcov-ignore-parse-errors --sort-uncovered --txt \
		--html-details $(COVERAGE)/html/index.html $(COVERAGE)

.PHONY: coverage
