#include "merge/spans/loss_pass.h"

#include "ingest/open_recording.h"
#include "ingest/source/gaps.h"
#include "merge/spans/marks.h"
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

// A matcher that is given no spans only keeps track of losses.
struct loss_pass {
	struct sink sink;
	struct span_matcher *matcher;
	struct span_lane **lanes; // By worker.
};

static void consume(struct sink *sink, unsigned worker, const struct chunk *chunk,
		    struct buffer *out)
{
	struct loss_pass *pass = CONTAINER_OF(sink, struct loss_pass, sink);
	if (!pass->lanes[worker])
		pass->lanes[worker] = span_matcher_add_lane(pass->matcher);
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);)
		span_lane_note(pass->lanes[worker], &item);
	span_lane_summarise(pass->lanes[worker], chunk, out);
}

static struct error *join(struct sink *sink, const struct buffer *out)
{
	span_matcher_join(CONTAINER_OF(sink, struct loss_pass, sink)->matcher, out);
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
	SCOPED(span_matcher_destroy)
	struct span_matcher *matcher = span_matcher_create(&again->events, SPANS_NEST);
	g_autofree struct span_lane **lanes = g_new0(struct span_lane *, pool_size(run.pool));
	struct loss_pass pass = {
		{ .order = CHUNKS_IN_TIME_ORDER, .consume = consume, .write = join }, matcher, lanes
	};
	err = pipeline_run(again, &pass.sink, NULL);
	if (!err)
		*ret = losses_settle(&matcher->losses, again->events.write_backward);
	timings_end_pass(run.timings, "losses");
	return err;
}
