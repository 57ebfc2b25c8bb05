// Workers boil each chunk down to a few bytes for each record, and the ordered step keeps the set
// of the threads that run. A plain count would stay wrong for good after one record that is
// missing.
#include "merge/parallelism_pass.h"

#include "ingest/format/side_band.h"
#include "ingest/header/cpu_counts.h"
#include "merge/spans/loss_notes.h"
#include "workers/preview.h"

enum sighting_kind {
	SIGHTED_ARRIVING = 1,
	SIGHTED_LEAVING,
	SIGHTED_SAMPLE,
	SIGHTED_TRACEPOINT, // A sample too, but it may be that of a thread which is not recorded.
	SIGHTED_NOTE,	    // A struct loss_note follows it.
};

struct sighting {
	uint64_t time;
	int32_t tid;
	uint32_t cpu : 24, kind : 8;
};

struct count {
	uint64_t time;
	int64_t gain; // Of running threads, since the count began.
};

// All but the sink is the ordered step's.
struct census {
	struct sink sink;
	const struct event_list *events;
	uint32_t most;
	struct losses losses;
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
	default:
		return 0;
	}
}

static void put(struct buffer *out, struct sighting sighting)
{
	buffer_append(out, &sighting, sizeof(sighting));
}

static void consume(struct sink *sink, unsigned worker G_GNUC_UNUSED, const struct chunk *chunk,
		    struct buffer *out)
{
	const struct census *census = CONTAINER_OF(sink, struct census, sink);
	loss_note_list notes = { 0 };
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item); notes.count = 0) {
		enum sighting_kind kind = item.event ? kind_of(&item) : 0;
		struct origin origin;
		if (!kind)
			loss_notes_read(&notes, census->events, &item);
		else if (origin_decode(item.layout, item.record, &origin))
			put(out, (struct sighting){ origin.time, origin.tid,
						    MIN(origin.cpu, MOST_CPUS_OF_LOSSES), kind });
		for (size_t i = 0; i < notes.count; i++) {
			put(out, (struct sighting){ .kind = SIGHTED_NOTE });
			buffer_append(out, &notes.items[i], sizeof(notes.items[i]));
		}
	}
	g_free(notes.items);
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

static void take_note(struct census *census, const struct loss_note *note)
{
	losses_take_note(&census->losses, note);
	if (note->kind == NOTE_DATED_LOSS)
		end_count(census);
}

static void take_sighting(struct census *census, const struct sighting *sighting)
{
	if (sighting->cpu < MOST_CPUS_OF_LOSSES)
		losses_note_sample(&census->losses, sighting->cpu, sighting->time);
	if (sighting->kind == SIGHTED_ARRIVING || sighting->kind == SIGHTED_LEAVING)
		note_thread(census, sighting->tid, sighting->kind);
	else
		note_sample(census, sighting);
}

static struct error *join(struct sink *sink, const struct buffer *out)
{
	struct census *census = CONTAINER_OF(sink, struct census, sink);
	struct cursor c = cursor_over(out->data, out->size);
	while (cursor_left(&c)) {
		const struct sighting *sighting = cursor_take(&c, 1, sizeof(*sighting));
		if (sighting->kind == SIGHTED_NOTE)
			take_note(census, cursor_take(&c, 1, sizeof(struct loss_note)));
		else
			take_sighting(census, sighting);
	}
	return NULL;
}

// While records are being lost, threads come and go unseen.
static struct parallelism unknown_during(struct loss_list losses, struct parallelism counted,
					 struct arena *arena)
{
	struct parallelism_change *all =
		ARENA_NEW(arena, struct parallelism_change, counted.count + 2 * losses.count);
	const struct parallelism_change *next = counted.changes;
	size_t count = 0, at = 0;
	for (size_t i = 0; i < losses.count; i++) {
		const struct loss *loss = &losses.items[i];
		for (; at < counted.count && next[at].time < loss->before; at++)
			if (next[at].time <= loss->after)
				all[count++] = next[at];
		all[count++] = (struct parallelism_change){ MIN(loss->after + 1, loss->before),
							    PARALLELISM_UNKNOWN };
		all[count++] =
			(struct parallelism_change){ loss->before,
						     parallelism_at(&counted, loss->before) };
	}
	for (; at < counted.count; at++)
		all[count++] = next[at];
	return (struct parallelism){ all, count };
}

static void warn_of_losses(const struct recording *recording, struct loss_list losses)
{
	if (!losses.count)
		return;
	bool has_cpus = event_has(recording->events.all.items, PERF_SAMPLE_CPU);
	warnings_add(recording->run->warnings, WARNING_NOTICE,
		     "%s lacks some records, so the samples %s have an unknown parallelism and no "
		     "latency%s",
		     recording->name, has_cpus ? "around them" : "before them",
		     has_cpus ? "" : " (`perf record --sample-cpu` tells when a loss began)");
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
		.events = &recording->events,
		.threads = g_hash_table_new(NULL, NULL),
		.most = recording_cpus(recording).present ?: UINT32_MAX,
	};
	struct error *err = preview_feed(recording, &census.sink, "counting parallel threads");
	end_count(&census);
	struct loss_list losses = losses_settle(&census.losses, recording->events.write_backward);
	*ret = unknown_during(
		losses, (struct parallelism){ census.changes.items, census.changes.count }, arena);
	warn_of_losses(recording, losses);
	g_free(losses.items);
	losses_deinit(&census.losses);
	g_free(census.counts.items);
	g_free(census.changes.items);
	g_hash_table_unref(census.threads);
	timings_end_pass(recording->run->timings, "parallelism");
	return err;
}
