// The fields of tracepoints as sort keys, in --where and as --weight. A saved profile must give
// what its recording gives.
#include "support/command.h"
#include "support/given_tracepoints.h"
#include "support/tmux.h"

#define TEXT 0xffffffff81000000
#define HEAP 0xffff888004c1e000

struct task_switch {
	char next_comm[16];
	int64_t state;
	int32_t cpu, padding;
};

struct allocation {
	uint64_t call_site, ptr;
	int64_t bytes;
	uint64_t args[2];
	uint16_t name_offset, name_size;
	char name[12];
};

#define SWITCH_FIELDS                                                                              \
	FIELD("char next_comm[16]", 8, 16, 1)                                                      \
	FIELD("long state", 24, 8, 1) FIELD("int target", 32, 4, 1)
#define SWITCH_PRINT                                                                               \
	"\"next_comm=%s state=%s%s, target=%03d\", REC->next_comm, REC->state & 3 ? "              \
	"__print_flags(REC->state & 3, \"|\", { 1, \"S\" }, { 2, \"D\" }) : \"R\", "               \
	"REC->state & 4 ? \"+\" : \"\", REC->target"
#define ALLOCATION_FIELDS                                                                          \
	FIELD("unsigned long call_site", 8, 8, 0)                                                  \
	FIELD("const void * ptr", 16, 8, 0)                                                        \
	FIELD("long bytes", 24, 8, 1)                                                              \
	FIELD("unsigned long args[2]", 32, 16, 0) FIELD("__data_loc char[] name", 48, 4, 1)
// What is printed as `bytes` depends on another field, so that one is shown as its number.
#define ALLOCATION_PRINT                                                                           \
	"\"call_site=%pS ptr=%p bytes=%ld\", (void *)REC->call_site, REC->ptr, "                   \
	"REC->ptr ? REC->bytes : 0"

enum {
	SWITCH,
	SWITCH_BACK,
	ALLOCATE,
	CLOCK
};

#define given_switch(index, at, ...)                                                               \
	given_sample(.time = (at), .ip = 0x10, TRACE_DATA(index, struct task_switch, __VA_ARGS__))
#define given_allocation(at, site, pointer, size, text)                                            \
	given_sample(.time = (at), .chain = WORDS(PERF_CONTEXT_KERNEL, site), .kernel = true,      \
		     TRACE_DATA(ALLOCATE, struct allocation, site, pointer, size, { 7, pointer },  \
				52, sizeof(text), text))

static void given_events(void)
{
	given_tracepoint("sched:switch", .fields = SWITCH_FIELDS, .print = SWITCH_PRINT);
	given_tracepoint("sched:switch_back", .fields = SWITCH_FIELDS, .print = SWITCH_PRINT);
	given_tracepoint("kmem:allocate", .fields = ALLOCATION_FIELDS, .print = ALLOCATION_PRINT,
			 .sample_type = CHAIN_SAMPLE_TYPE);
	given_event(.sample_type = FLAT_SAMPLE_TYPE);
	given_comm(.name = "app");
	given_ksymbol(.start = TEXT, .size = 0x100, .name = "open_file");
	given_ksymbol(.start = TEXT + 0x100, .size = 0x100, .name = "grow_table");
}

static void record_and_save(void)
{
	given_events();
	given_switch(SWITCH, 1, "postgres\0stale", 1, 1, 11);
	given_switch(SWITCH, 2, "postgres\0other", 1, 1, 22);
	given_switch(SWITCH, 3, "postgres", 2, 1, 33);
	given_switch(SWITCH, 4, "Web \"x\\\033", 4, 12, 44);
	given_switch(SWITCH_BACK, 5, "0", 2, -1, 0);
	given_allocation(6, TEXT + 2, HEAP, 100, "inode");
	given_allocation(7, TEXT + 2, HEAP + 64, 100, "inode");
	given_allocation(8, TEXT + 0x104, 0, 4096, "");
	given_sample(.time = 9, .event = CLOCK, .ip = 0x10);
	write_recording();
	fastreport_ok("merge", "perf.data", "-o", "saved");
}

// The titles and rows of all tables, on one line.
static const char *tables(const char *input, const char *flags)
{
	return shell_ok("fastreport report -i %s --no-children -g none -F sample %s | "
			"grep -v '^#\\?$\\|^# [.TE]\\|^# Samples:' | tr -s ' \\n' ' '",
			input, flags);
}

