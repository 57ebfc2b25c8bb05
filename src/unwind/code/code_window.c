#include "unwind/code/code_window.h"

#include "base/search.h"

struct code_window *code_window_create(struct symcache *cache, const struct arch *arch,
				       const struct module *module, uint64_t offset, size_t reach)
{
	uint8_t code[CODE_WINDOW_MOST_BYTES];
	uint64_t start = offset - MIN(offset, reach);
	start -= start % arch->instruction_alignment;
	size_t size = 2 * reach;
	if (!symcache_read(cache, module, start, code, size))
		return NULL;
	struct code_window *window = g_new0(struct code_window, 1);
	window->items = g_new(struct placed_instruction, size);
	for (size_t at = 0; at < size;) {
		struct instruction next = arch->decode((struct bytes){ code + at, size - at });
		if (start + at <= offset)
			window->middle = window->count;
		window->items[window->count++] = (struct placed_instruction){ start + at, next };
		at += MAX(next.size, arch->instruction_alignment);
	}
	return window;
}

void code_window_destroy(struct code_window *window)
{
	g_free(window->items);
	g_free(window);
}

size_t code_window_target(const struct code_window *window, size_t index)
{
	uint64_t target = window->items[index].offset + window->items[index].is.distance;
	size_t found = PARTITION_POINT(i, 0, window->count, window->items[i].offset < target);
	return found < window->count && window->items[found].offset == target ? found
									      : window->count;
}

size_t code_window_run_start(const struct code_window *window, size_t index)
{
	while (index && window->items[index - 1].is.flow == FLOW_NEXT)
		index--;
	return index;
}

struct reachable code_window_reachable(const struct code_window *window, size_t first,
				       bool (*is_last)(const struct instruction *))
{
	struct reachable reachable = { 0 };
	size_t open[CODE_WINDOW_MOST_BYTES + 2] = { first }, open_count = 1;
	while (open_count) {
		size_t at = open[--open_count];
		if (reachable.items[at])
			continue;
		reachable.items[at] = true;
		if (at == window->count || (is_last && is_last(&window->items[at].is)))
			continue;
		const struct instruction *next = &window->items[at].is;
		if (instruction_jumps_directly(next))
			open[open_count++] = code_window_target(window, at);
		if (instruction_goes_on(next))
			open[open_count++] = at + 1;
	}
	return reachable;
}

bool code_window_is_dead_end(const struct code_window *window, size_t first)
{
	struct reachable ahead = code_window_reachable(window, first, NULL);
	for (size_t at = 0; at < window->count; at++) {
		const struct instruction *next = &window->items[at].is;
		if (ahead.items[at] && (instruction_leaves(next) || next->flow == FLOW_UNKNOWN))
			return false;
	}
	return !ahead.items[window->count];
}
