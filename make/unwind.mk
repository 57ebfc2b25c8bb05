LDLIBS += -lZydis
