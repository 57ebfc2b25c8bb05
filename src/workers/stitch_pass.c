#include "workers/stitch_pass.h"

#include "unwind/unwinder.h"
#include "workers/preview.h"

struct stitch_sink {
	struct sink sink;
	struct unwinder **unwinders; // One of each for each worker.
	struct seen_frames **seen_frames;
};

static void consume(struct sink *sink, unsigned worker, const struct chunk *chunk,
		    struct buffer *out G_GNUC_UNUSED)
{
	struct stitch_sink *pass = CONTAINER_OF(sink, struct stitch_sink, sink);
	struct chunk_reader reader = chunk_read(chunk);
	struct sample sample;
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		if (item.is_repeat || !chunk_item_sample(&item, &sample))
			continue;
		struct stack stack = unwinder_stack(pass->unwinders[worker], &item, &sample);
		seen_frames_add(pass->seen_frames[worker], &sample.origin, &stack);
	}
}

// Without thread ids, the stacks of all processes would be taken for one.
static bool can_be_stitched(const struct event_list *events)
{
	bool has_copies = false;
	for (size_t i = 0; i < events->all.count; i++) {
		const struct event *event = &events->all.items[i];
		if (event_has_stack_copies(event) && !event_has(event, PERF_SAMPLE_TID))
			return false;
		has_copies |= event_has_stack_copies(event);
	}
	return has_copies;
}

struct error *stitch_pass_run(const struct recording *recording, struct symcache *cache,
			      struct stitches **ret)
{
	const struct run *run = recording->run;
	*ret = NULL;
	if (!can_be_stitched(&recording->events)) {
		warnings_add(run->warnings, WARNING_NOTICE,
			     "--stitch does nothing for %s, which has no stack copies of threads",
			     recording->name);
		return NULL;
	}
	unsigned workers = pool_size(run->pool);
	g_autofree struct unwinder **unwinders = g_new(struct unwinder *, workers);
	struct stitch_sink pass = { { .consume = consume },
				    unwinders,
				    g_new(struct seen_frames *, workers) };
	for (unsigned i = 0; i < workers; i++) {
		unwinders[i] =
			unwinder_create(recording, cache,
					&(struct unwind_options){ .max_stack = LARGEST_MAX_STACK,
								  .keeps_first_frame = true });
		pass.seen_frames[i] = seen_frames_create();
	}
	struct error *err = preview_run(recording, &pass.sink, "--stitch");
	for (unsigned i = 0; i < workers; i++)
		unwinder_destroy(unwinders[i]);
	*ret = stitches_create(run->pool, pass.seen_frames, workers);
	if (err)
		g_clear_pointer(ret, stitches_destroy);
	timings_end_pass(run->timings, "stitch");
	return err;
}