#define ONLY(event) " --event " event

static const struct {
	const char *flags, *tables;
} reports[] = {
	{ "-s .state",
	  "# Samples state 2 S 1 D 1 R+ # Samples state 1 D # Samples 3 # Samples 1 " },
	{ "-s switch.state/raw",
	  "# Samples state 2 1 1 2 1 4 # Samples 1 # Samples 3 # Samples 1 " },
	{ "-s %2.target,.target" ONLY("sched:switch_back"), "# Samples target target 1 -01 -01 " },
	{ "-s comm,sched:switch.next_comm" ONLY("sched:switch"),
	  "# Samples Command next_comm 1 app Web \"x\\\\x1b 3 app postgres " },
	{ "-s call_site,bytes,name" ONLY("kmem:allocate"),
	  "# Samples call_site bytes name 1 grow_table+0x4 4096 2 open_file+0x2 100 inode " },
	{ "-s 'back.*'" ONLY("sched:switch_back,cpu-clock"),
	  "# Samples next_comm state target 1 0 D -01 # Samples 1 " },
	{ "-s trace_fields --raw-trace" ONLY("sched:switch_back"),
	  "# Samples next_comm state target 1 0 2 -01 " },
	{ "-s trace --raw-trace" ONLY("sched:switch_back"),
	  "# Samples Trace output 1 next_comm=0 state=2 target=-01 " },
	{ "-s .state --where 'state == 2 && next_comm ~ \"post*\"'", "# Samples state 1 D " },
	{ "-s comm --where 'target < 0 || name == \"\"'",
	  "# Samples Command 1 app # Samples Command 1 app " },
	{ "-s name --where 'COMM == \"app\" && !(bytes > 100)'", "# Samples name 2 inode " },
	{ "-s name,period --weight bytes", "# Samples name Period 1 4096 2 inode 200 " },
	{ "-s period --weight switch.target --where 'state != 2'", "# Samples Period 3 14 " },
};

TEST_EACH(fields_make_rows_filter_and_weigh_in_a_recording_as_in_its_profile, reports)
{
	const char *folder = shared_fixture("fields", record_and_save);
	const char *flags = reports[_i].flags;
	ck_assert_str_eq(tables(format("%s/perf.data", folder), flags), reports[_i].tables);
	assert_same_text(shell_ok("fastreport report -i %s/saved %s", folder, flags),
			 shell_ok("fastreport report -i - %s <%s/perf.data", flags, folder));
}

#define SWITCH_HAS "sched:switch has next_comm, state, target"

static const char *const mistakes[][2] = {
	{ "-s stat_", "'stat_' is neither a sort key nor a field in .*: " SWITCH_HAS "; sched:" },
	{ "-s sched:switch.bytes", "has no field 'bytes': " SWITCH_HAS "$" },
	{ "-s swi.state", "'swi' may be sched:switch or sched:switch_back" },
	{ "-s 'irq.*'", "has no event 'irq': " SWITCH_HAS },
	{ "-s cpu-clock.state", "has no field 'state', as that event has none" },
	{ "--where 'size > 1'", "--where: .* has no field 'size': " SWITCH_HAS },
	{ "--where 'state = 1'", "--where: expected .* at '= 1'; in .*, " SWITCH_HAS },
	{ "--where 'state == \"S\"'", "'state' is a number" },
	{ "--where 'name == 1'", "'name' is a string" },
	{ "--where 'args == 1'", "'args' is an array" },
	{ "--weight size", "--weight: .* has no field 'size': " SWITCH_HAS },
	{ "--weight name", "'name' is no number" },
	{ "--weight bytes --off-cpu", "--weight cannot be used with --off-cpu" },
};

TEST_EACH(a_mistake_is_an_error_that_lists_the_fields, mistakes)
{
	const char *folder = shared_fixture("fields", record_and_save);
	for (const char *const *input = STRINGS("perf.data", "saved"); *input; input++) {
		struct outcome outcome =
			shell("fastreport report -i %s/%s %s", folder, *input, mistakes[_i][0]);
		ck_assert_int_eq(outcome.status, 2);
		assert_matches(outcome.err, mistakes[_i][1]);
	}
}

TEST(where_holds_for_script_and_inject)
{
	record_and_save();
	const char *lines = fastreport_ok("script", "-F", "event,trace", "--where", "state & 6");
	ck_assert_uint_eq(count_occurrences(lines, "\n"), 3);
	assert_lacks(lines, "state=S");
	assert_same_text(shell_ok("fastreport inject --where 'state & 6' | fastreport script -i - "
				  "-F event,trace"),
			 lines);
}

