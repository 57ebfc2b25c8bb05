LIBRARIES += ncursesw capstone
# Zydis has no file for pkg-config.
override LDLIBS += -lZydis
