#include "workers/sample_pass.h"

#include "base/pages.h"

struct pass_sink {
	struct sink sink;
	const struct sample_pass *pass;
	void **states; // By worker.
};

static void consume(struct sink *sink, unsigned worker, const struct chunk *chunk,
		    struct buffer *out G_GNUC_UNUSED)
{
	const struct pass_sink *own = CONTAINER_OF(sink, struct pass_sink, sink);
	const struct sample_pass *pass = own->pass;
	struct selector *selector =
		pass->selection ? selector_create(pass->selection, worker) : NULL;
	struct chunk_reader reader = chunk_read(chunk);
	struct selected_sample found = { 0 };
	for (struct chunk_item item; chunk_next(&reader, &item);)
		if (selector ? selector_accept(selector, &item, pass->wants_stacks, &found) ==
				       VERDICT_ADMITTED
			     : chunk_item_sample(&item, &found.sample))
			pass->visit(pass->context, own->states[worker], &item, &found);
}

struct error *sample_pass_run(const struct sample_pass *pass, struct recording *recording,
			      struct progress *progress)
{
	unsigned workers = pool_size(recording->run->pool);
	g_autofree void **states = g_new(void *, workers);
	for (unsigned worker = 0; worker < workers; worker++) {
		states[worker] = pages_alloc_zeroed(pass->state_size);
		if (pass->begin)
			pass->begin(pass->context, states[worker]);
	}
	struct pass_sink sink = { { .order = CHUNKS_IN_FILE_ORDER, .consume = consume },
				  pass,
				  states };
	SCOPED(pipeline_destroy)
	struct pipeline *pipeline = pipeline_create(recording, &sink.sink, progress);
	struct error *err = pipeline_advance(pipeline, NO_DEADLINE);
	for (unsigned worker = 0; worker < workers; worker++) {
		pass->collect(pass->context, states[worker]);
		g_free(states[worker]);
	}
	if (!err && pass->finish)
		pass->finish(pass->context, pipeline_ingest(pipeline));
	return err;
}
