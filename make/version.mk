# For --version: "NAME=VERSION ...". With a space, lintian takes "deflate 1.14" for a copy of zlib.
LIBRARY_VERSIONS = $(foreach name,$(sort $(LIBRARIES) jemalloc libdebuginfod libxxhash), \
	$(name)=$(or $(shell pkg-config --modversion $(name)),unknown))

$(BUILD)/src/cli/commands/version.o $(BUILD)/lint/src/cli/commands/version.c.ok: \
	private ALL_CFLAGS += -DLIBRARY_VERSIONS='"$(strip $(LIBRARY_VERSIONS))"'
