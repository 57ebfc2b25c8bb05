// Samples whose meaning lies partly elsewhere: in other records, other fields or other files.
#include <string.h>
#include <time.h>

#include "support/command.h"
#include "support/given.h"
#include "support/given_draft.h"
#include "support/given_tracepoints.h"

#define KERNEL_IP 0xffffffff81000010
#define SECOND UINT64_C(1000000000)

// The fields of all samples, on one line.
static const char *shown(const char *fields)
{
	write_recording();
	return g_strdelimit((char *)squeeze(fastreport_ok("script", "-F", fields)), "\n", ' ');
}

static void given_deferred_sample(uint64_t time, int32_t tid, uint64_t cookie)
{
	given_sample(.time = time, .tid = tid, .kernel = true,
		     .chain = WORDS(PERF_CONTEXT_KERNEL, KERNEL_IP, GIVEN_DEFERRED, cookie));
}

TEST(deferred_frames_join_the_samples_with_their_thread_and_cookie)
{
	given_event(.defers_chains = true);
	given_deferred(.time = 9, .tid = 3, .cookie = 1, .chain = WORDS(0x30));
	given_deferred_sample(1, 1, 1);
	given_deferred_sample(2, 1, 1);
	given_deferred_sample(3, 2, 1);
	given_deferred_sample(4, 3, 1);
	given_deferred(.time = 5, .tid = 2, .cookie = 2, .chain = WORDS(0x20));
	given_deferred(.time = 6, .tid = 1, .cookie = 1, .chain = WORDS(0x10, 0x11));
	ck_assert_str_eq(shown("tid,ip"), "1 ffffffff81000010 10 11 1 ffffffff81000010 10 11 "
					  "2 ffffffff81000010 3 ffffffff81000010 30 ");
	assert_contains(fastreport("script").err, "deferred user frames never came: 1");
}

TEST(a_blocked_thread_gets_its_deferred_frames_many_rounds_later)
{
	given_event(.defers_chains = true);
	given_deferred_sample(1, 1, 7);
	for (uint64_t time = 2; time < 9000; time++) {
		given_sample(.time = time, .tid = 2, .ip = 0x20);
		given_round();
	}
	given_deferred(.time = 9000, .tid = 1, .cookie = 7, .chain = WORDS(0x10));
	assert_matches(shown("tid,ip"), "^1 ffffffff81000010 10 2 20 ");
	assert_contains(fastreport_ok("report", "--tid", "1", "-s", "sym"), "0x0000000000000010");
}

TEST(an_lbr_call_stack_takes_the_place_of_the_user_frames)
{
	given_event(.sample_type = CHAIN_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK,
		    .attr.branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK);
	given_sample(.time = 1, .kernel = true,
		     .chain = WORDS(PERF_CONTEXT_KERNEL, KERNEL_IP, PERF_CONTEXT_USER, 0x18, 0xbad),
		     .branches = WORDS(2, 0x28, 0x10, 0, 0x38, 0x20, 0));
	ck_assert_str_eq(shown("ip"), "ffffffff81000010 18 28 38 ");
}

TEST(a_group_read_gives_each_event_the_rise_of_its_counter)
{
	for (int event = 0; event < 2; event++)
		given_event(.name = event ? "member" : "leader",
			    .sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_READ,
			    .attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID);
	given_sample(.time = 1, .read = WORDS(2, 10, given_event_id(0), 3, given_event_id(1)));
	given_sample(.time = 2, .read = WORDS(2, 25, given_event_id(0), 3, given_event_id(1)));
	ck_assert_str_eq(shown("event,period"), "10 leader: 3 member: 15 leader: ");
}

static void given_kernel(int32_t pid, uint16_t cpumode, const char *path)
{
	given_mmap(.kernel = true, .pid = pid, .misc = cpumode, .start = KERNEL_IP - 0x10,
		   .size = 0x1000, .pgoff = KERNEL_IP - 0x10, .path = path);
}

