// Workers boil each chunk down to a few bytes for each record, and the ordered step keeps the set
// of the threads that run. A plain count would stay wrong for good after one record that is
// missing.
#include "merge/parallelism_pass.h"

#include "ingest/format/side_band.h"
#include "ingest/header/cpu_counts.h"
#include "workers/preview.h"

enum sighting_kind {
	SIGHTED_ARRIVING = 1,
	SIGHTED_LEAVING,
	SIGHTED_SAMPLE,
	SIGHTED_TRACEPOINT, // A sample too, but it may be that of a thread which is not recorded.
	SIGHTED_LOSS,
};

struct sighting {
	uint64_t time;
	int32_t tid;
	enum sighting_kind kind;
};

struct count {
	uint64_t time;
	int64_t gain; // Of running threads, since the count began.
};

// All but the sink is the ordered step's.
struct census {
	struct sink sink;
	uint32_t most;
	// Since the recording began, or the last loss. Threads that were running by then turn up
	// one by one, so levels are known only at the next loss, or the end.
	GHashTable *threads; // By id: SIGHTED_ARRIVING or SIGHTED_LEAVING, whichever came last.
	int64_t running_at_first, gain;
	VECTOR(struct count) counts;

	VECTOR(struct parallelism_change) changes;
};

// 0 for a record that tells nothing.
static enum sighting_kind kind_of(const struct chunk_item *item)
{
	const struct record *record = item->record;
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return item->layout->attr.type == PERF_TYPE_TRACEPOINT ? SIGHTED_TRACEPOINT
								       : SIGHTED_SAMPLE;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return record->misc & PERF_RECORD_MISC_SWITCH_OUT ? SIGHTED_LEAVING
								  : SIGHTED_ARRIVING;
	case PERF_RECORD_EXIT: // Its last switch is recorded without its id, if at all.
		return SIGHTED_LEAVING;
	case PERF_RECORD_LOST:
		return SIGHTED_LOSS;
	default:
		return 0;
	}
}

static void consume(struct sink *sink G_GNUC_UNUSED, unsigned worker G_GNUC_UNUSED,
		    const struct chunk *chunk, struct buffer *out)
{
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		enum sighting_kind kind = item.event ? kind_of(&item) : 0;
		struct origin origin;
		if (kind && origin_decode(item.layout, item.record, &origin))
			buffer_append(out, &(struct sighting){ origin.time, origin.tid, kind },
				      sizeof(struct sighting));
	}
}

static enum sighting_kind last_sighting(const struct census *census, int32_t tid)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(census->threads, GINT_TO_POINTER(tid)));
}

static void note_thread(struct census *census, int32_t tid, enum sighting_kind kind)
{
	if (tid <= 0) // An idle CPU runs nothing.
		return;
	enum sighting_kind last = last_sighting(census, tid);
	if (kind == SIGHTED_SAMPLE && last)
		return;
	bool ran_at_first = !last && kind != SIGHTED_ARRIVING;
	census->running_at_first += ran_at_first;
	census->gain += (kind != SIGHTED_LEAVING) - (ran_at_first || last == SIGHTED_ARRIVING);
	g_hash_table_insert(census->threads, GINT_TO_POINTER(tid),
			    GINT_TO_POINTER(kind == SIGHTED_LEAVING ? kind : SIGHTED_ARRIVING));
}

static void note_sample(struct census *census, const struct sighting *sample)
{
	if (sample->kind == SIGHTED_SAMPLE)
		note_thread(census, sample->tid, SIGHTED_SAMPLE);
	size_t count = census->counts.count;
	if (!count || census->counts.items[count - 1].gain != census->gain)
		*VECTOR_PUSH(&census->counts) = (struct count){ sample->time, census->gain };
}

static void end_count(struct census *census)
{
	for (size_t i = 0; i < census->counts.count; i++) {
		const struct count *at = &census->counts.items[i];
		uint32_t level =
			(uint32_t)CLAMP(census->running_at_first + at->gain, 1, census->most);
		size_t count = census->changes.count;
		const struct parallelism_change last = count ? census->changes.items[count - 1]
							     : (struct parallelism_change){ 0, 1 };
		if (level != last.level && at->time >= last.time)
			*VECTOR_PUSH(&census->changes) =
				(struct parallelism_change){ at->time, level };
	}
	g_hash_table_remove_all(census->threads);
	census->running_at_first = census->gain = 0;
	census->counts.count = 0;
}

static struct error *join(struct sink *sink, const struct buffer *out)
{
	struct census *census = CONTAINER_OF(sink, struct census, sink);
	const struct sighting *all = (const void *)out->data;
	for (size_t i = 0; i < out->size / sizeof(*all); i++) {
		if (all[i].kind == SIGHTED_LOSS)
			end_count(census);
		else if (all[i].kind == SIGHTED_ARRIVING || all[i].kind == SIGHTED_LEAVING)
			note_thread(census, all[i].tid, all[i].kind);
		else
			note_sample(census, &all[i]);
	}
	return NULL;
}

static bool has_switch_records(const struct event_list *events)
{
	for (size_t i = 0; i < events->all.count; i++)
		if (events->all.items[i].attr.context_switch &&
		    event_has(&events->all.items[i], PERF_SAMPLE_TID))
			return events->have_times;
	return false;
}

struct error *parallelism_pass_run(const struct recording *recording, struct arena *arena,
				   struct parallelism *ret)
{
	if (!has_switch_records(&recording->events))
		return error_format("latency and parallelism need switch events, which %s lacks; "
				    "record with `perf record --switch-events PROGRAM`",
				    recording->name);
	struct census census = {
		.sink = { .order = CHUNKS_IN_TIME_ORDER, .consume = consume, .write = join },
		.threads = g_hash_table_new(NULL, NULL),
		.most = recording_cpus(recording).present ?: UINT32_MAX,
	};
	struct error *err = preview_feed(recording, &census.sink, "counting parallel threads");
	end_count(&census);
	size_t count = census.changes.count;
	*ret = (struct parallelism){ count ? arena_copy(arena, census.changes.items,
							count * sizeof(*ret->changes))
					   : NULL,
				     count };
	g_free(census.counts.items);
	g_free(census.changes.items);
	g_hash_table_unref(census.threads);
	timings_end_pass(recording->run->timings, "parallelism");
	return err;
}
