#include "ingest/header/preamble.h"

#include "ingest/format/side_band.h"
#include "ingest/header/byte_order.h"

void preamble_take_id_index(struct event_list *events, const struct record *record)
{
	struct cursor c = record_body(record);
	uint64_t count = cursor_u64(&c);
	const struct id_index_entry *entries = cursor_take(&c, count, sizeof(*entries));
	for (uint64_t i = 0; entries && i < count; i++) {
		struct event *event = event_with_id(events, entries[i].id);
		if (event && (int32_t)entries[i].tid == -1)
			event->watches_cpus = true;
	}
}

static bool comes_from_events(uint32_t type)
{
	return type == PERF_RECORD_SAMPLE || type == RECORD_FINISHED_ROUND;
}

void preamble_read(struct recording *recording)
{
	struct bytes rest = recording_main_records(recording);
	for (const struct record *record; (record = record_take(&rest, recording->is_swapped));) {
		struct perf_event_header header = record_header(record, recording->is_swapped);
		if (header.type == RECORD_FINISHED_INIT || comes_from_events(header.type))
			return;
		if (header.type != RECORD_ID_INDEX)
			continue;
		g_autofree struct record *copy = g_memdup2(record, header.size);
		if (recording->is_swapped)
			swap_record(&recording->events, copy);
		preamble_take_id_index(&recording->events, copy);
	}
}

bool preamble_is_whole(const struct recording *recording)
{
	struct bytes rest = recording_main_records(recording);
	for (const struct record *record; (record = record_take(&rest, recording->is_swapped));) {
		uint32_t type = record_header(record, recording->is_swapped).type;
		if (type == RECORD_FINISHED_INIT || comes_from_events(type))
			return type == RECORD_FINISHED_INIT;
	}
	return true;
}
