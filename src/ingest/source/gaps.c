#include "ingest/source/gaps.h"

#include <inttypes.h>

#include "ingest/format/sample.h"
#include "ingest/header/byte_order.h"

#define RECORDS_TO_CONVINCE 4
#define PERIOD_LIMIT (UINT64_C(1) << 48)
#define TIME_LIMIT (UINT64_C(1) << 62) // The year 2116, by the wall clock.
#define PID_LIMIT (1 << 22)
#define AUXTRACE_SIZE 48
#define TRACING_DATA_SIZE 12 // Later perfs pad it.

// Garbage in a period would outweigh all other samples.
static bool is_plausible(const struct sample *sample)
{
	return sample->period < PERIOD_LIMIT &&
	       (sample->origin.time < TIME_LIMIT || time_is_made_up(sample->origin.time)) &&
	       sample->origin.tid >= -1 && sample->origin.tid <= PID_LIMIT;
}

// Stricter than the walk is: only a known type, and a body that fits it.
static bool looks_like_record(const struct event_list *events, const struct record *record)
{
	if (record->type == RECORD_FINISHED_ROUND || record->type == RECORD_FINISHED_INIT)
		return record->size == sizeof(*record);
	// To follow a false payload would page in some far part of the file.
	if (record->type == RECORD_AUXTRACE)
		return record->size == AUXTRACE_SIZE;
	if (record->type == RECORD_HEADER_TRACING_DATA)
		return record->size == TRACING_DATA_SIZE || record->size == TRACING_DATA_SIZE + 4;
	if (record->size < sizeof(*record) + 8)
		return false;
	if (record->type >= RECORD_FIRST_OF_PERF)
		return true;
	const struct event *event = event_of_record(events, record);
	if (!event || record->size % 4)
		return false;
	struct sample sample;
	if (record->type == PERF_RECORD_SAMPLE)
		return sample_decode(event, record, &sample) && is_plausible(&sample);
	// No other kernel record holds more than a path, or a chain.
	return record->size <= 8192 && origin_decode(event, record, &sample.origin);
}

static bool is_likely_record(const struct record_search *search, size_t at)
{
	const struct record *record = (const void *)(search->bytes.data + at);
	if (!search->is_swapped)
		return looks_like_record(search->events, record);
	g_autofree struct record *copy = g_memdup2(record, record_header(record, true).size);
	swap_record(search->events, copy);
	return looks_like_record(search->events, copy);
}

static uint32_t type_at(const struct record_search *search, size_t at)
{
	return record_header(search->bytes.data + at, search->is_swapped).type;
}

static bool starts_records(const struct record_search *search, size_t at)
{
	bool has_sample = false;
	for (int seen = 0; seen < RECORDS_TO_CONVINCE; seen++) {
		struct bytes rest = { search->bytes.data + at, search->bytes.size - at };
		if (!rest.size)
			return seen > 0;
		uint64_t extent = record_measure(rest, search->is_swapped);
		// Samples fit their layout so closely that one is convincing, even before a cut.
		if (!extent || extent > rest.size || !record_type_is_known(type_at(search, at)) ||
		    !is_likely_record(search, at))
			return has_sample && (seen > 1 || extent);
		has_sample |= type_at(search, at) == PERF_RECORD_SAMPLE;
		at += extent;
	}
	return true;
}

size_t find_record(struct record_search search, size_t from, size_t until)
{
	for (size_t at = from; at < until && search.bytes.size - at >= sizeof(struct record); at++)
		if (record_type_is_known(type_at(&search, at)) && starts_records(&search, at))
			return at;
	return until;
}

bool record_is_damaged(struct record_search search, size_t start, size_t end)
{
	return (type_at(&search, start) == PERF_RECORD_SAMPLE &&
		!is_likely_record(&search, start)) ||
	       find_record(search, start + 1, end) < end;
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
