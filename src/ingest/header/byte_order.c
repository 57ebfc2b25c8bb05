#include "ingest/header/byte_order.h"

#include "ingest/format/sample.h"

#define ATTR_LAYOUT "448888a448888448422448{8}"

// A cursor that swaps what it passes.
struct swapper {
	struct cursor c;
	uint64_t last; // The last number, as it now reads.
};

static uint64_t swap_u64(struct swapper *s)
{
	unaligned_u64 *field = (void *)cursor_take(&s->c, 1, sizeof(*field));
	return s->last = field ? *field = __builtin_bswap64(*field) : 0;
}

static uint64_t swap_u32(struct swapper *s)
{
	unaligned_u32 *field = (void *)cursor_take(&s->c, 1, sizeof(*field));
	return s->last = field ? *field = __builtin_bswap32(*field) : 0;
}

static uint64_t swap_u16(struct swapper *s)
{
	unaligned_u16 *field = (void *)cursor_take(&s->c, 1, sizeof(*field));
	return s->last = field ? *field = __builtin_bswap16(*field) : 0;
}

static void swap_words(struct swapper *s, uint64_t count)
{
	for (; count && !s->c.overrun; count--)
		swap_u64(s);
}

// Big-endian compilers lay bit-fields out from the top of a word, little-endian ones from the
// bottom. `widths` has a digit in base 36 for each; any after them are single bits.
static void swap_bit_fields(struct swapper *s, const char *widths)
{
	unaligned_u64 *field = (void *)s->c.pos;
	uint64_t theirs = swap_u64(s), ours = 0;
	for (int at = 0, width; at < 64; at += width) {
		width = *widths ? (int)g_ascii_strtoull((char[]){ *widths++, 0 }, NULL, 36) : 1;
		int mirrored = 64 - at - width;
		int from = G_BYTE_ORDER == G_LITTLE_ENDIAN ? mirrored : at;
		ours |= (theirs >> from & ((UINT64_C(1) << width) - 1)) << (at + mirrored - from);
	}
	if (!s->c.overrun)
		*field = ours;
}

static const char *after_group(const char *layout)
{
	for (int depth = 1; depth; layout++)
		depth += (*layout == '[' || *layout == '{') - (*layout == ']' || *layout == '}');
	return layout;
}

static void swap(struct swapper *s, const char *layout)
{
	while (*layout && *layout != ']' && *layout != '}') {
		switch (*layout++) {
		case '2':
			swap_u16(s);
			break;
		case '4':
			swap_u32(s);
			break;
		case '8':
			swap_u64(s);
			break;
		case 's':
			cursor_take(&s->c, swap_u32(s), 1);
			break;
		case 'a':
			swap_bit_fields(s, "1111111111111112"); // The last is precise_ip.
			break;
		case '[':
			for (uint64_t count = s->last; count && !s->c.overrun; count--)
				swap(s, layout);
			layout = after_group(layout);
			break;
		case '{':
			while (cursor_left(&s->c) && !s->c.overrun)
				swap(s, layout);
			layout = after_group(layout);
			break;
		default:
			cursor_u8(&s->c);
		}
	}
}

bool swap_fields(void *bytes, size_t size, const char *layout)
{
	struct swapper s = { .c = cursor_over(bytes, size) };
	swap(&s, layout);
	return !s.c.overrun;
}

void swap_attr(void *attr, size_t size)
{
	swap_fields(attr, size, ATTR_LAYOUT);
}

static void swap_next_attr(struct swapper *s, uint64_t size)
{
	struct bytes attr = cursor_bytes(&s->c, size);
	swap_attr((void *)attr.data, attr.size);
}

static void swap_build_ids(struct swapper *s)
{
	while (cursor_left(&s->c) >= sizeof(struct record) && !s->c.overrun) {
		swap(s, "42");
		uint64_t size = swap_u16(s);
		swap_u32(s);
		cursor_take(&s->c, size - sizeof(struct record) - 4, 1);
	}
}

static void swap_event_descriptions(struct swapper *s)
{
	uint64_t count = swap_u32(s), attr_size = swap_u32(s);
	for (; count && !s->c.overrun; count--) {
		swap_next_attr(s, attr_size);
		uint64_t id_count = swap_u32(s);
		swap(s, "s");
		swap_words(s, id_count);
	}
}

// Later versions of perf have added to it twice.
static void swap_cpu_topology(struct swapper *s, struct bytes cpu_counts)
{
	struct cursor counts = cursor_over(cpu_counts.data, cpu_counts.size);
	swap(s, "4[s]4[s]");
	s->last = cursor_u32(&counts);
	if (cursor_left(&s->c) >= 8)
		swap(s, "[44]");
	if (cursor_left(&s->c) >= 8)
		swap(s, "4[s]{4}");
}

