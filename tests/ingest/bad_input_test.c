// Input that is refused, or only partly used, says why; and what is sound in it still counts.
#include <string.h>

#include "ingest/header/byte_order.h"
#include "support/given.h"
#include "support/names.h"
#include "symcache/symbols/demangle.h"

#define SECONDS(count) ((count) * (uint64_t)1000000000)

static void assert_refused(struct outcome outcome, const char *cause)
{
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "cannot read ");
	assert_contains(outcome.err, cause);
}

// The recording must have one sound sample, at 0x1010.
static void assert_warns(const char *warning)
{
	struct outcome outcome = fastreport("script", "-F", "ip", "-G");
	ck_assert_str_eq(squeeze(outcome.out), squeeze("1010\n"));
	assert_contains(outcome.err, warning);
}

static const struct {
	const char *command, *cause;
} unreadable[] = {
	{ "echo PERFFILE >in", "format of perf 3.2 or older" },
	{ "printf PERFILE2 >in", "cut short within its header" },
	{ "gzip <perf.data | head -c 20 >in", "it cannot be unpacked" },
	{ "ln -s /dev/ptmx in", "it is a terminal" },
	{ "mkdir in && cp perf.data in/data && touch in/data.99999", "more than 16384 data.N" },
	{ "mkdir in && cp perf.data in/data && ln -s data.0 in/data.0", "in/data.0: Too many" },
};

TEST_EACH(what_cannot_be_read_is_refused_with_its_cause, unreadable)
{
	write_recording();
	shell_ok("%s", unreadable[_i].command);
	assert_refused(fastreport("script", "-i", "in"), unreadable[_i].cause);
}

TEST(events_whose_samples_cannot_be_told_apart_are_refused)
{
	given_event();
	given_event(.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ID);
	write_recording();
	assert_refused(fastreport("script"), "events 0 and 1 cannot be told apart");
}

TEST(an_event_that_is_described_too_briefly_is_refused)
{
	const uint32_t attr[] = { PERF_TYPE_SOFTWARE, 8 };
	given_record(.type = RECORD_HEADER_ATTR, .body = attr, .size = sizeof(attr));
	write_recording(.pipe = true);
	assert_refused(fastreport("script"), "event 1 is described in only 8 bytes");
}

TEST(a_damaged_feature_section_is_named)
{
	given_sample(.time = 1, .ip = 0x1010);
	given_feature(GIVEN_HOSTNAME, "\xff\xff\0\0host", 8);
	write_recording();
	assert_warns("its HOSTNAME section is damaged");
}

TEST(a_record_without_room_for_its_time_is_skipped)
{
	struct perf_event_header header = { .type = PERF_RECORD_SWITCH, .size = sizeof(header) };
	given_bytes(&header, sizeof(header));
	given_sample(.time = 1, .ip = 0x1010);
	write_recording();
	assert_warns("malformed records skipped: 1");
}

TEST_LOOP(a_damaged_compressed_record_leaves_the_plain_ones, 2)
{
	given_record(.type = _i ? RECORD_COMPRESSED2 : RECORD_COMPRESSED,
		     .body = "not packed by zstd at all", .size = 24);
	given_sample(.time = 1, .ip = 0x1010);
	write_recording(.pipe = true);
	assert_warns(_i ? "a payload is larger than its record" : "(Unknown frame descriptor)");
}

TEST_LOOP(a_jitdump_without_a_sound_header_is_named, 2)
{
	const char *path = write_text("jit-100.dump", _i ? format("%60s", "text") : "DTiJ");
	given_mmap(.time = 1, .start = 0x8000, .size = 0x1000, .path = path);
	given_sample(.time = 2, .ip = 0x1010);
	write_recording();
	assert_warns(_i ? "jit-100.dump: it is not a jitdump file"
			: "jit-100.dump: it is cut short");
}

TEST(a_guests_hidden_module_addresses_are_told_of)
{
	write_text("modules", "ext4 1007616 1 - Live 0x0000000000000000\n");
	write_recording();
	assert_contains(fastreport("report", "--guestmodules", "modules").err, "hidden addresses");
}

// Several segments of rounds, so that all before them is released.
static void given_rounds_from(uint64_t time)
{
	static const uint8_t filler[60000];
	for (uint64_t i = 0; i < 100; i++) {
		given_record(.type = PERF_RECORD_TEXT_POKE, .time = time + i, .pid = 7,
			     .body = filler, .size = sizeof(filler));
		given_sample(.time = time + i, .pid = 7, .ip = 0x1010);
		given_round();
	}
}