TEST(a_field_weighs_stacks_and_is_not_added_to_counts)
{
	record_and_save();
	const char *folded = "app;grow_table 4096\napp;open_file 200\n";
	assert_same_text(fastreport_ok("export", "--format", "folded", "--weight", "bytes"),
			 folded);
	assert_contains(shell_ok("fastreport flamegraph --format svg --weight bytes -o -"), "4096");
	fastreport_ok("merge", "perf.data", "--weight", "bytes", "--drop", "trace", "-o",
		      "weighed");
	assert_same_text(shell_ok("fastreport export --format folded -i weighed --weight bytes "
				  "--event kmem:allocate"),
			 folded);
	assert_contains(fastreport("export", "--format", "firefox", "--weight", "bytes").err,
			"--weight is not for --format firefox");
	const char *both = fastreport_ok("report", "-i", "weighed", "-i", "saved", "-s", "comm");
	assert_contains(both, "'kmem:allocate.bytes'\n# Event count (approx.): 4296\n");
	assert_contains(both, "'kmem:allocate'\n# Event count (approx.): 3\n");
}

TEST(negative_values_and_pointers_weigh_nothing)
{
	record_and_save();
	for (const char *const *flags =
		     STRINGS("-i perf.data --weight ptr", "-i saved --weight ptr",
			     "-i saved --weight back.target");
	     *flags; flags++) {
		struct outcome outcome = shell("fastreport report -s comm %s", *flags);
		assert_contains(outcome.out, "Event count (approx.): 0\n");
		assert_contains(outcome.err, "negative values and kernel pointers weigh 0");
	}
}

TEST(weights_that_overflow_fail_a_strict_run)
{
	given_events();
	for (int i = 0; i < 3; i++)
		given_allocation(1 + i, TEXT, 0, INT64_MAX, "");
	write_recording();
	fastreport_ok("merge", "perf.data", "-o", "saved");
	for (const char *const *input = STRINGS("perf.data", "saved"); *input; input++) {
		struct outcome outcome =
			fastreport("report", "-i", *input, "--weight", "bytes", "--strict");
		ck_assert_int_ne(outcome.status, 0);
		assert_contains(outcome.err, "too large to add up");
	}
}

TEST(a_saved_profile_has_no_kernel_pointers_among_its_fields)
{
	record_and_save();
	assert_contains(tables("perf.data", "-s ptr,args"), "0xffff888004c1e000 ARRAY[07,");
	assert_contains(tables("saved", "-s ptr,args"),
			"2 [pointer] ARRAY[07, 00, 00, 00, 00, 00, 00, 00, [pointer]] ");
	ck_assert_str_eq(shell_ok("zcat saved | grep -aci 'ffff[8f]\\|ff, ff\\|18446' || true"),
			 "0\n");
	struct outcome outcome = fastreport("report", "-i", "saved", "--where", "ptr != 0");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "lacks the kernel pointers in 'ptr'; use the recording");
}

TEST(nor_has_it_those_of_a_32_bit_kernel)
{
	given_events();
	given_allocation(1, 0xc1000002, 0xc4c1e000, 3500000000, "");
	write_recording();
	fastreport_ok("merge", "perf.data", "-o", "saved");
	assert_contains(tables("saved", "-s ptr,bytes"), "1 [pointer] 3500000000 ");
	ck_assert_str_eq(shell_ok("zcat saved | grep -aci 'c4c1e\\|c1, c4\\|c100000' || true"),
			 "0\n");
}

TEST(dropping_the_trace_drops_the_fields)
{
	record_and_save();
	fastreport_ok("merge", "saved", "--drop", "trace", "-o", "bare");
	ck_assert_str_eq(shell_ok("zcat bare | grep -ac postgres || true"), "0\n");
	for (const char *const *flags =
		     STRINGS("-s state", "--where 'state == 1'", "--weight bytes");
	     *flags; flags++)
		assert_contains(shell("fastreport report -i bare %s", *flags).err,
				"needs the fields of tracepoints, which the");
}

