# The encoder and decoder of pprof's messages are generated from their schema.
LIBRARIES += libprotobuf-c
PPROF_CODEC := $(BUILD)/generated/pprof.pb-c

$(filter $(BUILD)/src/pprof/%,$(OBJECTS)): $(PPROF_CODEC).h
OBJECTS += $(PPROF_CODEC).o

$(BUILD)/generated/%.pb-c.c $(BUILD)/generated/%.pb-c.h: src/pprof/%.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(PPROF_CODEC).o: $(PPROF_CODEC).c $(PPROF_CODEC).h
	$(CC) $(ALL_CFLAGS) -c -o $@ $<
