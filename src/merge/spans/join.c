// The serial side of the matcher. What it does with each mark is the rule for what a span is.
#include "merge/spans/marks.h"

struct span_matcher *span_matcher_create(const struct event_list *events, enum span_nesting nesting)
{
	struct span_matcher *matcher = g_new(struct span_matcher, 1);
	*matcher = (struct span_matcher){
		.events = events,
		.nesting = nesting,
		.log = moment_log_create(),
		.lanes = g_ptr_array_new_with_free_func((GDestroyNotify)span_lane_destroy),
		.stacks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
		.held = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
		.exec_times = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.first_time = UINT64_MAX,
	};
	return matcher;
}

void span_matcher_destroy(struct span_matcher *matcher)
{
	moment_log_destroy(matcher->log);
	g_ptr_array_unref(matcher->lanes);
	g_hash_table_unref(matcher->stacks);
	g_hash_table_unref(matcher->held);
	g_hash_table_unref(matcher->exec_times);
	g_free(matcher->cut_short.items);
	losses_deinit(&matcher->losses);
	pthread_mutex_destroy(&matcher->lock);
	g_free(matcher);
}

// Locks are contended within each other only as deep as interrupts nest. Spans that lie deeper have
// lost their exits.
#define MOST_SPANS_BY_KEY 16

static struct open_span *span_at(GArray *stack, unsigned depth)
{
	return &g_array_index(stack, struct open_span, depth);
}

static void drop_spans(struct span_matcher *matcher, GArray *stack, unsigned first, unsigned count)
{
	for (unsigned depth = first; depth < first + count; depth++)
		matcher->dropped += span_at(stack, depth)->enter.number != UNCOUNTED_SPAN;
	if (count)
		g_array_remove_range(stack, first, count);
}

// The stack's length if there is none.
static unsigned find_enter(const struct span_matcher *matcher, GArray *stack,
			   const struct mark *mark)
{
	for (unsigned depth = stack->len; depth--;)
		if (matcher->nesting == SPANS_NEST ||
		    marks_have_one_key(&span_at(stack, depth)->enter, mark))
			return depth;
	return stack->len;
}

static void join_enter(struct span_matcher *matcher, GArray *stack, struct open_span span)
{
	if (matcher->nesting == SPANS_NEVER_NEST)
		drop_spans(matcher, stack, 0, stack->len);
	if (matcher->nesting == SPANS_NEST_BY_KEY &&
	    find_enter(matcher, stack, &span.enter) < stack->len)
		return;
	if (matcher->nesting == SPANS_NEST_BY_KEY && stack->len == MOST_SPANS_BY_KEY)
		drop_spans(matcher, stack, 0, 1);
	g_array_append_val(stack, span);
}

static void hold_span(struct span_matcher *matcher, const struct open_span *open,
		      const struct mark *exit)
{
	if (open->enter.number == UNCOUNTED_SPAN)
		return;
	GArray *held = g_hash_table_lookup(matcher->held, GINT_TO_POINTER(exit->thread));
	if (!held) {
		held = g_array_new(FALSE, FALSE, sizeof(struct held_span));
		g_hash_table_insert(matcher->held, GINT_TO_POINTER(exit->thread), held);
	}
	struct held_span span = { open->lane, span_between(&open->enter, exit) };
	g_array_append_val(held, span);
}

static void settle_held(struct span_matcher *matcher, int32_t thread, bool are_true)
{
	GArray *held = g_hash_table_lookup(matcher->held, GINT_TO_POINTER(thread));
	if (!held)
		return;
	for (unsigned i = 0; are_true && i < held->len; i++) {
		const struct held_span *span = &g_array_index(held, struct held_span, i);
		moment_writer_add(span->lane->joined, span->span);
	}
	matcher->dropped += are_true ? 0 : held->len;
	g_hash_table_remove(matcher->held, GINT_TO_POINTER(thread));
}

static void end_span(struct span_matcher *matcher, GArray *stack, unsigned depth,
		     const struct mark *exit)
{
	const struct open_span *span = span_at(stack, depth);
	if (matcher->nesting == SPANS_MAY_BE_LEFT && depth) {
		hold_span(matcher, span, exit);
	} else {
		log_span(span->lane->joined, &span->enter, exit);
		settle_held(matcher, exit->thread, true);
	}
	g_array_remove_index(stack, depth);
}

