// What sets the files of Android's simpleperf apart from perf's.
#include "support/command.h"
#include "support/given_draft.h"
#include "support/given_tracepoints.h"

enum {
	OLD_TRACING_DATA = 66,
	PIECE = 32772,
	END_OF_PIECES = 32773,
	EVENT_IDS = 32774,
	TRACING_DATA = 32777,
	META_INFO = 129,
};

#define TRACEPOINT_ID 300

static void put_header(GByteArray *out, uint32_t type, size_t size)
{
	put_u32(out, type);
	put_u16(out, (uint16_t)(size >> 16));
	put_u16(out, (uint16_t)size);
}

static GByteArray *tracing_record(uint32_t type, size_t padding)
{
	given_tracepoint(.name = "clock:tick", .fields = FIELD("int number", 8, 4, 1),
			 .print = "\"number=%d\", REC->number");
	GByteArray *data = draft_tracing_data(), *record = keep(g_byte_array_new());
	forget_recording();
	put_zeros(data, padding);
	put_header(record, type, 12 + data->len);
	put_u32(record, data->len);
	put_bytes(record, data->data, data->len);
	return record;
}

static void given_in_pieces(const GByteArray *record)
{
	const size_t most = UINT16_MAX - 8;
	GByteArray *out = keep(g_byte_array_new());
	for (size_t at = 0; at < record->len; at += most) {
		put_header(out, PIECE, 8 + MIN(most, record->len - at));
		put_bytes(out, record->data + at, MIN(most, record->len - at));
	}
	put_header(out, END_OF_PIECES, 8);
	given_bytes(out->data, out->len);
}

static void given_bare_tracepoint(void)
{
	given_event(.sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_RAW,
		    .attr = { .type = PERF_TYPE_TRACEPOINT, .config = TRACEPOINT_ID });
}

static const struct {
	uint32_t type;
	size_t padding;
} forms[] = { { OLD_TRACING_DATA, 0 }, { TRACING_DATA, 0 }, { TRACING_DATA, 150000 } };

TEST_EACH(tracepoints_get_their_names_and_fields_from_a_record, forms)
{
	const GByteArray *record = tracing_record(forms[_i].type, forms[_i].padding);
	given_bare_tracepoint();
	given_comm(.time = 1, .name = "app");
	if (record->len > UINT16_MAX)
		given_in_pieces(record);
	else
		given_bytes(record->data, record->len);
	for (int i = 0; i < 20; i++)
		given_sample(.time = 2 + i, TRACE_DATA(0, int32_t, 42));
	write_recording(.no_event_desc = true);
	const char *text = fastreport_ok("script", "--strict", "-F", "event,trace");
	ck_assert_uint_eq(count_occurrences(text, "clock:tick: number=42\n"), 20);
	assert_same_text(shell_ok("fastreport inject | fastreport script --strict -F event,trace"),
			 text);
}

TEST(a_tracepoint_without_a_format_is_named_by_the_meta_info)
{
	static const char info[] = "a\0b\0event_type_info\0cpu-clock,1,0\nsched:sched_switch,2,300";
	given_bare_tracepoint();
	given_feature(META_INFO, info, sizeof(info));
	write_recording(.no_event_desc = true);
	assert_contains(fastreport_ok("evlist"), "sched:sched_switch\n");
}

TEST(meta_info_that_ends_within_a_string_is_left_out)
{
	given_feature(META_INFO, "a\0bc", 4);
	given_sample(.time = 1, .ip = 0x10);
	write_recording();
	assert_contains(fastreport_ok("report"), "# Samples: 1 ");
}

TEST(an_id_may_be_announced_among_the_samples)
{
	given_event(.name = "first");
	given_event(.name = "second");
	given_feature(META_INFO, "a\0b", 4);
	given_sample(.time = 1, .ip = 0x10);
	const uint64_t ids[] = { 1, 1, 77 };
	given_record(.type = EVENT_IDS, .body = ids, .size = sizeof(ids));
	GByteArray *sample = keep(g_byte_array_new());
	put_header(sample, PERF_RECORD_SAMPLE, 64);
	put_bytes(sample, (uint64_t[]){ 77, 0x10, 0, 2, 0, 1, 0 }, 56);
	given_bytes(sample->data, sample->len);
	write_recording();
	assert_same_text(squeeze(fastreport_ok("script", "--strict", "-F", "event")),
			 squeeze("first:\nsecond:\n"));
}

