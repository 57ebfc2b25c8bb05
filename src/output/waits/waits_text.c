#include <inttypes.h>

#include "base/text.h"
#include "output/waits/waits_output.h"
#include "profile/rows/sort_key.h"

#define WHY_UNSPLIT ": no wake-up was recorded (-a sees all)"
#define WHY_UNMEASURED ": a guess, as perf noted no end"
#define PAGE_WIDTH 100
#define TITLE_WIDTH 14
#define MOST_NAMES 3
#define MOST_THREAD_IDS 8
#define MOST_LINES 3 // Of endings or chains for one wait.
#define LEAST_PERCENT 5
// Frames of the program.
#define FRAMES_OF_WAIT 8
#define FRAMES_OF_OTHERS 4

static void append_time(struct buffer *out, uint64_t nanoseconds, int width)
{
	char text[PERIOD_TEXT_SIZE];
	period_format(nanoseconds, &(struct profile_event){ .counts_time = true }, false, text);
	char *padding = strstr(text, "  ");
	if (padding)
		memmove(padding, padding + 1, strlen(padding));
	buffer_printf(out, "%*s", width, text);
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void append_names(struct buffer *out, const name_list *names)
{
	for (size_t i = 0; i < MIN(names->count, MOST_NAMES); i++) {
		buffer_append_string(out, i ? ", " : "");
		text_append_printable(out, names->items[i].name);
	}
	if (names->count > MOST_NAMES)
		buffer_printf(out, " and %zu more", names->count - MOST_NAMES);
}

// Starts a new line if the one at hand has no room for it.
static void append_word(struct buffer *out, const char *separator, const char *word)
{
	const char *text = buffer_as_string(out), *line = memrchr(text, '\n', out->size);
	if (text_columns(line ? line + 1 : text) + text_columns(word) + 3 > PAGE_WIDTH &&
	    *separator)
		buffer_printf(out, "\n%*s", TITLE_WIDTH + 6, "");
	buffer_printf(out, "%s%s", separator, word);
}

// Every stack begins with these, so they tell nothing.
static bool is_telling(const struct wait_frame *frame)
{
	return strcmp(frame->name, "_start") != 0 && !g_str_has_prefix(frame->name, "__libc_start");
}

// Without the version of its symbol.
static void append_frame(struct buffer *out, const char *separator, const struct wait_frame *frame)
{
	const char *version = frame->owner == IN_RUNTIME ? strchr(frame->name, '@') : NULL;
	g_autofree char *name =
		version ? g_strndup(frame->name, (size_t)(version - frame->name)) : NULL;
	append_word(out, separator, name ?: frame->name);
}

// The innermost frames that have that owner, and names if any do. Returns how many.
static size_t append_frames(struct buffer *out, struct wait_stack stack, unsigned owner,
			    size_t most, const char *lead)
{
	bool has_symbols = false;
	for (size_t i = 0; i < stack.depth; i++)
		has_symbols |= stack.frames[i]->owner == owner && stack.frames[i]->has_symbol &&
			       is_telling(stack.frames[i]);
	most = has_symbols ? most : 1;
	size_t count = 0;
	for (size_t i = 0; i < stack.depth && count < most; i++)
		if (stack.frames[i]->owner == owner && stack.frames[i]->has_symbol == has_symbols &&
		    is_telling(stack.frames[i]))
			append_frame(out, count++ ? " < " : lead, stack.frames[i]);
	return count;
}

// The runtime's function that the program called, or NULL.
static const struct wait_frame *call_of(struct wait_stack stack)
{
	const struct wait_frame *call = NULL;
	for (size_t i = 0; i < stack.depth && stack.frames[i]->owner != IN_PROGRAM; i++)
		if (stack.frames[i]->owner == IN_RUNTIME && stack.frames[i]->has_symbol &&
		    is_telling(stack.frames[i]))
			call = stack.frames[i];
	return call;
}

static void append_place(struct buffer *out, struct wait_stack stack, size_t most, const char *lead)
{
	bool has_program = false;
	for (size_t i = 0; i < stack.depth; i++)
		has_program |= stack.frames[i]->owner == IN_PROGRAM;
	if (has_program && call_of(stack)) {
		append_frame(out, lead, call_of(stack));
		append_frames(out, stack, IN_PROGRAM, most, " < ");
		return;
	}
	if (!append_frames(out, stack, IN_PROGRAM, most, lead) &&
	    !append_frames(out, stack, IN_RUNTIME, most, lead))
		append_frames(out, stack, IN_KERNEL, most, lead);
}

static void append_title(struct buffer *out, const char *title)
{
	buffer_printf(out, "    %-*s", TITLE_WIDTH - 4, title);
}

static void append_endings(struct buffer *out, const struct wait *wait)
{
	for (size_t i = 0; i < MIN(wait->endings.count, MOST_LINES); i++) {
		const struct wait_ending *ending = &wait->endings.items[i];
		double percent = percent_of(ending->total.length, wait->total.length);
		if (i && percent < LEAST_PERCENT)
			return;
		append_title(out, i ? "" : "ended by");
		buffer_printf(out, "%3.0f%% ", percent);
		append_names(out, &ending->wakers);
		if (strcmp(ending->wakers.items[0].name, WAKER_TIMER) !=
		    0) // All timers look alike.
			append_place(out, ending->stack, FRAMES_OF_OTHERS, " in ");
		buffer_append_string(out, "\n");
	}
}

static void append_chain(struct buffer *out, const struct wait_chain *chain)
{
	for (const struct chain_link *link = chain->links; link < chain->links + chain->link_count;
	     link++) {
		if (link > chain->links)
			buffer_printf(out, "\n%*sfor ", TITLE_WIDTH + 1, "");
		append_names(out, &link->threads);
		buffer_printf(out, link->state == STATE_UNKNOWN ? ", state %s" : ", %s",
			      thread_state_name(link->state));
		append_place(out, link->stack, FRAMES_OF_OTHERS, " in ");
	}
	if (chain->end) {
		buffer_printf(out, "\n%*sfor ", TITLE_WIDTH + 1, "");
		text_append_printable(out, chain->end);
	}
	buffer_append_string(out, "\n");
}

static void append_chains(struct buffer *out, const struct wait *wait)
{
	for (size_t i = 0; i < MIN(wait->chains.count, MOST_LINES); i++) {
		double percent = percent_of(wait->chains.items[i].instants, wait->instants);
		if (percent < LEAST_PERCENT)
			return;
		append_title(out, i ? "" : "meanwhile");
		buffer_printf(out, "%3.0f%% ", percent);
		append_chain(out, &wait->chains.items[i]);
	}
}

static void append_who(struct buffer *out, const struct wait *wait)
{
	append_names(out, &wait->names);
	if (wait->waiters.count == 1)
		buffer_printf(out, " (thread %" PRId32 ")", wait->waiters.items[0].thread->tid);
	else
		buffer_printf(out, " (%zu threads)", wait->waiters.count);
}

static void append_part(struct buffer *out, const struct wait *wait, uint64_t length,
			enum thread_state state)
{
	if (!length || length == wait->total.length)
		return;
	append_title(out, "of that");
	append_time(out, length, 0);
	buffer_printf(out, " %s\n", thread_state_name(state));
}

static void append_wait(struct buffer *out, const struct wait *wait, size_t rank)
{
	buffer_printf(out, "\n%2zu. ", rank);
	append_time(out, wait->total.length, 0);
	buffer_printf(out, " %s: %" PRIu64 " wait%s, mean ", thread_state_name(wait->state),
		      wait->total.count, plural(wait->total.count));
	append_time(out, wait->total.length / MAX(wait->total.count, 1), 0);
	buffer_append_string(out, ", max ");
	append_time(out, wait->total.longest, 0);
	buffer_append_string(out, "\n");
	append_part(out, wait, wait->unsplit, thread_state_unsplit(wait->state));
	append_part(out, wait, wait->unmeasured, thread_state_unmeasured(wait->state));
	append_title(out, "who");
	append_who(out, wait);
	buffer_append_string(out, "\n");
	if (wait->stack.depth) {
		append_title(out, "where");
		append_place(out, wait->stack, FRAMES_OF_WAIT, "");
		buffer_append_string(out, "\n");
	}
	// What the kernel makes a thread wait for, its call does not tell.
	if (thread_state_at_first(wait->state) == STATE_UNINTERRUPTIBLE && wait->stack.depth &&
	    wait->stack.frames[0]->owner == IN_KERNEL) {
		append_title(out, "kernel");
		append_frames(out, wait->stack, IN_KERNEL, FRAMES_OF_OTHERS, "");
		buffer_append_string(out, "\n");
	}
	append_endings(out, wait);
	append_chains(out, wait);
}

static void append_idle_wait(struct buffer *out, const struct wait *wait, size_t rank G_GNUC_UNUSED)
{
	append_time(out, wait->total.length, TITLE_WIDTH - 2);
	buffer_printf(out, "  %s%s: ", idleness_name(wait->idleness),
		      wait->unmeasured ? ", not all measured" : "");
	append_who(out, wait);
	append_place(out, wait->stack, FRAMES_OF_OTHERS - 1, " in ");
	buffer_append_string(out, "\n");
}

static void append_list(struct buffer *out, const struct wait *waits, size_t count, size_t limit,
			void (*append)(struct buffer *, const struct wait *, size_t))
{
	size_t shown = 0;
	uint64_t rest = 0;
	for (size_t i = 0; i < count; i++) {
		if (i < limit)
			append(out, &waits[i], ++shown);
		else
			rest += waits[i].total.length;
	}
	if (shown == count)
		return;
	buffer_printf(out, "%s    and %zu more, of ", append == append_wait ? "\n" : "",
		      count - shown);
	append_time(out, rest, 0);
	buffer_append_string(out, " in all\n");
}

static void append_stuck(struct buffer *out, const struct wait *wait, const waiter_list *stuck,
			 const char *remark)
{
	append_time(out, stuck->items[0].length, TITLE_WIDTH - 2);
	buffer_append_string(out, "  ");
	for (size_t i = 0; i < MIN(stuck->count, MOST_THREAD_IDS); i++) {
		g_autofree char *name = text_printable(stuck->items[i].name);
		g_autofree char *thread =
			g_strdup_printf("%s (%" PRId32 ")", name, stuck->items[i].thread->tid);
		buffer_append_string(out, i ? "," : "");
		append_word(out, i ? " " : "", thread);
	}
	if (stuck->count > MOST_THREAD_IDS)
		buffer_printf(out, " and %zu more", stuck->count - MOST_THREAD_IDS);
	buffer_append_string(out, stuck->items[0].is_unmeasured ? ", for an unmeasured time" : "");
	buffer_append_string(out, remark);
	append_place(out, wait->stack, FRAMES_OF_OTHERS - 1, " in ");
	buffer_append_string(out, "\n");
}

static void append_blocked(struct buffer *out, const struct waits *waits, size_t limit)
{
	size_t lines = 0, left_out = 0;
	for (const struct wait *wait = waits->all.items; wait < waits->all.items + waits->all.count;
	     wait++) {
		if (!wait->blocked.count && !wait->killed.count)
			continue;
		if (!lines)
			buffer_append_string(out, "\nStill blocked at the end\n\n");
		if (lines++ >= limit) {
			left_out += wait->blocked.count + wait->killed.count;
			continue;
		}
		bool is_idle = wait->idleness && wait->idleness != IDLE_JOINING;
		if (wait->blocked.count)
			append_stuck(out, wait, &wait->blocked, is_idle ? ", idle" : "");
		if (wait->killed.count)
			append_stuck(out, wait, &wait->killed, ", until it exited,");
	}
	if (left_out)
		buffer_printf(out, "    and %zu more thread%s\n", left_out, plural(left_out));
}

static void append_states(struct buffer *out, const struct waits *waits)
{
	static const char *const remarks[STATE_COUNT] = {
		[STATE_SLEEPING_UNSPLIT] = WHY_UNSPLIT,
		[STATE_UNINTERRUPTIBLE_UNSPLIT] = WHY_UNSPLIT,
		[STATE_SLEEPING_UNMEASURED] = WHY_UNMEASURED,
		[STATE_UNINTERRUPTIBLE_UNMEASURED] = WHY_UNMEASURED,
		[STATE_UNKNOWN] = ": asleep from before the recording, or records are missing",
	};
	for (enum thread_state state = 0; state < STATE_COUNT; state++) {
		if (!waits->of_state[state])
			continue;
		append_time(out, waits->of_state[state], TITLE_WIDTH - 2);
		buffer_printf(out, "  %5.1f%%  %s%s\n",
			      percent_of(waits->of_state[state], waits->observed),
			      thread_state_name(state), remarks[state] ?: "");
	}
}

void waits_append_text(const struct waits *waits, size_t limit, struct buffer *out)
{
	buffer_printf(out, "%zu thread%s, observed for ", waits->threads.count,
		      plural(waits->threads.count));
	append_time(out, waits->observed, 0);
	buffer_append_string(out, " in all\n\n");
	append_states(out, waits);
	size_t busy = waits->all.count - waits->idle_count;
	// A hang may be the largest wait, though its weight does not say so.
	bool may_hang = false;
	for (size_t i = 0; i < busy; i++)
		may_hang |= waits->all.items[i].unmeasured != 0;
	if (may_hang)
		append_blocked(out, waits, limit);
	buffer_append_string(out, busy ? "\nWaits that hold work up\n"
				       : "\nNo wait was seen to hold work up.\n");
	append_list(out, waits->all.items, busy, limit, append_wait);
	if (waits->idle_count) {
		buffer_append_string(out, "\nIdle, or waiting for other threads to end\n\n");
		append_list(out, waits->all.items + busy, waits->idle_count, limit,
			    append_idle_wait);
	}
	if (!may_hang)
		append_blocked(out, waits, limit);
}
