// A made-up recording's events and feature sections, and its two layouts on disk.
#include "support/given_draft.h"

#define MAGIC 0x32454c4946524550 // "PERFILE2"
#define DEFER_CALLCHAIN_BIT 38
#define FILE_HEADER_SIZE 104
#define PIPE_HEADER_SIZE 16
#define SECTION_SIZE 16
#define RECORD_HEADER_ATTR 64
#define RECORD_HEADER_FEATURE 80
#define MISC_BUILD_ID_SIZE (1 << 15)
#define X86_64_USER_REGS 0xff0fff
#define DEFAULT_STACK_SIZE 8192

// The size that perf 6.1 knows, whatever the kernel headers here say: it refuses larger ones.
#define ATTR_SIZE 128

static struct draft draft;

struct draft *draft_get(void)
{
	if (draft.event_count == 0)
		given_event();
	if (!draft.data)
		draft.data = keep(g_byte_array_new());
	return &draft;
}

void given_big_endian(void)
{
	ck_assert_msg(!draft.data, "the byte order comes before records");
	draft.is_big_endian = true;
}

bool draft_is_big_endian(void)
{
	return draft.is_big_endian;
}

struct draft_event *draft_event_at(int index)
{
	return &draft.events[index];
}

// The bit-fields of an attr.
static uint8_t *flags_of(struct perf_event_attr *attr)
{
	return (uint8_t *)&attr->read_format + sizeof(attr->read_format);
}

void forget_recording(void)
{
	draft = (struct draft){ 0 };
}

int add_event(const struct given_event *given)
{
	ck_assert_msg(!draft.data, "events come before records");
	ck_assert_int_lt(draft.event_count, DRAFT_MAX_EVENTS);
	struct perf_event_attr attr = given->attr;
	attr.size = ATTR_SIZE;
	attr.sample_type = given->sample_type ?: attr.sample_type ?: CHAIN_SAMPLE_TYPE;
	attr.sample_period = attr.sample_period ?: 1;
	attr.sample_id_all = !given->no_sample_id_all;
	flags_of(&attr)[DEFER_CALLCHAIN_BIT / 8] |= given->defers_chains << DEFER_CALLCHAIN_BIT % 8;
	if (attr.type == 0 && attr.config == 0)
		attr.type = PERF_TYPE_SOFTWARE;
	if (attr.sample_type & PERF_SAMPLE_REGS_USER)
		attr.sample_regs_user = attr.sample_regs_user ?: X86_64_USER_REGS;
	if (attr.sample_type & PERF_SAMPLE_STACK_USER) {
		attr.sample_stack_user = attr.sample_stack_user ?: DEFAULT_STACK_SIZE;
		attr.exclude_callchain_user = true;
	}
	draft.events[draft.event_count] =
		(struct draft_event){ given->name ?: "cpu-clock", .attr = attr };
	return draft.event_count++;
}

static GByteArray *feature(unsigned int bit)
{
	ck_assert_uint_lt(bit, DRAFT_FEATURE_BITS);
	if (!draft.features[bit])
		draft.features[bit] = keep(g_byte_array_new());
	return draft.features[bit];
}

static void put_string(GByteArray *out, const char *text)
{
	put_u32(out, padded_length(text));
	put_padded(out, text);
}

void given_feature(unsigned int bit, const void *bytes, size_t size)
{
	put_bytes(feature(bit), bytes, size);
}

void given_string_feature(unsigned int bit, const char *text)
{
	put_string(feature(bit), text);
}

void given_command_line(const char *words)
{
	g_auto(GStrv) parts = g_strsplit(words, " ", -1);
	put_u32(feature(GIVEN_CMDLINE), g_strv_length(parts));
	for (char **part = parts; *part; part++)
		put_string(feature(GIVEN_CMDLINE), *part);
}

void given_build_id(const char *path, const char *build_id)
{
	GByteArray *out = feature(GIVEN_BUILD_ID);
	bool kernel = path[0] == '[' && strcmp(path, "[vdso]") != 0;
	uint16_t cpumode = kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	size_t start = begin_record(out, 0, cpumode | MISC_BUILD_ID_SIZE);
	put_u32(out, UINT32_MAX); // The host.
	put_build_id(out, build_id);
	put_build_id_size(out, build_id);
	put_padded(out, path);
	end_record(out, start);
}

static void put_attr_flags(GByteArray *out, const uint8_t *flags)
{
	uint8_t bytes[8] = { 0 };
	for (int bit = 0; bit < 64; bit++)
		bytes[bit / 8] |= (flags[bit / 8] >> bit % 8 & 1)
				  << (draft.is_big_endian ? 7 - bit % 8 : bit % 8);
	put_bytes(out, bytes, sizeof(bytes));
}