TEST(a_sample_from_long_before_its_neighbours_is_counted_and_told_of)
{
	given_rounds_from(SECONDS(100));
	given_sample(.time = SECONDS(1), .ip = 0x1010);
	write_recording(.pipe = true);
	struct outcome outcome = shell("cat perf.data | fastreport script -F tid -G --tid 100");
	ck_assert_uint_eq(count_occurrences(outcome.out, "100"), 1);
	assert_matches(outcome.err, "samples far out of time order.*: 1$");
}

TEST(such_a_sample_never_gets_a_later_mapping_or_name)
{
	static const char *const names[] = { "first", "then", "later", "last" };
	for (uint64_t i = 0; i < G_N_ELEMENTS(names); i++) {
		given_comm(.time = SECONDS(1 + 100 * i), .name = names[i]);
		given_mmap(.time = SECONDS(1 + 100 * i), .start = 0x1000, .size = 0x1000,
			   .path = format("/%s", names[i]));
		given_rounds_from(SECONDS(2 + 100 * i));
		given_rounds_from(SECONDS(50 + 100 * i));
	}
	given_rounds_from(SECONDS(500));
	given_sample(.time = SECONDS(110), .ip = 0x1010);
	write_recording(.pipe = true);
	assert_same_text(
		squeeze(shell_ok("cat perf.data | fastreport -q -g none -F comm,dso --tid 100")),
		":100 [unknown]\n");
}

TEST_LOOP(a_thread_is_forgotten_long_after_its_exit_unless_its_id_is_used_again, 2)
{
	given_comm(.time = 1, .name = "old");
	given_exit(.time = 2);
	if (_i)
		given_comm(.time = 3, .name = "new");
	given_rounds_from(SECONDS(100));
	given_sample(.time = SECONDS(101), .ip = 0x1010);
	write_recording(.pipe = true);
	ck_assert_str_eq(
		squeeze(shell_ok("cat perf.data | fastreport script -F comm -G --tid 100")),
		squeeze(_i ? "new\n" : ":100\n"));
}

TEST(a_sample_stops_waiting_for_its_user_frames_once_its_thread_has_ended)
{
	given_event(.defers_chains = true);
	given_sample(.time = 1, .kernel = true,
		     .chain = WORDS(PERF_CONTEXT_KERNEL, 0xffffffff81000010, GIVEN_DEFERRED, 5));
	given_exit(.time = 2);
	given_rounds_from(10);
	write_recording();
	struct outcome outcome = fastreport("script", "-F", "ip", "--tid", "100");
	ck_assert_str_eq(squeeze(outcome.out), squeeze("ffffffff81000010\n"));
	assert_contains(outcome.err, "deferred user frames never came: 1");
	assert_contains(fastreport_ok("export", "--format", "folded"),
			"[incomplete: chain ends early]");
}

TEST(a_sample_within_an_exec_has_the_old_programs_mappings)
{
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "/old");
	given_comm(.time = 2, .name = "new", .exec = true);
	given_sample(.time = 3, .kernel = true,
		     .chain = WORDS(PERF_CONTEXT_KERNEL, 0xffffffff81000010, PERF_CONTEXT_USER,
				    0x1010));
	write_recording();
	assert_contains(fastreport_ok("script", "-F", "ip,dso"), "(/old)");
}

static const struct {
	struct perf_event_attr attr;
	const char *name;
} nameless_events[] = {
	{ { .type = PERF_TYPE_HW_CACHE, .config = 0x10102 }, "LLC-store-misses" },
	{ { .type = PERF_TYPE_HW_CACHE, .config = 0x302 }, "type 3, config 0x302" },
	{ { .type = PERF_TYPE_RAW, .config = 0x1a8 }, "raw 0x1a8" },
	{ { .type = PERF_TYPE_BREAKPOINT, .bp_addr = 0x4000 }, "mem:0x4000" },
};

TEST_EACH(an_event_without_a_name_gets_one_from_its_attr, nameless_events)
{
	given_event(.attr = nameless_events[_i].attr);
	given_sample(.time = 1, .ip = 0x1010);
	write_recording(.no_event_desc = true);
	assert_contains(fastreport_ok("script", "-F", "event"), nameless_events[_i].name);
}