TEST(frames_in_generated_code_and_in_bytecode_have_their_files)
{
	const struct {
		uint32_t pid, tid;
		uint64_t start, size, offset, file[3];
		uint32_t protection, flags;
		char path[16];
	} jit = { DEFAULT_PID, DEFAULT_PID,	     0x1000,
		  0x100,       .protection = 0x4000, .path = "jit_app_cache" };
	given_feature(META_INFO, "a\0b", 4);
	given_record(.time = 1, .type = PERF_RECORD_MMAP2, .misc = PERF_RECORD_MISC_USER,
		     .body = &jit, .size = sizeof(jit));
	given_mmap(.time = 2, .start = 0x2000, .size = 0x100, .path = "/base.vdex", .data = true);
	given_mmap(.time = 3, .start = 0x3000, .size = 0x100, .path = "/font.ttf", .data = true);
	given_sample(.time = 4, .chain = WORDS(PERF_CONTEXT_USER, 0x1010, 0x2010, 0x3010));
	write_recording();
	assert_contains(squeeze(fastreport_ok("script", "-F", "ip,dso")),
			"1010 (jit_app_cache)\n2010 (/base.vdex)\n3010 ([unknown])");
}

enum {
	FILE_SECTION = 128,
	FILE2_SECTION = 132
};
enum {
	OF_KERNEL,
	OF_MODULE,
	OF_ELF,
	OF_BYTECODE
};

// A file with one function of 16 bytes. Its code starts at 0x5000 by the symbols, and at 0x4000 in
// it.
static void given_listed(uint32_t kind, const char *path, uint64_t address, const char *name)
{
	GByteArray *entry = keep(g_byte_array_new());
	put_bytes(entry, path, strlen(path) + 1);
	put_u32(entry, kind);
	put_u64(entry, 0x5000);
	put_u32(entry, 1);
	put_u64(entry, address);
	put_u32(entry, 16);
	put_bytes(entry, name, strlen(name) + 1);
	put_u64(entry, kind == OF_MODULE ? 0x100 : 0x4000);
	given_feature(FILE_SECTION, &entry->len, 4);
	given_feature(FILE_SECTION, entry->data, entry->len);
}

TEST(the_functions_that_it_lists_name_code_whose_files_are_absent)
{
	static const char message[] = "\x0a\x05/b.so\x10\x02\x18\x50"
				      "\x22\x09\x08\x60\x10\x10\x1a\x03new\x32\x02\x08\x40";
	given_feature(META_INFO, "a\0b", 4);
	given_listed(OF_KERNEL, "[kernel.kallsyms]", 0xffff000000000100, "schedule");
	given_listed(OF_MODULE, "/wifi.ko", 0x5010, "send");
	given_listed(OF_ELF, "/a.so", 0x5100, "_Z5parsev");
	given_listed(OF_BYTECODE, "/a.dex", 0x30, "App.run");
	given_feature(FILE_SECTION, "\x04\0\0\0cut", 7);
	given_feature(FILE2_SECTION, &(uint32_t){ sizeof(message) - 1 }, 4);
	given_feature(FILE2_SECTION, message, sizeof(message) - 1);
	given_mmap(.kernel = true, .start = 0xffff000000000000, .size = 0x1000,
		   .path = "[kernel.kallsyms]");
	given_mmap(.kernel = true, .start = 0xffff000000010000, .size = 0x1000, .path = "/wifi.ko");
	given_mmap(.start = 0x10000, .size = 0x1000, .pgoff = 0x4000, .path = "/a.so");
	given_mmap(.start = 0x20000, .size = 0x1000, .path = "/a.dex", .data = true);
	given_mmap(.start = 0x30000, .size = 0x1000, .path = "/b.so");
	const uint64_t addresses[] = {
		0xffff000000000104, 0xffff000000010111, 0x10102, 0x10110, 0x20033, 0x30055
	};
	for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++)
		given_sample(.time = 1 + i, .ip = addresses[i], .kernel = addresses[i] >> 63);
	write_recording();
	ck_assert_str_eq(shell_ok("fastreport script -G -F ip,sym,symoff 2>&1 | cut -c19- | xargs"),
			 "schedule+0x4 send+0x1 parse+0x2 [unknown] App.run+0x3 new+0x5\n");
	assert_contains(shell_ok("fastreport merge perf.data -o saved && fastreport -i saved"),
			"[k] send");
}
