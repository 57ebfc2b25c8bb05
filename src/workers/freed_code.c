#include "workers/freed_code.h"

#include <stdlib.h>

#include "base/scope.h"

struct stretch {
	uint64_t from, until;
};

static void exclude(struct stretch *right, uint64_t time, bool is_after_dump)
{
	if (is_after_dump)
		right->until = MIN(right->until, time);
	else
		right->from = MAX(right->from, time + 1);
}

static struct stretch time_of_map(const struct met_address *addresses, size_t count)
{
	struct stretch right = { 0, UINT64_MAX };
	for (const struct met_address *met = addresses; met < addresses + count; met++) {
		if (met->method_size)
			continue;
		exclude(&right, met->first, met->is_first_after_dump);
		exclude(&right, met->last, met->is_last_after_dump);
	}
	return right;
}

static int compare_addresses(const void *left, const void *right)
{
	const struct met_address *a = left, *b = right;
	return COMPARE(a->method_start, b->method_start) ?: COMPARE(a->first, b->first);
}

// The time from the first of the addresses on through all that overlap it. Returns the next one.
static const struct met_address *join(const struct met_address *met, const struct met_address *end,
				      struct stretch *ret)
{
	uint64_t method = met->method_start;
	*ret = (struct stretch){ met->first, met->last + 1 };
	for (; met < end && met->method_start == method && met->first < ret->until; met++)
		ret->until = MAX(ret->until, met->last + 1);
	return met;
}

// A method has at most one before the time of the map, and one after.
static void add_doubt(GArray *doubts, struct doubted_code code, struct stretch right)
{
	struct doubted_code *last =
		doubts->len ? &g_array_index(doubts, struct doubted_code, doubts->len - 1) : NULL;
	if (last && last->pid == code.pid && last->start == code.start &&
	    last->until <= code.from && (last->from < right.from) == (code.from < right.from))
		last->until = code.until;
	else
		g_array_append_val(doubts, code);
}

void freed_code_find_doubts(int32_t pid, struct met_address *addresses, size_t count,
			    GArray *doubts)
{
	struct stretch right = time_of_map(addresses, count);
	qsort(addresses, count, sizeof(*addresses), compare_addresses);
	for (const struct met_address *met = addresses, *end = met + count; met < end;) {
		struct doubted_code code = { pid, met->method_start, .size = met->method_size };
		struct stretch life;
		met = join(met, end, &life);
		if (!code.size || (life.from < right.until && life.until > right.from))
			continue;
		code.from = life.from;
		code.until = life.until;
		add_doubt(doubts, code, right);
	}
}