TEST_LOOP(branches_and_their_flags_read_the_same_in_both_byte_orders, 2)
{
	if (_i)
		given_big_endian();
	given_event(.sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK);
	uint64_t mispredicted = _i ? (uint64_t)1 << 63 : 1;
	given_sample(.time = 1, .ip = 0x1010, .branches = WORDS(1, 0x1020, 0x1030, mispredicted));
	write_recording();
	assert_matches(fastreport_ok("report", "-b", "-s", "symbol_from,symbol_to,mispredict"),
		       "1020 .*1030 +Y");
}

static const char *const damaged_sections[] = { ".debug_info", ".debug_abbrev", ".debug_line" };

TEST_EACH(damaged_debug_data_leaves_the_symbols, damaged_sections)
{
	const char *path =
		compile(.source = "freestanding.c", .flags = "-O2 -g -shared -fPIC -nostdlib");
	write_text("garbage", "\xf0\xff\xff\xff and some more that is no DWARF");
	run_ok("objcopy", "--update-section", format("%s=garbage", damaged_sections[_i]), path);
	struct symbolizer *symbolizer = new_symbolizer(.inlines = true, .lines = true);
	assert_contains(names_at(symbolizer, module_of_file(path), offset_of_symbol(path, "first")),
			"first");
	assert_contains(warnings_of(symbolizer), "debug data is damaged");
}

TEST(damaged_mini_debug_info_leaves_the_exports)
{
	const char *path =
		compile(.source = "freestanding.c", .flags = "-O2 -shared -fPIC -nostdlib");
	uint64_t offset = offset_of_symbol(path, "first");
	write_text("garbage", "not packed by xz");
	run_ok("objcopy", "-S", "--add-section", ".gnu_debugdata=garbage", path);
	ck_assert_str_eq(names_at(new_symbolizer(0), module_of_file(path), offset), "first");
}

TEST(a_vmlinux_without_symbols_is_told_of)
{
	compile(.source = "freestanding.c", .flags = "-s -shared -fPIC -nostdlib",
		.output = "stripped");
	struct symbolizer *symbolizer = new_symbolizer(.vmlinux = "stripped");
	const struct module *kernel = new_module(.kind = MODULE_KERNEL, .in_kernel = true,
						 .path = "[kernel]", .short_name = "[kernel]");
	ck_assert_str_eq(names_at(symbolizer, kernel, 0xffffffff81000010), "?");
	assert_contains(warnings_of(symbolizer), "a vmlinux that is stripped: stripped");
}

// Each parameter is a pair of the one before it.
TEST(a_name_that_expands_without_bounds_stays_mangled)
{
	g_autoptr(GString) name = g_string_new("_Z1f1PIiiE");
	for (const char *digit = "0123456789ABCDEFGHIJ"; *digit; digit++)
		g_string_append_printf(name, "S_IS%c_S%c_E", *digit, *digit);
	SCOPED(demangler_destroy) struct demangler *demangler = demangler_create(DEMANGLE_FULL);
	ck_assert_str_eq(demangle(demangler, "_Z1f1PIiiES_IS0_S0_E"),
			 "f(P<int, int>, P<P<int, int>, P<int, int> >)");
	ck_assert_str_eq(demangle(demangler, name->str), name->str);
}

TEST(off_cpu_time_cannot_be_had_by_branch)
{
	given_event(.name = "sched:sched_switch", .attr.type = PERF_TYPE_TRACEPOINT,
		    .attr.context_switch = 1);
	write_recording();
	struct outcome outcome = fastreport("report", "--off-cpu", "-b");
	ck_assert_int_eq(outcome.status, 2);
	assert_contains(outcome.err, "cannot be used with a report of branches");
}

TEST(a_big_endian_topology_is_swapped_to_its_end)
{
	// The lists of cores and of threads, and then the core and socket of its one CPU.
	uint32_t cpus[] = { 1, 1 }, ours[] = { 1, 4, 0, 1, 4, 0, 5, 6 }, theirs[G_N_ELEMENTS(ours)];
	for (size_t i = 0; i < G_N_ELEMENTS(ours); i++)
		theirs[i] = GUINT32_SWAP_LE_BE(ours[i]);
	struct recording recording = { .features[FEATURE_NRCPUS] = { (uint8_t *)cpus,
								     sizeof(cpus) } };
	ck_assert(swap_feature(&recording, FEATURE_CPU_TOPOLOGY, theirs, sizeof(theirs)));
	ck_assert_mem_eq(theirs, ours, sizeof(ours));
	// Swapped once more, its counts reach beyond its end.
	ck_assert(!swap_feature(&recording, FEATURE_CPU_TOPOLOGY, theirs, sizeof(theirs)));
}
