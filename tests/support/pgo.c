#include "support/pgo.h"

// perf2bolt goes by the name that it is called by, so Debian's perf2bolt-19 will not do.
const char *require_bolt(const char *program)
{
	const char *path = format("/usr/lib/llvm-19/bin/%s", program);
	return g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) ? path : require_tool(program);
}

static void build_stepper(void)
{
	compile(.source = "stepper.c", .flags = "-O1", .libs = "-lZydis", .output = "stepper");
}

const char *stepper_path(void)
{
	return format("%s/stepper", shared_fixture("stepper", build_stepper));
}

void step_through(const char *compiler, const char *flags)
{
#ifndef __x86_64__
	skip_test("the stepper is for x86-64");
#endif
	run_ok(stepper_path(), "perf.data", "0", "0",
	       compile(.source = "biased.c", .compiler = compiler, .flags = flags));
}

void given_program(const char *path, const char *build_id, int32_t pid)
{
	given_mmap(.pid = pid, .start = BASE, .size = 0x10000, .path = path, .build_id = build_id);
}

void given_samples(uint64_t address, int count, int32_t pid)
{
	for (int i = 0; i < count; i++)
		given_sample(.time = 10, .pid = pid, .ip = address);
}