TEST(guests_are_kept_apart_from_the_host_and_from_each_other)
{
	given_event(.sample_type = FLAT_SAMPLE_TYPE);
	given_kernel(0, PERF_RECORD_MISC_KERNEL, "[kernel.kallsyms]_text");
	given_kernel(7, PERF_RECORD_MISC_GUEST_KERNEL, "[guest.kernel.kallsyms.7]_text");
	given_kernel(IDLE_PID, PERF_RECORD_MISC_GUEST_KERNEL, "[guest.kernel.kallsyms]_text");
	given_mmap(.pid = 7, .start = 0x1000, .size = 0x1000, .path = "/qemu");
	given_sample(.time = 1, .pid = 7, .kernel = true, .ip = KERNEL_IP);
	given_sample(.time = 2, .pid = 7, .misc = PERF_RECORD_MISC_GUEST_KERNEL, .ip = KERNEL_IP);
	given_sample(.time = 3, .pid = 8, .misc = PERF_RECORD_MISC_GUEST_KERNEL, .ip = KERNEL_IP);
	given_sample(.time = 4, .pid = 7, .misc = PERF_RECORD_MISC_GUEST_USER, .ip = 0x1010);
	ck_assert_str_eq(shown("ip,dso"), "ffffffff81000010 ([kernel.kallsyms]) "
					  "ffffffff81000010 ([guest.kernel.kallsyms.7]) "
					  "ffffffff81000010 ([guest.kernel.kallsyms]) "
					  "1010 ([unknown]) ");
}

TEST(a_guest_is_named_from_copies_of_its_kallsyms_and_modules)
{
	given_event(.sample_type = FLAT_SAMPLE_TYPE);
	given_sample(.time = 1, .misc = PERF_RECORD_MISC_GUEST_KERNEL, .ip = KERNEL_IP);
	given_sample(.time = 2, .misc = PERF_RECORD_MISC_GUEST_KERNEL, .ip = 0xffffffffc0000010);
	write_recording();
	write_text("kallsyms", "ffffffff81000000 T guest_idle\nffffffff81000100 T _etext\n"
			       "ffffffffc0000000 t guest_write\t[ext4]\n");
	write_text("modules", "\xef\xbb\xbf"
			      "ext4 4096 1 - Live 0xffffffffc0000000 (E)\r\n\r\n");
	const char *text =
		fastreport_ok("script", "--guestkallsyms", "kallsyms", "--guestmodules", "modules");
	assert_contains(text, "guest_idle+0x10");
	assert_contains(text, "guest_write+0x10 ([ext4])");
	assert_contains(fastreport("script", "--guestmodules", "kallsyms").err,
			"kallsyms is no copy of /proc/modules");
}

static GByteArray *start_jitdump(bool shares_clock, const char *path)
{
	given_event(.sample_type = FLAT_SAMPLE_TYPE, .attr.use_clockid = shares_clock,
		    .attr.clockid = CLOCK_MONOTONIC);
	given_mmap(.time = 1, .start = 0x9000, .size = 0x1000, .path = path);
	given_mmap(.time = 2, .start = 0x1000, .size = 0x4000, .path = "//anon");
	GByteArray *dump = keep(g_byte_array_new());
	put_bytes(dump, (uint32_t[10]){ 0x4A695444, 1, 40, 62, 0, DEFAULT_PID }, 40);
	return dump;
}

// A load if there is a name, else a move from 0x1000. Functions are 0x100 bytes long.
static void put_jit_entry(GByteArray *dump, uint64_t time, uint64_t start, uint64_t index,
			  const char *name)
{
	put_u32(dump, !name);
	put_u32(dump, name ? 56 + padded_length(name) : 64);
	put_u64(dump, time);
	put_u32(dump, DEFAULT_PID);
	put_u32(dump, DEFAULT_PID);
	put_u64(dump, start);
	if (!name)
		put_u64(dump, 0x1000);
	put_bytes(dump, (uint64_t[]){ start, 0x100, index }, 24);
	if (name)
		put_padded(dump, name);
}

