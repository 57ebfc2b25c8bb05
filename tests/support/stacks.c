#include "support/stacks.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "ingest/open_recording.h"
#include "support/general_walk.h"
#include "unwind/unwinder.h"
#include "workers/stitch_pass.h"

struct collector {
	struct sink sink;
	const struct stack_search *search;
	struct symcache *cache;
	struct unwinder **unwinders; // One for each worker.

	pthread_mutex_t lock; // Guards the two below.
	GArray *stacks;
	GStringChunk *strings;
};

static const char *names_of(struct collector *collector, const struct site_names *names)
{
	g_autoptr(GString) text = g_string_new(NULL);
	for (uint32_t i = 0; i < names->frame_count; i++) {
		bool is_inlined = i + 1 < names->frame_count;
		g_string_append(text,
				(is_inlined ? names->frames[i].name : site_names_symbol(names))
					?: "?");
		if (is_inlined)
			g_string_append(text, " (inlined) < ");
	}
	return g_string_chunk_insert_const(collector->strings, text->str);
}

static void collect(struct collector *collector, const struct chunk_item *item,
		    const struct sample *sample, const struct stack *stack)
{
	// Outside the lock, so that the workers do race for the cache.
	for (uint32_t i = 0; i < stack->depth; i++)
		symcache_names(collector->cache, stack->sites[i]);

	pthread_mutex_lock(&collector->lock);
	struct found_frame *frames = g_new(struct found_frame, stack->depth);
	g_autoptr(GString) chain = g_string_new(NULL);
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct site *site = stack->sites[i];
		frames[i] = (struct found_frame){
			.address = stack->addresses[i],
			.module = g_string_chunk_insert_const(collector->strings,
							      site->module->short_name),
			.offset = site->offset,
			.is_anonymous = site->module->kind == MODULE_ANONYMOUS,
			.is_return_address = site->is_return_address,
			.names = names_of(collector, symcache_names(collector->cache, site)),
		};
		g_string_append(chain, i > 0 ? " < " : "");
		g_string_append(chain, frames[i].names);
	}
	struct found_stack found = {
		.time = sample->origin.time,
		.pid = sample->origin.pid,
		.tid = sample->origin.tid,
		.thread_name =
			g_string_chunk_insert_const(collector->strings, item->task->name->text),
		.frames = frames,
		.depth = stack->depth,
		.end = stack->end,
		.chain = g_string_chunk_insert_const(collector->strings, chain->str),
	};
	g_array_append_val(collector->stacks, found);
	pthread_mutex_unlock(&collector->lock);
}

static void consume(struct sink *sink, unsigned worker, const struct chunk *chunk,
		    struct buffer *out G_GNUC_UNUSED)
{
	struct collector *collector = CONTAINER_OF(sink, struct collector, sink);
	if (collector->search->before_chunk)
		collector->search->before_chunk(chunk);
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		struct sample sample;
		if (!chunk_item_sample(&item, &sample))
			continue;
		struct stack stack = unwinder_stack(collector->unwinders[worker], &item, &sample);
		collect(collector, &item, &sample, &stack);
	}
}

static int by_time(const void *a, const void *b)
{
	return COMPARE(((const struct found_stack *)a)->time,
		       ((const struct found_stack *)b)->time);
}

static void require_success(const struct error *error)
{
	if (error)
		ck_abort_msg("%s", error->message);
}

struct found search_stacks(const struct stack_search *search)
{
	unsigned jobs = search->jobs ?: 2;
	SCOPED(run_destroy) struct run *run = NULL;
	require_success(run_create(jobs, &run));
	SCOPED(recording_destroy) struct recording *recording = NULL;
	require_success(recording_open(run, search->path ?: "perf.data", &recording));
	struct symcache_options options = search->symcache;
	options.inlines = true;
	SCOPED(symcache_destroy) struct symcache *cache = symcache_create(run, &options);

	struct collector collector = {
		.sink = { .order = search->order, .consume = consume },
		.search = search,
		.cache = cache,
		.unwinders = keep(g_new(struct unwinder *, jobs)),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.stacks = keep(g_array_new(false, false, sizeof(struct found_stack))),
		.strings = keep(g_string_chunk_new(4096)),
	};
	struct stitches *stitches = NULL;
	if (search->stitches)
		require_success(stitch_pass_run(recording, cache, &stitches));
	struct unwind_options unwinding = { .max_stack = search->max_stack ?: TRUTH_MAX_FRAMES,
					    .stitches = stitches };
	for (unsigned i = 0; i < jobs; i++)
		collector.unwinders[i] = unwinder_create(recording, cache, &unwinding);
	require_success(pipeline_run(recording, &collector.sink, NULL));
	for (unsigned i = 0; i < jobs; i++)
		unwinder_destroy(collector.unwinders[i]);
	g_clear_pointer(&stitches, stitches_destroy);

	g_array_sort(collector.stacks, by_time);
	symcache_flush_warnings(cache);
	g_auto(GStrv) warnings = warnings_lines(run->warnings);
	return (struct found){ (const void *)collector.stacks->data, collector.stacks->len,
			       keep(g_strjoinv("\n", warnings)) };
}

size_t count_chains(struct found found, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	ck_assert_ptr_nonnull(regex);
	size_t count = 0;
	for (size_t i = 0; i < found.count; i++)
		count += g_regex_match(regex, found.stacks[i].chain, 0, NULL);
	return count;
}