TEST(the_browser_gives_each_event_its_own_columns)
{
	record_and_save();
	start_in_terminal("fastreport -i saved -s comm,trace_fields");
	wait_for("Command +next_comm +state +target\n +50.00% +app +postgres +S +001$");
	send_keys("Down", "t", "Tab");
	wait_for("switch_back.*\n.*\n +100.00% +app +0 +D +-01$");
	send_keys("Tab");
	wait_for("Command +call_site +ptr +bytes");
	send_keys("Down", "Enter", "Tab");
	wait_for("cpu-clock.*\n.* Command\n");
	send_keys("q");
	finish_in_terminal(0);
}

TEST(json_has_numbers_as_numbers)
{
	record_and_save();
	const char *json =
		fastreport_ok("export", "--format", "json", "-s", "next_comm,state,target,bytes");
	assert_contains(json, "{\"next_comm\":\"0\",\"state\":\"D\",\"target\":-1,\"self\":");
	assert_contains(json, "{\"bytes\":4096,\"self\":");
}

TEST(diff_matches_rows_by_fields_whatever_their_offsets)
{
	record_and_save();
	forget_recording();
	given_tracepoint("sched:switch", .fields = FIELD("char state", 8, 1, 1),
			 .print = "\"state=%s\", REC->state == 1 ? \"S\" : \"D\"");
	given_sample(.time = 1, TRACE_DATA(SWITCH, char, 2));
	write_recording(.path = "new.data");
	const char *diff = squeeze(fastreport_ok("diff", "saved", "new.data", "-s", "state"));
	assert_matches(diff, "^25.00% \\+75.00%~? D$");
	assert_matches(diff, "^50.00% -50.00%~? S$");
}

TEST(a_field_keeps_its_name_beside_the_key_of_perfs_latency)
{
	given_tracepoint("block:done", .fields = FIELD("int latency", 8, 4, 1),
			 .print = "\"latency=%d\", REC->latency");
	given_sample(.time = 1, TRACE_DATA(SWITCH, int32_t, 42));
	write_recording();
	ck_assert_str_eq(tables("perf.data", "-s latency"), "# Samples latency 1 42 ");
}

TEST(a_field_outside_its_record_is_missing)
{
	given_events();
	given_sample(.time = 1, TRACE_DATA(SWITCH, uint32_t, 'a'));
	given_switch(SWITCH, 2, "sh", 1, 1, 0);
	write_recording();
	ck_assert_str_eq(tables("perf.data", "-s state"), "# Samples state 1 N/A 1 S ");
	ck_assert_str_eq(tables("perf.data", "-s state --where 'state != 5'"),
			 "# Samples state 1 S ");
	assert_contains(fastreport("report", "-s", "state").err, "outside their record: 1");
}

TEST(an_address_is_named_by_the_code_that_was_there_at_the_time)
{
	given_events();
	given_allocation(1, TEXT + 2, 0, 1, "");
	given_ksymbol(.time = 2, .start = TEXT, .size = 0x100, .name = "open_file",
		      .unregister = true);
	given_ksymbol(.time = 3, .start = TEXT, .size = 0x100, .name = "later");
	given_allocation(4, TEXT + 2, 0, 1, "");
	write_recording();
	for (const char *const *key = STRINGS("call_site", "trace", "trace_fields"); *key; key++)
		assert_matches(tables("perf.data", format("-s %s", *key)),
			       "later\\+0x2.*open_file\\+0x2");
}

TEST(shards_must_agree_on_the_condition_and_the_weight)
{
	record_and_save();
	shell_ok("fastreport merge perf.data --shard 1/2 --where 'bytes>9&&ptr==0' -o first && "
		 "fastreport merge perf.data --shard 2/2 --where '(ptr == 0x0) && bytes > 9' -o "
		 "same && "
		 "fastreport merge perf.data --shard 2/2 --where 'bytes>8&&ptr==0' -o other && "
		 "fastreport merge perf.data --shard 2/2 --where 'bytes>9&&ptr==0' --weight bytes "
		 "-o weighed && fastreport merge first same -o whole");
	ck_assert_str_eq(tables("whole", "-s bytes"), "# Samples bytes 1 4096 ");
	assert_contains(fastreport("merge", "first", "other", "-o", "whole").err,
			"--where=bytes > 8 && ptr == 0");
	assert_contains(fastreport("merge", "first", "weighed", "-o", "whole").err,
			"--weight=bytes");
	fastreport_ok("export", "--format", "pprof", "-i", "same", "--weight", "bytes", "-o",
		      "weighed");
	assert_contains(fastreport("merge", "first", "weighed", "-o", "whole").err,
			"--weight=bytes");
}