static void join_exit(struct span_matcher *matcher, GArray *stack, const struct mark *exit)
{
	unsigned depth = find_enter(matcher, stack, exit);
	if (depth < stack->len && span_at(stack, depth)->enter.time <= exit->time)
		end_span(matcher, stack, depth, exit);
	// Those within it, or else the one that never nests, have missed their exits.
	depth = matcher->nesting == SPANS_NEVER_NEST ? 0 : depth;
	drop_spans(matcher, stack, depth, stack->len - depth);
}

static void end_thread(struct span_matcher *matcher, GArray *stack, const struct mark *end)
{
	for (unsigned depth = 0; depth < stack->len; depth++) {
		struct open_span span = *span_at(stack, depth);
		span.end = end->time;
		*VECTOR_PUSH(&matcher->cut_short) = span;
	}
	g_hash_table_remove(matcher->stacks, GINT_TO_POINTER(end->thread));
}

static void join_thread_mark(struct span_matcher *matcher, struct span_lane *lane,
			     const struct mark *mark)
{
	GArray *stack = g_hash_table_lookup(matcher->stacks, GINT_TO_POINTER(mark->thread));
	if (!stack && mark->kind != MARK_ENTER)
		return;
	if (!stack) {
		stack = g_array_new(FALSE, FALSE, sizeof(struct open_span));
		g_hash_table_insert(matcher->stacks, GINT_TO_POINTER(mark->thread), stack);
	}
	if (mark->kind == MARK_THREAD_END || mark->kind == MARK_THREAD_START)
		settle_held(matcher, mark->thread, false);
	if (mark->kind == MARK_ENTER)
		join_enter(matcher, stack, (struct open_span){ *mark, .lane = lane });
	else if (mark->kind == MARK_EXIT)
		join_exit(matcher, stack, mark);
	else if (mark->kind == MARK_THREAD_END)
		end_thread(matcher, stack, mark);
	else // The id has passed to a new thread, and the end of the old one is missing.
		drop_spans(matcher, stack, 0, stack->len);
}

static void join_mark(struct span_matcher *matcher, struct span_lane *lane, const struct mark *mark)
{
	switch (mark->kind) {
	case MARK_SAMPLE:
		losses_note_sample(&matcher->losses, (uint32_t)mark->thread, mark->time);
		break;
	case MARK_DATED_LOSS:
		losses_note_dated(&matcher->losses, (uint32_t)mark->thread, mark->time, mark->key);
		break;
	case MARK_CPU_OF_ID:
		losses_note_id(&matcher->losses, (uint32_t)mark->thread, mark->key);
		break;
	case MARK_TOTAL_LOSS:
		losses_note_total(&matcher->losses, mark->time, mark->key);
		break;
	case MARK_EXEC:
		g_hash_table_insert(matcher->exec_times, GINT_TO_POINTER(mark->pid),
				    g_memdup2(&mark->time, sizeof(mark->time)));
		break;
	default:
		join_thread_mark(matcher, lane, mark);
	}
}

void span_matcher_join(struct span_matcher *matcher, const struct buffer *summary)
{
	if (!summary->size)
		return;
	const struct summary_head *head = (const void *)summary->data;
	// Samples that come later than the rounds allow were missing when their time was paired.
	if (head->first_time < matcher->last_time)
		losses_note_stretch(&matcher->losses, head->first_time - !!head->first_time,
				    matcher->last_time + 1);
	if (head->is_damaged)
		losses_note_stretch(&matcher->losses, matcher->last_time,
				    MAX(matcher->last_time, head->last_time) + 1);
	matcher->first_time = MIN(matcher->first_time, head->first_time);
	matcher->last_time = MAX(matcher->last_time, head->last_time);
	const struct mark *end = (const void *)(summary->data + summary->size);
	for (const struct mark *mark = (const void *)(head + 1); mark < end; mark++)
		join_mark(matcher, head->lane, mark);
}
