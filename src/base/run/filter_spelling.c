#include "base/run/filter_spelling.h"

#include <inttypes.h>
#include <math.h>

#define BILLION 1000000000

// The range at `*at`, with all that follow it without a gap.
static struct range_set_item next_run(const struct range_set *set, size_t *at)
{
	struct range_set_item run = set->ranges.items[(*at)++];
	while (*at < set->ranges.count && set->ranges.items[*at].first == run.last + 1)
		run.last = set->ranges.items[(*at)++].last;
	return run;
}

char *spell_numbers(const struct range_set *numbers)
{
	GString *text = g_string_new(NULL);
	for (size_t at = 0; at < numbers->ranges.count;) {
		struct range_set_item run = next_run(numbers, &at);
		g_string_append_printf(text, "%s%" PRId64, text->len ? "," : "",
				       (int64_t)run.first - 1);
		if (run.last != run.first)
			g_string_append_printf(text, "-%" PRId64, (int64_t)run.last - 1);
	}
	return g_string_free(text, FALSE);
}

static void append_billionths(GString *text, uint64_t value, const char *after)
{
	g_string_append_printf(text, "%" PRIu64 ".%09" PRIu64, value / BILLION, value % BILLION);
	while (text->str[text->len - 1] == '0')
		g_string_truncate(text, text->len - 1);
	g_string_truncate(text, text->len - (text->str[text->len - 1] == '.'));
	g_string_append(text, after);
}

// In billionths of a percent, with both ends included.
static struct time_range span_of_share(const struct typed_time_range *share)
{
	uint64_t from = (uint64_t)llround(share->from * 100 * BILLION);
	uint64_t to = (uint64_t)llround(share->to * 100 * BILLION);
	return (struct time_range){ from, MAX(to, from + 1) - 1 };
}

char *spell_times(const GArray *times)
{
	bool are_shares = time_ranges_have_shares(times);
	struct range_set set = { 0 };
	for (unsigned i = 0; i < times->len; i++) {
		const struct typed_time_range *typed =
			&g_array_index(times, struct typed_time_range, i);
		struct time_range range = are_shares ? span_of_share(typed) : typed->range;
		range_set_add(&set, range.first, range.last);
	}
	range_set_seal(&set);
	GString *text = g_string_new(NULL);
	for (size_t at = 0; at < set.ranges.count;) {
		struct range_set_item run = next_run(&set, &at);
		if (text->len)
			g_string_append_c(text, are_shares ? ',' : ' ');
		append_billionths(text, run.first, are_shares ? "%-" : ",");
		if (run.last != UINT64_MAX)
			append_billionths(text, run.last + are_shares, are_shares ? "%" : "");
	}
	range_set_deinit(&set);
	return g_string_free(text, FALSE);
}
