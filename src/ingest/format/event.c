#include "ingest/format/event.h"

#include "ingest/format/event_name.h"

#define TRAILER_FIELDS                                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define KNOWN_SAMPLE_FIELDS (((uint64_t)PERF_SAMPLE_WEIGHT_STRUCT << 1) - 1)
#define KNOWN_READ_FIELDS (((uint64_t)FORMAT_LOST << 1) - 1)

struct error *event_list_add(struct event_list *events, struct bytes attr, struct bytes ids)
{
	if (events->all.count == MOST_EVENTS)
		return error_format("it has more than %d events", MOST_EVENTS);
	if (attr.size < PERF_ATTR_SIZE_VER0)
		return error_format("event %zu is described in only %zu bytes", events->all.count,
				    attr.size);
	struct event *event = VECTOR_PUSH(&events->all);
	uint32_t index = (uint32_t)(events->all.count - 1);
	*event = (struct event){ .index = index, .leader = index, .raw_attr = attr };
	memcpy(&event->attr, attr.data, MIN(attr.size, sizeof(event->attr)));
	event->user_register_count = __builtin_popcountll(event->attr.sample_regs_user);
	event->interrupt_register_count = __builtin_popcountll(event->attr.sample_regs_intr);
	if (event->attr.sample_id_all)
		event->trailer_size = 8 * words_in(event->attr.sample_type, TRAILER_FIELDS);

	if (!events->index_by_id)
		events->index_by_id = g_hash_table_new(NULL, NULL);
	return event_list_add_ids(events, index, ids);
}

struct error *event_list_add_ids(struct event_list *events, uint32_t index, struct bytes ids)
{
	struct event *event = &events->all.items[index];
	for (struct cursor c = cursor_over(ids.data, ids.size); cursor_left(&c) >= 8;) {
		uint64_t id = cursor_u64(&c);
		if (g_hash_table_size(events->index_by_id) == MOST_EVENT_IDS ||
		    g_hash_table_lookup(events->index_by_id, GSIZE_TO_POINTER(id)) ==
			    GUINT_TO_POINTER(index + 1))
			continue;
		*VECTOR_PUSH(&event->ids) = id;
		g_hash_table_insert(events->index_by_id, GSIZE_TO_POINTER(id),
				    GUINT_TO_POINTER(index + 1));
	}
	if (g_hash_table_size(events->index_by_id) == MOST_EVENT_IDS)
		return error_format("its events have %d ids or more", MOST_EVENT_IDS);
	return NULL;
}

