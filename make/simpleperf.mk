# The decoder of simpleperf's lists of symbols is generated from their schema.
SIMPLEPERF_CODEC := $(BUILD)/generated/simpleperf_files.pb-c

$(BUILD)/src/ingest/header/simpleperf_symbols.o: $(SIMPLEPERF_CODEC).h
OBJECTS += $(SIMPLEPERF_CODEC).o

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: src/ingest/header/%.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(SIMPLEPERF_CODEC).o: $(SIMPLEPERF_CODEC).c $(SIMPLEPERF_CODEC).h
	$(CC) $(ALL_CFLAGS) -c -o $@ $<
