#include "merge/spans/loss_pass.h"

#include "ingest/open_recording.h"
#include "ingest/source/gaps.h"
#include "merge/spans/loss_notes.h"
#include "workers/pipeline.h"

#define TAIL_SIZE ((size_t)1 << 20)

// Where the kernel counts losses, perf ends a file with a LOST_SAMPLES record for each event that
// had any.
static bool is_surely_whole(const struct recording *recording)
{
	const struct event_list *events = &recording->events;
	if (!recording->data.size || recording->is_swapped || events->write_backward)
		return false;
	for (size_t i = 0; i < events->all.count; i++)
		if (!(events->all.items[i].attr.read_format & FORMAT_LOST))
			return false;
	struct bytes all = recording_main_records(recording);
	const struct record_search search = { events, all, false };
	size_t start =
		all.size > TAIL_SIZE ? find_record(search, all.size - TAIL_SIZE, all.size) : 0;
	struct bytes tail = { all.data + start, all.size - start };
	if (all.size != recording->data.size || !tail.size)
		return false;
	for (const struct record *record; (record = record_take(&tail, false));)
		if (record->type == PERF_RECORD_LOST_SAMPLES || record->type == PERF_RECORD_LOST)
			return false;
	return !tail.size;
}

// What a worker puts out for a record.
struct finding {
	enum {
		FOUND_SAMPLE, // The note has its CPU and time.
		FOUND_NOTE,
		FOUND_DAMAGE, // Somewhere in the chunk, whose last finding this is.
	} kind;
	struct loss_note note;
};

struct loss_pass {
	struct sink sink;
	const struct event_list *events;

	// The ordered step's.
	struct losses losses;
	uint64_t last_time;
};

static void put(struct buffer *out, struct finding finding)
{
	buffer_append(out, &finding, sizeof(finding));
}

static void consume(struct sink *sink, unsigned worker G_GNUC_UNUSED, const struct chunk *chunk,
		    struct buffer *out)
{
	const struct loss_pass *pass = CONTAINER_OF(sink, struct loss_pass, sink);
	loss_note_list notes = { 0 };
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item); notes.count = 0) {
		struct origin origin;
		if (item.record->type != PERF_RECORD_SAMPLE)
			loss_notes_read(&notes, pass->events, &item);
		else if (item.event && !item.layout->is_off_cpu_time &&
			 origin_decode(item.layout, item.record, &origin))
			put(out, (struct finding){ FOUND_SAMPLE,
						   { .cpu = origin.cpu, .time = origin.time } });
		for (size_t i = 0; i < notes.count; i++)
			put(out, (struct finding){ FOUND_NOTE, notes.items[i] });
	}
	if (chunk_is_damaged(chunk))
		put(out, (struct finding){ .kind = FOUND_DAMAGE });
	g_free(notes.items);
}

static void join_sample(struct loss_pass *pass, uint32_t cpu, uint64_t time)
{
	// One that comes later than the rounds allow was missing in its time.
	if (time < pass->last_time)
		losses_note_stretch(&pass->losses, time - !!time, pass->last_time + 1);
	pass->last_time = MAX(pass->last_time, time);
	if (cpu < MOST_CPUS_OF_LOSSES)
		losses_note_sample(&pass->losses, cpu, time);
}

static struct error *join(struct sink *sink, const struct buffer *out)
{
	struct loss_pass *pass = CONTAINER_OF(sink, struct loss_pass, sink);
	const struct finding *all = (const void *)out->data;
	uint64_t start = pass->last_time;
	for (size_t i = 0; i < out->size / sizeof(*all); i++) {
		if (all[i].kind == FOUND_SAMPLE)
			join_sample(pass, all[i].note.cpu, all[i].note.time);
		else if (all[i].kind == FOUND_NOTE)
			losses_take_note(&pass->losses, &all[i].note);
		else
			losses_note_stretch(&pass->losses, start, pass->last_time + 1);
	}
	return NULL;
}

struct error *loss_pass_run(const struct recording *recording, const char *path,
			    struct loss_list *ret)
{
	*ret = (struct loss_list){ 0 };
	if (is_surely_whole(recording))
		return NULL;
	SCOPED(warnings_destroy) struct warnings *unheard = warnings_create();
	struct run run = *recording->run;
	run.warnings = unheard;
	SCOPED(recording_destroy) struct recording *again = NULL;
	struct error *err = recording_open(&run, path, &again);
	if (err)
		return err;
	struct loss_pass pass = {
		.sink = { .order = CHUNKS_IN_TIME_ORDER, .consume = consume, .write = join },
		.events = &again->events,
	};
	err = pipeline_run(again, &pass.sink, NULL);
	if (!err)
		*ret = losses_settle(&pass.losses, again->events.write_backward);
	losses_deinit(&pass.losses);
	timings_end_pass(run.timings, "losses");
	return err;
}