static int sample_id_word(const struct event *event)
{
	if (event_has(event, PERF_SAMPLE_IDENTIFIER))
		return 0;
	if (!event_has(event, PERF_SAMPLE_ID))
		return -1;
	return (int)words_in(event->attr.sample_type, PERF_SAMPLE_IP | PERF_SAMPLE_TID |
							      PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
}

static int trailer_id_word(const struct event *event)
{
	if (!event->attr.sample_id_all || sample_id_word(event) < 0)
		return -1;
	if (event_has(event, PERF_SAMPLE_IDENTIFIER))
		return 1;
	return 1 + (int)words_in(event->attr.sample_type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
}

// <linux/perf_event.h> may lack the flag, which is the 39th after `read_format`.
static bool defers_chains(const struct event *event)
{
	const uint8_t *flags = (const uint8_t *)&event->attr.read_format + sizeof(uint64_t);
	return flags[38 / 8] >> (G_BYTE_ORDER == G_LITTLE_ENDIAN ? 38 % 8 : 7 - 38 % 8) & 1;
}

static bool has_unknown_fields(const struct event *event)
{
	return event->attr.sample_type & ~KNOWN_SAMPLE_FIELDS ||
	       (event_has(event, PERF_SAMPLE_READ) && event->attr.read_format & ~KNOWN_READ_FIELDS);
}

static bool is_off_cpu_time(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config == PERF_COUNT_SW_BPF_OUTPUT &&
	       g_str_has_prefix(event->name, "offcpu-time");
}

static struct plain_layout plain_layout_of(const struct event *event)
{
	struct plain_layout layout = { 0 };
	uint8_t unused, offset = sizeof(struct record);
	const struct {
		uint64_t field;
		uint8_t *offset;
	} words[] = {
		{ PERF_SAMPLE_IDENTIFIER, &unused },	{ PERF_SAMPLE_IP, &layout.ip },
		{ PERF_SAMPLE_TID, &layout.thread },	{ PERF_SAMPLE_TIME, &layout.time },
		{ PERF_SAMPLE_ADDR, &layout.addr },	{ PERF_SAMPLE_ID, &unused },
		{ PERF_SAMPLE_STREAM_ID, &unused },	{ PERF_SAMPLE_CPU, &layout.cpu },
		{ PERF_SAMPLE_PERIOD, &layout.period },
	};
	uint64_t others = event->attr.sample_type;
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
		if (!event_has(event, words[i].field))
			continue;
		*words[i].offset = offset;
		offset += sizeof(uint64_t);
		others &= ~words[i].field;
	}
	if (event->is_off_cpu_time)
		return layout;
	// perf asks for it along with stack copies, so converted recordings have it.
	if (others & PERF_SAMPLE_CALLCHAIN && others & PERF_SAMPLE_DATA_SRC) {
		layout.tail = sizeof(uint64_t);
		others &= ~(uint64_t)PERF_SAMPLE_DATA_SRC;
	}
	if (others == (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER))
		layout.before_copy = offset;
	else if (others == PERF_SAMPLE_CALLCHAIN)
		layout.size = offset + sizeof(uint64_t);
	else if (others == PERF_SAMPLE_RAW)
		layout.size = offset + sizeof(uint32_t);
	else if (!others)
		layout.size = offset;
	return layout;
}

// If one event asks for them, the kernel writes them into the samples of its whole group.
static void share_branch_counters(struct event_list *events)
{
	struct event *all = events->all.items;
	for (size_t i = 0; i < events->all.count; i++)
		if (all[i].attr.branch_sample_type & BRANCH_SAMPLE_COUNTERS)
			all[all[i].leader].has_branch_counters = true;
	for (size_t i = 0; i < events->all.count; i++)
		all[i].has_branch_counters = all[all[i].leader].has_branch_counters;
}

struct error *event_list_finish(struct event_list *events)
{
	if (!events->all.count)
		return error_format("it describes no event");
	events->sample_id_word = sample_id_word(&events->all.items[0]);
	events->trailer_id_word = trailer_id_word(&events->all.items[0]);
	events->have_times = true;
	for (size_t i = 0; i < events->all.count; i++) {
		struct event *event = &events->all.items[i];
		if (sample_id_word(event) != events->sample_id_word)
			return error_format("the samples of events 0 and %zu cannot be told apart",
					    i);
		events->defer_chains |= defers_chains(event);
		events->have_times &=
			event->attr.sample_id_all && event_has(event, PERF_SAMPLE_TIME);
		if (!event->name)
			event->name = event_name_from_attr(&event->attr);
		event->has_unknown_fields = has_unknown_fields(event);
		event->is_off_cpu_time = is_off_cpu_time(event);
		event->plain = plain_layout_of(event);
		events->have_off_cpu_time |= event->is_off_cpu_time;
		events->have_chains |= event_has(event, PERF_SAMPLE_CALLCHAIN);
		events->read_counters |= event_has(event, PERF_SAMPLE_READ);
		events->write_backward |= event->attr.write_backward;
	}
	share_branch_counters(events);
	return NULL;
}

void event_list_deinit(struct event_list *events)
{
	for (size_t i = 0; i < events->all.count; i++) {
		g_free(events->all.items[i].name);
		g_free(events->all.items[i].group_name);
		g_free(events->all.items[i].ids.items);
	}
	g_free(events->all.items);
	g_clear_pointer(&events->index_by_id, g_hash_table_unref);
}

struct event *event_with_id(const struct event_list *events, uint64_t id)
{
	if (!events->all.count)
		return NULL;
	size_t index_plus_one =
		GPOINTER_TO_SIZE(g_hash_table_lookup(events->index_by_id, GSIZE_TO_POINTER(id)));
	return index_plus_one ? &events->all.items[index_plus_one - 1] : NULL;
}

uint64_t event_id_of_record(const struct event_list *events, const struct record *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return event_id_of_sample(events, record);
	if (events->all.count == 1 || events->trailer_id_word < 0)
		return 0;
	struct cursor body = record_body(record);
	cursor_take(&body, cursor_left(&body) - 8 * (size_t)events->trailer_id_word, 1);
	return cursor_u64(&body); // A record that is too short fails to decode later.
}

const char *why_event_skips(const struct event *event)
{
	if (event->attr.freq)
		return event->attr.type == PERF_TYPE_TRACEPOINT
			       ? ", as it was recorded with -F"
			       : ", as it was recorded with -F, or without -c 1";
	return event->attr.sample_period > 1 ? ", as it was recorded with a -c above 1" : NULL;
}
