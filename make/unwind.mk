LDLIBS += -lZydis
LIBRARIES += jansson