static const char *const feature_layouts[] = {
	[FEATURE_TRACING_DATA] = "", // It tells its own byte order.
	[FEATURE_HOSTNAME] = "s",
	[FEATURE_OSRELEASE] = "s",
	[FEATURE_VERSION] = "s",
	[FEATURE_ARCH] = "s",
	[FEATURE_NRCPUS] = "44",
	[FEATURE_CPUDESC] = "s",
	[FEATURE_CPUID] = "s",
	[FEATURE_TOTAL_MEM] = "8",
	[FEATURE_CMDLINE] = "4[s]",
	[FEATURE_NUMA_TOPOLOGY] = "4[488s]",
	[FEATURE_PMU_MAPPINGS] = "4[4s]",
	[FEATURE_GROUP_DESC] = "4[s44]",
	[FEATURE_AUXTRACE] = "{8}",
	[FEATURE_CACHE] = "44[4444sss]",
	[FEATURE_SAMPLE_TIME] = "88",
	[FEATURE_MEM_TOPOLOGY] = "{8}",
	[FEATURE_CLOCKID] = "8",
	[FEATURE_DIR_FORMAT] = "8",
	[FEATURE_COMPRESSED] = "{4}",
	[FEATURE_CPU_PMU_CAPS] = "4[ss]",
	[FEATURE_CLOCK_DATA] = "44{8}",
	[FEATURE_HYBRID_TOPOLOGY] = "4[ss]",
	[FEATURE_PMU_CAPS] = "4[4[ss]s]",
	[FEATURE_E_MACHINE] = "44",
	[FEATURE_CLN_SIZE] = "4",
};

bool swap_feature(const struct recording *recording, unsigned feature, void *section, size_t size)
{
	struct swapper s = { .c = cursor_over(section, size) };
	if (!size)
		return true;
	if (feature == FEATURE_BUILD_ID)
		swap_build_ids(&s);
	else if (feature == FEATURE_EVENT_DESC)
		swap_event_descriptions(&s);
	else if (feature == FEATURE_CPU_TOPOLOGY)
		swap_cpu_topology(&s, recording->features[FEATURE_NRCPUS]);
	else if (feature < G_N_ELEMENTS(feature_layouts) && feature_layouts[feature])
		swap(&s, feature_layouts[feature]);
	else
		return false;
	return !s.c.overrun;
}

static uint64_t swap_if(struct swapper *s, uint64_t present, const char *layout)
{
	s->last = 0;
	if (present)
		swap(s, layout);
	return s->last;
}

static void swap_counters(struct swapper *s, uint64_t format)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? swap_u64(s) : 1;
	swap_words(s, words_in(format, FORMAT_TIMES));
	for (; count && !s->c.overrun; count--)
		swap_words(s, 1 + words_in(format, PERF_FORMAT_ID | FORMAT_LOST));
}

static void swap_branches(struct swapper *s, const struct event *event)
{
	uint64_t count = swap_u64(s);
	swap_if(s, event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX, "8");
	for (uint64_t i = 0; i < count && !s->c.overrun; i++) {
		swap(s, "88");
		swap_bit_fields(s, "1111g4243v");
	}
	swap_words(s, event->has_branch_counters ? count : 0);
}

static void swap_raw(struct swapper *s, const struct event *event)
{
	struct bytes raw = cursor_bytes(&s->c, swap_u32(s));
	if (event_has_sleep_in_raw(event))
		swap_fields((void *)raw.data, raw.size, "44{8}");
}

static void swap_sample(struct swapper *s, const struct event *event)
{
	uint64_t type = event->attr.sample_type;
	swap_words(s, words_in(type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP));
	swap_if(s, type & PERF_SAMPLE_TID, "44");
	swap_words(s, words_in(type, PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
					     PERF_SAMPLE_STREAM_ID));
	swap_if(s, type & PERF_SAMPLE_CPU, "44");
	swap_if(s, type & PERF_SAMPLE_PERIOD, "8");
	if (type & PERF_SAMPLE_READ)
		swap_counters(s, event->attr.read_format);
	swap_words(s, swap_if(s, type & PERF_SAMPLE_CALLCHAIN, "8"));
	if (type & PERF_SAMPLE_RAW)
		swap_raw(s, event);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		swap_branches(s, event);
	if (swap_if(s, type & PERF_SAMPLE_REGS_USER, "8"))
		swap_words(s, event->user_register_count);
	uint64_t stack_size = swap_if(s, type & PERF_SAMPLE_STACK_USER, "8");
	cursor_take(&s->c, stack_size, 1);
	swap_if(s, stack_size, "8");
	swap_if(s, type & PERF_SAMPLE_WEIGHT_TYPE, "8");
	swap_words(s, words_in(type, PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION));
	if (swap_if(s, type & PERF_SAMPLE_REGS_INTR, "8"))
		swap_words(s, event->interrupt_register_count);
	swap_words(s, words_in(type, PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
					     PERF_SAMPLE_DATA_PAGE_SIZE |
					     PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_AUX));
}