static void put_attr(GByteArray *out, int event)
{
	struct perf_event_attr *attr = &draft.events[event].attr;
	size_t end = out->len + ATTR_SIZE;
	put_u32(out, attr->type);
	put_u32(out, attr->size);
	put_u64(out, attr->config);
	put_u64(out, attr->sample_period);
	put_u64(out, attr->sample_type);
	put_u64(out, attr->read_format);
	put_attr_flags(out, flags_of(attr));
	put_u32(out, attr->wakeup_events);
	put_u32(out, attr->bp_type);
	put_u64(out, attr->config1);
	put_u64(out, attr->config2);
	put_u64(out, attr->branch_sample_type);
	put_u64(out, attr->sample_regs_user);
	put_u32(out, attr->sample_stack_user);
	put_u32(out, attr->clockid);
	put_u64(out, attr->sample_regs_intr);
	put_u32(out, attr->aux_watermark);
	put_u16(out, attr->sample_max_stack);
	put_zeros(out, end - out->len);
}

static GByteArray *event_desc(void)
{
	GByteArray *out = keep(g_byte_array_new());
	put_u32(out, draft.event_count);
	put_u32(out, ATTR_SIZE);
	for (int event = 0; event < draft.event_count; event++) {
		put_attr(out, event);
		put_u32(out, 1);
		put_string(out, draft.events[event].name);
		put_u64(out, given_event_id(event));
	}
	return out;
}

static void put_section(GByteArray *out, uint64_t offset, uint64_t size)
{
	put_u64(out, offset);
	put_u64(out, size);
}

static void put_feature_sections(GByteArray *out, GByteArray *const *features)
{
	size_t offset = out->len;
	for (int bit = 0; bit < DRAFT_FEATURE_BITS; bit++)
		offset += features[bit] ? SECTION_SIZE : 0;
	for (int bit = 0; bit < DRAFT_FEATURE_BITS; bit++) {
		if (features[bit]) {
			put_section(out, offset, features[bit]->len);
			offset += features[bit]->len;
		}
	}
	for (int bit = 0; bit < DRAFT_FEATURE_BITS; bit++)
		if (features[bit])
			put_bytes(out, features[bit]->data, features[bit]->len);
}

// The header, the ids, the attrs, the data, the features.
static void put_file_layout(GByteArray *out, GByteArray *const *features)
{
	size_t events = draft.event_count;
	size_t attrs_offset = FILE_HEADER_SIZE + events * sizeof(uint64_t);
	size_t attrs_size = events * (ATTR_SIZE + SECTION_SIZE);
	uint64_t bitmap[DRAFT_FEATURE_BITS / 64] = { 0 };
	for (int bit = 0; bit < DRAFT_FEATURE_BITS; bit++)
		bitmap[bit / 64] |= (uint64_t)(features[bit] != NULL) << bit % 64;

	put_u64(out, FILE_HEADER_SIZE);
	put_u64(out, ATTR_SIZE + SECTION_SIZE);
	put_section(out, attrs_offset, attrs_size);
	put_section(out, attrs_offset + attrs_size, draft.data->len);
	put_section(out, 0, 0);
	for (size_t i = 0; i < G_N_ELEMENTS(bitmap); i++)
		put_u64(out, bitmap[i]);
	for (int event = 0; event < draft.event_count; event++)
		put_u64(out, given_event_id(event));
	for (int event = 0; event < draft.event_count; event++) {
		put_attr(out, event);
		put_section(out, FILE_HEADER_SIZE + event * sizeof(uint64_t), sizeof(uint64_t));
	}
	put_bytes(out, draft.data->data, draft.data->len);
	put_feature_sections(out, features);
}

static void put_pipe_layout(GByteArray *out, GByteArray *const *features)
{
	put_u64(out, PIPE_HEADER_SIZE);
	for (int event = 0; event < draft.event_count; event++) {
		size_t start = begin_record(out, RECORD_HEADER_ATTR, 0);
		put_attr(out, event);
		put_u64(out, given_event_id(event));
		end_record(out, start);
	}
	for (int bit = 0; bit < DRAFT_FEATURE_BITS; bit++) {
		if (!features[bit])
			continue;
		size_t start = begin_record(out, RECORD_HEADER_FEATURE, 0);
		put_u64(out, bit);
		put_bytes(out, features[bit]->data, features[bit]->len);
		put_zeros(out, -features[bit]->len % 8);
		end_record(out, start);
	}
	put_bytes(out, draft.data->data, draft.data->len);
}

const char *write_given_file(const struct given_file *file)
{
	GByteArray *features[DRAFT_FEATURE_BITS];
	memcpy(features, draft_get()->features, sizeof(features));
	if (!file->no_event_desc && !features[GIVEN_EVENT_DESC])
		features[GIVEN_EVENT_DESC] = event_desc();
	if (!features[GIVEN_TRACING_DATA])
		features[GIVEN_TRACING_DATA] = draft_tracing_data();

	g_autoptr(GByteArray) out = g_byte_array_new();
	put_u64(out, MAGIC);
	if (file->pipe)
		put_pipe_layout(out, features);
	else
		put_file_layout(out, features);
	return write_file(file->path ?: "perf.data", out->data, out->len);
}
