// --stitch: cut stacks are completed from other samples, but only where those agree.
#include "support/assembled.h"

// Each function's frame is its return address alone, and a copy holds two.
static const char source[] =
	".irp name, leaf, inner, shared, left, right, top\n"
	"function \\name; .cfi_startproc; call *%rax; in_\\name: ret; .cfi_endproc; end \\name\n"
	".endr\n"
	"function _start; .cfi_startproc; .cfi_undefined rip; call top; in_start: hlt; "
	".cfi_endproc\n"
	"end _start\n";

// `chain` is the whole stack, innermost first.
static void given_stack(int32_t tid, const char *chain)
{
	static uint64_t time = 10;
	g_auto(GStrv) names = g_strsplit(chain, " ", -1);
	size_t callers = g_strv_length(names) - 1, copied = MIN(callers, 2);
	uint64_t words[2];
	for (size_t i = 0; i < copied; i++)
		words[i] = label(format("in_%s", names[i + 1]));
	given_sample(.time = time++, .tid = tid, .ip = label(names[0]),
		     .sp = STACK_BASE - 8 * callers, .stack = { words, copied });
}

static const char *first_stack(uint32_t max_stack)
{
	write_recording();
	struct found found = find_stacks(.stitches = true, .max_stack = max_stack);
	return format("%s: %s", found.stacks[0].chain, stack_end_name(found.stacks[0].end));
}

static void given_cut_stack_and_witnesses(int32_t witness)
{
	given_assembled_program(source, 16);
	given_stack(1, "leaf inner shared left top start");
	given_stack(witness, "inner shared left top start");
	given_stack(witness, "shared left top start");
	given_stack(witness, "left top start");
}

TEST(a_cut_stack_is_completed_step_by_step_from_later_samples)
{
	given_cut_stack_and_witnesses(1);
	ck_assert_str_eq(first_stack(0), "leaf < inner < shared < left < top < _start: stitched");
	ck_assert_str_eq(first_stack(4), "leaf < inner < shared < left: stitched");
}

TEST(a_stack_stays_cut_where_samples_disagree)
{
	given_cut_stack_and_witnesses(1);
	for (int i = 0; i < 50; i++)
		given_stack(1, "inner shared left top start");
	given_stack(1, "inner shared right top start");
	ck_assert_str_eq(first_stack(0), "leaf < inner < shared: stack copy too small");
}

TEST(the_same_function_at_another_depth_is_another_frame)
{
	given_cut_stack_and_witnesses(1);
	given_stack(1, "inner shared right top top start");
	assert_contains(first_stack(0), "shared < left < top < _start: stitched");
}

TEST(other_threads_lend_no_callers)
{
	given_cut_stack_and_witnesses(2);
	ck_assert_str_eq(first_stack(0), "leaf < inner < shared: stack copy too small");
}

TEST(stitched_stacks_are_counted_and_marked_even_after_inject)
{
	given_cut_stack_and_witnesses(1);
	write_recording();
	ck_assert_uint_eq(count_occurrences(fastreport_ok("script"), "stitched"), 0);
	struct outcome script = fastreport("script", "--stitch");
	ck_assert_uint_eq(count_occurrences(script.out, "# stitched"), 3);
	assert_contains(script.err, "completed from other samples: 3");
	assert_matches(fastreport_ok("doctor", "--stitch"), " 75.00% +3  stitched$");
	fastreport_ok("inject", "--convert-callchain", "--stitch", "-o", "small.data");
	assert_same_text(fastreport_ok("script", "-i", "small.data"), script.out);
}

TEST(a_pipe_cannot_be_read_twice)
{
	given_cut_stack_and_witnesses(1);
	write_recording(.pipe = true);
	struct outcome outcome = shell("cat perf.data | fastreport report --stitch -i -");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "--stitch goes through the recording twice");
}

TEST(stitched_stacks_are_the_true_ones_for_any_number_of_jobs)
{
	const char *recording =
		record_with_sampler(.argv = STRINGS(compile(.source = "deep.c"), "400"));
	struct found found = find_stacks(.stitches = true);
	assert_true_stacks(found, read_truth(recording));
	ck_assert_uint_gt(count_ends(found, STACK_STITCHED),
			  10 * count_ends(found, STACK_COPY_TOO_SMALL));

	const char *expected = fastreport_ok("script", "--stitch", "--jobs", "1");
	assert_same_text(fastreport_ok("script", "--stitch", "--jobs", "16"), expected);
	assert_same_text(fastreport_ok("report", "--stitch", "--jobs", "3", "--split", "cpu"),
			 fastreport_ok("report", "--stitch", "--jobs", "1"));
}