// Takes the trailer off the end of `body`.
static void swap_trailer(struct swapper *body, const struct event *event)
{
	if (!event->trailer_size || event->trailer_size > cursor_left(&body->c))
		return;
	body->c.end -= event->trailer_size;
	struct swapper s = { .c = cursor_over(body->c.end, event->trailer_size) };
	uint64_t type = event->attr.sample_type;
	swap_if(&s, type & PERF_SAMPLE_TID, "44");
	swap_words(&s, words_in(type, PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
	swap_if(&s, type & PERF_SAMPLE_CPU, "44");
	swap_if(&s, type & PERF_SAMPLE_IDENTIFIER, "8");
}

// A list, a mask of longs, or a range.
static void swap_cpu_map(struct swapper *s)
{
	uint64_t kind = swap_u16(s);
	if (kind != 1) {
		swap(s, kind ? "..22" : "2[2]");
		return;
	}
	swap(s, "22");
	swap(s, s->last == 4 ? "{4}" : "....{8}");
}

static void swap_event_update(struct swapper *s)
{
	uint64_t kind = swap_u64(s);
	swap(s, kind == EVENT_UPDATE_SCALE ? "88" : "8");
	if (kind == EVENT_UPDATE_CPUS)
		swap_cpu_map(s);
}

static void swap_header_attr(struct swapper *s)
{
	struct cursor fields = s->c;
	cursor_u32(&fields);
	swap_next_attr(s, __builtin_bswap32(cursor_u32(&fields)) ?: PERF_ATTR_SIZE_VER0);
	swap(s, "{8}");
}

static const char *const record_layouts[] = {
	[PERF_RECORD_MMAP] = "44888",
	[PERF_RECORD_LOST] = "88",
	[PERF_RECORD_COMM] = "44",
	[PERF_RECORD_EXIT] = "44448",
	[PERF_RECORD_THROTTLE] = "888",
	[PERF_RECORD_UNTHROTTLE] = "888",
	[PERF_RECORD_FORK] = "44448",
	[PERF_RECORD_READ] = "44{8}",
	[PERF_RECORD_MMAP2] = "44888448844",
	[PERF_RECORD_AUX] = "888",
	[PERF_RECORD_ITRACE_START] = "44",
	[PERF_RECORD_LOST_SAMPLES] = "8",
	[PERF_RECORD_SWITCH_CPU_WIDE] = "44",
	[PERF_RECORD_NAMESPACES] = "44{8}",
	[PERF_RECORD_KSYMBOL] = "8422",
	[PERF_RECORD_BPF_EVENT] = "224",
	[PERF_RECORD_CGROUP] = "8",
	[PERF_RECORD_TEXT_POKE] = "822",
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = "8",
	[RECORD_CALLCHAIN_DEFERRED] = "{8}",
	[RECORD_HEADER_EVENT_TYPE] = "8",
	[RECORD_HEADER_TRACING_DATA] = "4",
	[RECORD_HEADER_BUILD_ID] = "4",
	[RECORD_ID_INDEX] = "{8}",
	[RECORD_AUXTRACE_INFO] = "44{8}",
	[RECORD_AUXTRACE] = "8884444",
	[RECORD_AUXTRACE_ERROR] = "44444488",
	[RECORD_THREAD_MAP] = "8[8................]",
	[RECORD_STAT_CONFIG] = "{8}",
	[RECORD_STAT] = "844888",
	[RECORD_STAT_ROUND] = "88",
	[RECORD_TIME_CONV] = "88888",
	[RECORD_HEADER_FEATURE] = "8", // Its section is read with the header.
	[RECORD_COMPRESSED2] = "8",
};

static void swap_body(struct swapper *s, const struct record *record)
{
	if (record->type == PERF_RECORD_MMAP2 && record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		swap(s, "44888........................44");
	else if (record->type == RECORD_HEADER_ATTR)
		swap_header_attr(s);
	else if (record->type == RECORD_CPU_MAP)
		swap_cpu_map(s);
	else if (record->type == RECORD_EVENT_UPDATE)
		swap_event_update(s);
	else if (record->type < G_N_ELEMENTS(record_layouts) && record_layouts[record->type])
		swap(s, record_layouts[record->type]);
}

void swap_record(const struct event_list *events, struct record *record)
{
	swap_fields(record, sizeof(*record), "422");
	struct swapper s = { .c = record_body(record) };
	if (record->type >= RECORD_FIRST_OF_PERF) {
		swap_body(&s, record);
		return;
	}
	const struct event *event =
		event_for_id(events, __builtin_bswap64(event_id_of_record(events, record)));
	if (record->type != PERF_RECORD_SAMPLE) {
		swap_trailer(&s, event ?: &events->all.items[0]);
		swap_body(&s, record);
	} else if (event) {
		swap_sample(&s, event);
	} else {
		swap(&s, "{8}"); // So that its id stays unknown.
	}
}
