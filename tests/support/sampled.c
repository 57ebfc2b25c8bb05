#include "support/sampled.h"

const char *sample_program(const struct sampling *sampling)
{
	const char *output = scratch_path(sampling->output ?: "perf.data");
	const char *preload = sampling->linked_in ? "" : build_path("tests/libsampler.so");
	run_command(.argv = sampling->argv, .must_succeed = true,
		    .env = STRINGS(format("LD_PRELOAD=%s", preload),
				   format("SAMPLER_OUTPUT=%s", output),
				   format("SAMPLER_TRUTH=%d", !sampling->without_truth),
				   format("SAMPLER_STACK_SIZE=%u", sampling->stack_size ?: 8192),
				   format("SAMPLER_FREQUENCY=%u", sampling->frequency ?: 4000)));
	return output;
}

struct truth read_truth(const char *recording)
{
	size_t size;
	const char *bytes = read_file(format("%s" TRUTH_SUFFIX, recording), &size);
	GArray *stacks = keep(g_array_new(false, false, sizeof(struct true_stack)));
	size_t at = 0;
	while (at + sizeof(struct truth_sample) <= size) {
		const struct truth_sample *sample = (const void *)(bytes + at);
		struct true_stack stack = { *sample, (const void *)(sample + 1) };
		g_array_append_val(stacks, stack);
		at += sizeof(*sample) + sample->frame_count * sizeof(struct truth_frame);
	}
	ck_assert_uint_eq(at, size);
	return (struct truth){ (const void *)stacks->data, stacks->len };
}
