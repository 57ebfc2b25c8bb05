// The other tests trust the made-up recordings and the sampler, so real perf checks those two.
#include "support/given.h"
#include "support/sampled.h"

static void given_every_kind_of_record(void)
{
	given_event(.name = "first");
	int second =
		given_event(.name = "second", .sample_type = DWARF_SAMPLE_TYPE | PERF_SAMPLE_ADDR |
							     PERF_SAMPLE_RAW | PERF_SAMPLE_WEIGHT |
							     PERF_SAMPLE_DATA_SRC);
	given_string_feature(GIVEN_ARCH, "x86_64");
	given_comm(.time = 1000, .name = "parent", .exec = true);
	given_mmap(.time = 2000, .start = 0x1000, .size = 0x1000, .path = "/one.so", .v1 = true);
	given_mmap(.time = 3000, .start = 0x2000, .size = 0x1000, .path = "/two.so",
		   .build_id = "0123abcd");
	given_fork(.time = 4000, .pid = 200);
	given_ksymbol(.time = 5000, .start = 0xffffffffc0000000, .size = 64, .name = "bpf_prog");
	given_round();
	given_sample(.time = 6000, .cpu = 1, .period = 7,
		     .chain = WORDS(PERF_CONTEXT_USER, 0x1010, 0x2020));
	given_sample(.time = 7000, .pid = 200, .event = second, .ip = 0x2030, .sp = 0x7000,
		     .stack = WORDS(1, 2), .raw = "raw", .raw_size = 3, .weight = 42);
	given_lost(.time = 8000, .count = 5);
	given_exit(.time = 9000, .pid = 200);
}

TEST_LOOP(perf_reads_made_up_recordings_in_both_layouts, 2 * perf_count())
{
	const char *perf = require_perf(_i / 2);
	given_every_kind_of_record();
	write_recording(.pipe = _i % 2);
	assert_same_text(squeeze(run_ok(perf, "script", "-G", "-F",
					"comm,tid,cpu,time,period,event,ip,dso")),
			 "parent 100 [001] 0.000006: 7 first: 1010 (/one.so)\n"
			 "parent 200 [000] 0.000007: 1 second: 2030 (/two.so)\n");

	const char *dump = run_ok(perf, "report", "-D");
	assert_matches(dump, "MMAP2 100/100: .*<0123abcd>.* r-xp /two.so");
	assert_matches(dump, "KSYMBOL addr ffffffffc0000000 len 64 .* name bpf_prog");
	assert_contains(dump, " 2: 0000000000002020");
	assert_matches(dump, "SP +0x0+7000");
	assert_contains(dump, "ustack: size 16,");
	assert_contains(dump, "weight: 42");
	assert_contains(dump, "lost:5");
	assert_contains(dump, "EXIT(200:200):(100:100)");
}

TEST_LOOP(perf_unwinds_what_the_sampler_records, perf_count())
{
	const char *perf = require_perf(_i);
	struct truth truth = read_truth(
		record_with_sampler(.argv = STRINGS(compile(.source = "threads.c"), "25")));
	const char *script =
		squeeze(run_ok(perf, "script", "--no-inline", "-F", "comm,event,ip,sym"));
	ck_assert_uint_eq(count_occurrences(script, "cpu-clock:"), truth.count);
	assert_matches(script, "^worker-1 .*\n\\w+ leaf\n\\w+ descend\n\\w+ worker$");
	assert_matches(script, "^worker-3 .*\n\\w+ leaf\n(\\w+ descend\n){3}\\w+ worker$");
}

TEST_LOOP(the_truth_holds_the_known_chain, 2)
{
	bool is_static = _i;
	const char *program =
		compile(.source = "callback.c", .flags = is_static ? "-O1 -static" : "-O1 -no-pie",
			.with_sampler = is_static);
	struct truth truth =
		read_truth(record_with_sampler(.argv = STRINGS(program), .linked_in = is_static));
	uint64_t leaf = symbol_address(program, "leaf");
	uint64_t compare = symbol_address(program, "compare");
	const struct true_stack *stack = truth.stacks;
	while (stack < truth.stacks + truth.count &&
	       (stack->frames[0].runtime_addr < leaf || stack->frames[0].runtime_addr >= compare))
		stack++;
	ck_assert_msg(stack < truth.stacks + truth.count, "no sample is in leaf()");

	// In a static program, libgcc is not told of the unwind data of _start.
	ck_assert(stack->sample.complete || is_static);
	ck_assert_uint_eq(stack->sample.reachable_count, stack->sample.frame_count);
	GString *addresses = keep(g_string_new(NULL));
	for (size_t i = 0; i < stack->sample.frame_count; i++)
		g_string_append_printf(addresses, " %" G_GINT64_MODIFIER "x",
				       stack->frames[i].runtime_addr - !stack->frames[i].exact);
	assert_matches(shell_ok("addr2line -fe program %s | sed -n '1~2p' | xargs", addresses->str),
		       "^leaf compare \\S+ search outer main .* _start$");
}