TEST(jit_functions_have_their_addresses_from_their_load_until_they_move_or_are_replaced)
{
	GByteArray *dump = start_jitdump(true, scratch_path("jit-100.dump"));
	put_jit_entry(dump, 10, 0x1000, 1, "mover");
	put_jit_entry(dump, 20, 0x2000, 1, NULL);
	put_jit_entry(dump, 30, 0x2000, 2, "heir");
	write_file("jit-100.dump", dump->data, dump->len);
	given_sample(.time = 5, .ip = 0x1001);
	given_sample(.time = 11, .ip = 0x1002);
	given_mmap(.time = 12, .start = 0x1000, .size = 0x4000, .path = "//anon"); // An mprotect().
	given_sample(.time = 13, .ip = 0x1003);
	given_sample(.time = 21, .ip = 0x1004);
	given_sample(.time = 22, .ip = 0x2005);
	given_sample(.time = 31, .ip = 0x2006);
	given_comm(.time = 40, .name = "other", .exec = true);
	given_sample(.time = 41, .ip = 0x2007);
	ck_assert_str_eq(shown("ip,sym,symoff"),
			 "1001 [unknown] 1002 mover+0x2 1003 mover+0x3 1004 [unknown] "
			 "2005 mover+0x5 2006 heir+0x6 2007 [unknown] ");
}

TEST(without_a_common_clock_only_addresses_that_were_used_once_are_named)
{
	GByteArray *dump = start_jitdump(false, "/gone/jit-100.dump");
	put_jit_entry(dump, 5 * SECOND, 0x1000, 1, "early");
	put_jit_entry(dump, 6 * SECOND, 0x1080, 2, "late");
	put_jit_entry(dump, 7 * SECOND, 0x2000, 3, "only");
	given_sample(.time = 9, .ip = 0x1010);
	given_sample(.time = 10, .ip = 0x1090);
	given_sample(.time = 11, .ip = 0x2010);
	write_recording();
	assert_contains(fastreport("script").err, "jitdump files missing from /gone ");
	write_file("jit-100.dump", dump->data, dump->len); // Beside the recording.
	ck_assert_str_eq(shown("ip,sym"), "1010 early 1090 [ambiguous] 2010 only ");
	assert_contains(fastreport("script").err, "perf record -k mono");
	write_file("jit-100.dump", dump->data, dump->len - 1);
	assert_contains(fastreport("script").err, "jit-100.dump is damaged or cut short");
}

static const struct {
	const char *print_format, *shown;
} trace_formats[] = {
	{ "\"half=%d\", REC->number / 2", "half=21" },
	{ "\"%pS\", REC->number", "handler\\+0x2" },
	{ "\"%d\", 84 / REC->number", "2" },
	{ "\"%s\", __print_flags(REC->missing, \"|\", { 1, \"one\" })", "" },
};

// The last would crash libtraceevent.
TEST_EACH(a_tracepoint_shows_as_much_as_its_format_safely_allows, trace_formats)
{
	int tick = given_tracepoint(.name = "clock:tick", .fields = FIELD("int number", 8, 4, 1),
				    .print = trace_formats[_i].print_format);
	given_ksymbol(.start = 40, .size = 8, .name = "handler");
	given_sample(.time = 1, TRACE_DATA(tick, int32_t, 42));
	write_recording(.no_event_desc = true);
	assert_matches(squeeze(fastreport_ok("script", "-F", "event,trace")),
		       format("^clock:tick: ?%s$", trace_formats[_i].shown));
	assert_same_text(shell_ok("fastreport inject | fastreport script -i - -F event,trace"),
			 fastreport_ok("script", "-F", "event,trace"));
}
