#include "ingest/gaps.h"

#include <inttypes.h>

#include "ingest/sample.h"

#define RECORDS_TO_CONVINCE 4

// Stricter than the walk is: only a known type, and a body that fits it.
static bool looks_like_record(const struct event_list *events, const struct record *record)
{
	if (record->type == RECORD_FINISHED_ROUND || record->type == RECORD_FINISHED_INIT)
		return record->size == sizeof(*record);
	if (record->size < sizeof(*record) + 8)
		return false;
	if (record->type >= RECORD_FIRST_OF_PERF)
		return true;
	const struct event *event = event_of_record(events, record);
	if (!event || record->size % 4)
		return false;
	struct sample sample;
	if (record->type == PERF_RECORD_SAMPLE)
		return sample_decode(event, record, &sample) && sample.spare_bytes < 8;
	// No other kernel record holds more than a path, or a chain.
	return record->size <= 8192 && origin_decode(event, record, &sample.origin);
}

static bool starts_records(const struct event_list *events, const uint8_t *data, size_t at,
			   size_t readable)
{
	bool has_sample = false;
	for (int seen = 0; seen < RECORDS_TO_CONVINCE; seen++) {
		const struct record *record = (const void *)(data + at);
		size_t left = readable - at;
		if (!left)
			return seen > 0;
		// Samples fit their layout so closely that one is convincing, even before a cut.
		if (left < sizeof(*record) || !record_type_is_known(record->type) ||
		    record->size > left || !looks_like_record(events, record))
			return has_sample && (seen > 1 || left < sizeof(*record) ||
					      record_header_is_sound(record));
		if (record_extent(record) > left)
			return has_sample;
		has_sample |= record->type == PERF_RECORD_SAMPLE;
		at += record_extent(record);
	}
	return true;
}

size_t find_record(const struct event_list *events, const uint8_t *data, size_t from, size_t until,
		   size_t readable)
{
	for (size_t at = from; at < until && readable - at >= sizeof(struct record); at++)
		if (record_type_is_known(((const struct record *)(data + at))->type) &&
		    starts_records(events, data, at, readable))
			return at;
	return until;
}

void gap_log_add(struct gap_log *log, struct gap gap)
{
	if (!gap.size)
		return;
	if (!log->count || gap.position != log->last_end) {
		if (log->count < GAPS_LISTED)
			log->first[log->count].position = gap.position;
		log->count++;
	}
	if (log->count <= GAPS_LISTED)
		log->first[log->count - 1].size += gap.size;
	log->bytes += gap.size;
	log->last_end = gap.position + gap.size;
}

void gap_log_report(const struct gap_log *log, const char *name, struct warnings *warnings)
{
	if (!log->count)
		return;
	g_autoptr(GString) places = g_string_new(NULL);
	for (size_t i = 0; i < MIN(log->count, GAPS_LISTED); i++)
		g_string_append_printf(places, "%s%" PRIu64 " bytes at offset %#" PRIx64,
				       i ? ", " : "", log->first[i].size, log->first[i].position);
	if (log->count > GAPS_LISTED)
		g_string_append_printf(places,
				       " and more, in all %" PRIu64 " bytes in %" PRIu64 " places",
				       log->bytes, log->count);
	warnings_add(warnings, WARNING_DAMAGE, "%s is damaged or cut short: skipped %s", name,
		     places->str);
}
