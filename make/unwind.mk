LDLIBS += -lZydis
LIBRARIES += jansson

# gcc would pack the walk's registers into vectors, and unpack them at every frame.
$(BUILD)/src/unwind/%.o: ALL_CFLAGS += -fno-tree-slp-vectorize
