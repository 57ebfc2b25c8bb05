// Reads the input as a jitdump file. Its last byte picks whether the recording shares its clock.
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/buffer.h"
#include "ingest/each_record.h"
#include "ingest/timeline/jit_code.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void lay_out(struct jit_code *code)
{
	struct address_space *space = NULL;
	for (uint64_t time = 0, next; (next = jit_code_next_time(code)) != UINT64_MAX;
	     time = next) {
		g_assert(next >= time);
		struct address_space *changed = address_space_with(space, jit_code_take_next(code));
		address_space_unref(space);
		space = changed;
	}
	address_space_unref(space);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("jitdump", 0);
	g_assert(fd >= 0 && !write_fully(fd, data, size));
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

	SCOPED(run_destroy) struct run *run = NULL;
	g_assert(!run_create(1, &run));
	struct event event = { .attr = { .use_clockid = size && data[size - 1] & 1,
					 .clockid = CLOCK_MONOTONIC } };
	struct recording recording = { .run = run,
				       .name = "recording",
				       .events = { .all = { &event, 1, 1 }, .have_times = true } };
	struct module_namer *namer = module_namer_create(&recording, recording_each_record);
	struct jit_code *code = jit_code_create(
		&recording, namer, (struct recorded_process){ .pid = 1, .started_at = 2 });
	jit_code_add_file(code, &(struct mmap_record){ .pid = 1, .time = 3, .path = path });
	lay_out(code);
	jit_code_destroy(code);
	module_namer_destroy(namer);
	close(fd);
	return 0;
}
