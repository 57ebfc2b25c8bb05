#include "workers/stitch_pass.h"

#include "base/advice.h"
#include "unwind/unwinder.h"
#include "workers/preview.h"

struct stitching {
	const struct recording *recording;
	struct symcache *cache;
	VECTOR(struct seen_frames *) seen_frames;
};

struct stitch_worker {
	struct unwinder *unwinder;
	struct seen_frames *seen_frames;
};

static void begin(void *context, void *state)
{
	const struct stitching *stitching = context;
	const struct unwind_options options = { .max_stack = LARGEST_MAX_STACK,
						.keeps_first_frame = true };
	*(struct stitch_worker *)state = (struct stitch_worker){
		unwinder_create(stitching->recording, stitching->cache, &options),
		seen_frames_create(),
	};
}

static void see_stack(const void *context G_GNUC_UNUSED, void *state, const struct chunk_item *item,
		      const struct selected_sample *found)
{
	struct stitch_worker *worker = state;
	if (item->is_repeat)
		return;
	struct stack stack = unwinder_stack(worker->unwinder, item, &found->sample);
	seen_frames_add(worker->seen_frames, &found->sample.origin, &stack);
}

static void collect(void *context, void *state)
{
	struct stitching *stitching = context;
	struct stitch_worker *worker = state;
	unwinder_destroy(worker->unwinder);
	*VECTOR_PUSH(&stitching->seen_frames) = worker->seen_frames;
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
			     "%s does nothing for %s, which has no stack copies of threads",
			     setting_name(SETTING_STITCH), recording->name);
		return NULL;
	}
	struct stitching stitching = { .recording = recording, .cache = cache };
	const struct sample_pass pass = {
		.context = &stitching,
		.state_size = sizeof(struct stitch_worker),
		.begin = begin,
		.visit = see_stack,
		.collect = collect,
	};
	struct error *err = preview_run(recording, &pass, SETTING_STITCH);
	*ret = stitches_create(run->pool, TAKE(stitching.seen_frames.items),
			       stitching.seen_frames.count);
	if (err)
		g_clear_pointer(ret, stitches_destroy);
	timings_end_pass(run->timings, "stitch");
	return err;
}