void assert_chains(struct found found, const char *leaf, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	ck_assert_ptr_nonnull(regex);
	const char *after_inlines = format(" < %s", leaf);
	size_t seen = 0;
	for (size_t i = 0; i < found.count; i++) {
		const struct found_stack *stack = &found.stacks[i];
		const char *names = stack->depth > 0 ? stack->frames[0].names : "";
		if (strcmp(names, leaf) != 0 && !g_str_has_suffix(names, after_inlines))
			continue;
		seen++;
		if (!g_regex_match(regex, stack->chain, 0, NULL))
			ck_abort_msg("/%s/ does not match\n%s (%s)\n%s", pattern, stack->chain,
				     stack_end_name(stack->end), found.warnings);
	}
	ck_assert_msg(seen > 0, "none of %zu stacks starts in %s; the middle one is\n%s\n%s",
		      found.count, leaf, found.count ? found.stacks[found.count / 2].chain : "",
		      found.warnings);
}

static bool is_true_frame(const struct found_frame *frame, const struct true_stack *truth,
			  uint32_t index)
{
	const struct truth_frame *expected = &truth->frames[index];
	// libgcc takes a signal trampoline for a caller, though it made no call.
	bool is_trampoline = index + 1 < truth->sample.frame_count && expected[1].exact;
	uint64_t into_call = !expected->exact && !is_trampoline;
	return frame->address == expected->runtime_addr - into_call &&
	       (frame->offset == expected->file_offset - into_call || frame->is_anonymous);
}

// NULL if there is none.
static const char *fault_of(const struct found_stack *stack, const struct true_stack *truth)
{
	const struct truth_sample *sample = &truth->sample;
	if (stack->time != sample->time || stack->tid != (int32_t)sample->tid)
		return "is another sample";
	for (uint32_t i = 0; i < MIN(stack->depth, sample->frame_count); i++)
		if (!is_true_frame(&stack->frames[i], truth, i))
			return "has a wrong frame";
	if (!sample->complete)
		return NULL;
	if (stack->depth > sample->frame_count)
		return "goes on after the first frame";
	bool is_whole = stack->end == STACK_COMPLETE || stack->end == STACK_STITCHED;
	if (is_whole != (stack->depth == sample->frame_count))
		return "is wrong about being complete";
	return NULL;
}

static const char *side_by_side(const struct found_stack *stack, const struct true_stack *truth)
{
	GString *text = keep(g_string_new(NULL));
	for (uint32_t i = 0; i < MAX(stack->depth, truth->sample.frame_count); i++) {
		if (i < truth->sample.frame_count)
			g_string_append_printf(text, "true %" PRIx64 " (+%" PRIx64 ")",
					       truth->frames[i].runtime_addr,
					       truth->frames[i].file_offset);
		if (i < stack->depth)
			g_string_append_printf(text, "\tours %" PRIx64 " (%s+%" PRIx64 ") %s",
					       stack->frames[i].address, stack->frames[i].module,
					       stack->frames[i].offset, stack->frames[i].names);
		g_string_append_c(text, '\n');
	}
	return text->str;
}

static void compare_with_truth(struct found found, struct truth truth, bool may_end_early)
{
	ck_assert_uint_eq(found.count, truth.count);
	ck_assert_uint_gt(truth.count, 0);
	for (size_t i = 0; i < truth.count; i++) {
		const struct found_stack *stack = &found.stacks[i];
		const char *fault = fault_of(stack, &truth.stacks[i]);
		if (!fault && !may_end_early &&
		    stack->depth < truth.stacks[i].sample.reachable_count)
			fault = "ends too soon";
		if (fault)
			ck_abort_msg("stack %zu of %zu %s (%s)\n%s%s", i, truth.count, fault,
				     stack_end_name(stack->end),
				     side_by_side(stack, &truth.stacks[i]), found.warnings);
	}
}

void assert_true_stacks(struct found found, struct truth truth)
{
	compare_with_truth(found, truth, false);
}

void assert_no_wrong_frames(struct found found, struct truth truth)
{
	compare_with_truth(found, truth, true);
}

struct found search_stacks_both_ways(const struct stack_search *search)
{
	struct found fast = search_stacks(search);
	refused_fast_walks = 0;
	fast_walks_are_refused = true;
	struct found general = search_stacks(search);
	fast_walks_are_refused = false;
	// With link-time optimization, the call would not be ours to turn down.
	ck_assert_uint_ge(refused_fast_walks, count_ends(general, STACK_COMPLETE));
	ck_assert_uint_eq(fast.count, general.count);
	for (size_t i = 0; i < fast.count; i++) {
		const struct found_stack *a = &fast.stacks[i], *b = &general.stacks[i];
		bool agree = a->depth == b->depth && a->end == b->end;
		for (uint32_t frame = 0; agree && frame < a->depth; frame++)
			agree = a->frames[frame].address == b->frames[frame].address;
		if (!agree)
			ck_abort_msg("the walks disagree:\n%s (%s)\n%s (%s)", a->chain,
				     stack_end_name(a->end), b->chain, stack_end_name(b->end));
	}
	return fast;
}

size_t count_ends(struct found found, enum stack_end end)
{
	size_t count = 0;
	for (size_t i = 0; i < found.count; i++)
		count += found.stacks[i].end == end;
	return count;
}
