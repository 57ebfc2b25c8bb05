#include "ingest/header/simpleperf.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "ingest/header/features.h"

#define FEATURE_META_INFO 129 // Pairs of strings.

enum {
	// A record that is too large for its header comes in pieces, and then an end mark.
	RECORD_PIECE = RECORD_FIRST_OF_SIMPLEPERF + 4,
	RECORD_END_OF_PIECES = RECORD_FIRST_OF_SIMPLEPERF + 5,
	RECORD_EVENT_IDS = RECORD_FIRST_OF_SIMPLEPERF + 6,
	RECORD_TRACING_DATA = RECORD_FIRST_OF_SIMPLEPERF + 9,
};

static bool has_meta_info(const struct recording *recording)
{
	return recording->features[FEATURE_META_INFO].data;
}

static void keep_tracing_data(struct recording *recording, struct cursor body)
{
	struct bytes data = cursor_bytes(&body, cursor_u32(&body));
	if (!body.overrun && !recording->features[FEATURE_TRACING_DATA].data)
		feature_keep_copy(recording, FEATURE_TRACING_DATA, data);
}

static struct error *add_event_ids(struct event_list *events, struct cursor body)
{
	struct error *err = NULL;
	for (uint64_t count = cursor_u64(&body); count && !err && !body.overrun; count--) {
		uint64_t index = cursor_u64(&body);
		struct bytes id = cursor_bytes(&body, sizeof(uint64_t));
		if (!body.overrun && index < events->all.count)
			err = event_list_add_ids(events, (uint32_t)index, id);
	}
	return err;
}

// The size in the header is not heeded, as it cannot hold that of a record made of pieces.
static struct error *read_record(struct recording *recording, const void *start, size_t size)
{
	struct cursor c = cursor_over(start, size);
	const struct record *header = cursor_take(&c, 1, sizeof(*header));
	uint32_t type = header ? header->type : 0;
	if (type == RECORD_TRACING_DATA || type == RECORD_HEADER_TRACING_DATA)
		keep_tracing_data(recording, c);
	return type == RECORD_EVENT_IDS ? add_event_ids(&recording->events, c) : NULL;
}

struct error *simpleperf_read_records(struct recording *recording)
{
	if (recording->is_swapped || recording->is_compressed)
		return NULL;
	// Formats come before the first sample. Ids come whenever a CPU or a thread is added.
	bool reads_all = has_meta_info(recording) && recording->events.all.count > 1;
	struct bytes rest = recording_main_records(recording);
	struct buffer pieces = { 0 };
	struct error *err = NULL;
	for (const struct record *record; !err && (record = record_take(&rest, false));) {
		if (!reads_all &&
		    (record->type == PERF_RECORD_SAMPLE || record->type == RECORD_FINISHED_ROUND ||
		     record->type == RECORD_FINISHED_INIT))
			break;
		if (record->type == RECORD_PIECE)
			buffer_append(&pieces, record->body, record->size - sizeof(*record));
		else if (record->type == RECORD_END_OF_PIECES && pieces.size)
			err = read_record(recording, pieces.data, pieces.size);
		else
			err = read_record(recording, record, record->size);
		if (record->type == RECORD_END_OF_PIECES)
			pieces.size = 0;
	}
	buffer_deinit(&pieces);
	return err;
}

// "" if there is none.
static const char *meta_info(const struct recording *recording, const char *wanted)
{
	struct cursor c = feature_cursor(recording, FEATURE_META_INFO);
	while (cursor_left(&c) && !c.overrun) {
		const char *key = cursor_string(&c), *value = cursor_string(&c);
		if (!c.overrun && strcmp(key, wanted) == 0)
			return value;
	}
	return "";
}

// Each line reads "NAME,TYPE,CONFIG". Other events keep the names that perf makes up for them.
void simpleperf_name_events(struct recording *recording)
{
	g_auto(GStrv) lines = g_strsplit(meta_info(recording, "event_type_info"), "\n", 0);
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	for (char **line = lines; *line; line++) {
		char *numbers = *line, *name = strsep(&numbers, ",");
		if (numbers && *name)
			g_hash_table_insert(names, numbers, name);
	}
	for (size_t i = 0; i < recording->events.all.count; i++) {
		struct event *event = &recording->events.all.items[i];
		if (event->name || event->attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		g_autofree char *numbers = g_strdup_printf("%u,%" PRIu64, event->attr.type,
							   (uint64_t)event->attr.config);
		event->name = g_strdup(g_hash_table_lookup(names, numbers));
	}
}

bool path_is_bytecode(const char *path)
{
	static const char *const endings[] = { ".dex", ".vdex", ".jar", ".apk", NULL };
	const char *ending = strrchr(path, '.');
	return ending && g_strv_contains(endings, ending);
}

bool simpleperf_maps_bytecode(const struct recording *recording, const char *path)
{
	return has_meta_info(recording) && path_is_bytecode(path);
}
