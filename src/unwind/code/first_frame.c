#include "unwind/code/first_frame.h"

#include "unwind/code/code_window.h"

#define REACH 96 // Such code is short.
#define MOST_INSTRUCTIONS_SINCE_CLONE 16

static struct code_window *window_around(const struct code_query *query)
{
	return code_window_create(query->cache, query->arch, query->module, query->offset, REACH);
}

// No function would.
static bool calls_without_frame(const struct code_window *window)
{
	for (size_t at = window->middle; at < window->count; at++) {
		const struct instruction *next = &window->items[at].is;
		const struct effect *sp = instruction_writes(next, TRACKED_SP);
		if (next->flow == FLOW_CALL)
			return true;
		if (!instruction_goes_on(next) || (sp && sp->base == TRACKED_SP && sp->offset < 0))
			return false;
	}
	return false;
}

bool first_frame_ends_fiber(const struct code_query *query)
{
	SCOPED(code_window_destroy) struct code_window *window = window_around(query);
	if (!window || !window->middle || window->items[window->middle].offset != query->offset ||
	    !calls_without_frame(window))
		return false;
	// With a link register, that call alone loses the way back, and no trap need follow it.
	return code_window_is_dead_end(window, window->middle) ||
	       (query->arch->link != NO_REGISTER &&
		window->items[window->middle - 1].is.flow == FLOW_RETURN);
}

// After the system call, the child clears the frame pointer, and it never returns.
bool first_frame_starts_thread(const struct code_query *query)
{
	SCOPED(code_window_destroy) struct code_window *window = window_around(query);
	if (!window || !code_window_is_dead_end(window, window->middle))
		return false;
	bool clears_fp = false;
	size_t first = window->middle - MIN(window->middle, MOST_INSTRUCTIONS_SINCE_CLONE);
	for (size_t at = window->middle; at-- > first;) {
		const struct instruction *earlier = &window->items[at].is;
		const struct effect *fp = instruction_writes(earlier, TRACKED_FP);
		if (earlier->is_system_call && clears_fp)
			return true;
		clears_fp |= fp && fp->kind == EFFECT_ZERO;
	}
	return false;
}
