#include "base/run/time_ranges.h"

#include <math.h>

#define SECOND 1000000000

// Exact: a double cannot hold the nanoseconds of a long uptime. Empty text leaves `*ret` alone.
static bool parse_seconds(const char *whole, const char *fraction, uint64_t *ret)
{
	guint64 seconds = 0, nanoseconds;
	if (!*whole && !*fraction)
		return true;
	char digits[] = "000000000";
	memcpy(digits, fraction, strnlen(fraction, strlen(digits)));
	if ((*whole &&
	     !g_ascii_string_to_unsigned(whole, 10, 0, UINT64_MAX / SECOND - 1, &seconds, NULL)) ||
	    !g_ascii_string_to_unsigned(digits, 10, 0, SECOND, &nanoseconds, NULL))
		return false;
	*ret = seconds * SECOND + nanoseconds;
	return true;
}

// The `count` groups of `pattern`, from index 1 and "" where unmatched; NULL unless all matches.
static char **match(const char *pattern, const char *text, int count)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) found = NULL;
	if (!g_regex_match(regex, text, 0, &found))
		return NULL;
	char **groups = g_new0(char *, count + 2);
	for (int i = 0; i <= count; i++)
		groups[i] = g_match_info_fetch(found, i) ?: g_strdup("");
	return groups;
}

static bool parse_absolute(const char *text, struct typed_time_range *ret)
{
	g_auto(GStrv) groups = match("^(\\d*)\\.?(\\d{0,9})(?:,(\\d*)\\.?(\\d{0,9}))?$", text, 4);
	*ret = (struct typed_time_range){ 0 };
	if (!groups || !parse_seconds(groups[1], groups[2], &ret->range.first) ||
	    !parse_seconds(groups[3], groups[4], &ret->range.last))
		return false;
	ret->range.last = ret->range.last ?: UINT64_MAX; // As in perf, an end of 0 is none.
	return ret->range.first <= ret->range.last;
}

static bool parse_share(const char *text, struct typed_time_range *ret)
{
	g_auto(GStrv) groups = match("^(\\d*\\.?\\d+)%(?:/(\\d+)|-(\\d*\\.?\\d+)%)?$", text, 3);
	if (!groups)
		return false;
	double first = g_ascii_strtod(groups[1], NULL);
	double slice = *groups[2] ? g_ascii_strtod(groups[2], NULL) : 1;
	*ret = (struct typed_time_range){
		.is_share = true,
		.from = (*groups[3] ? first : first * (slice - 1)) / 100,
		.to = (*groups[3] ? g_ascii_strtod(groups[3], NULL) : first * slice) / 100,
	};
	return ret->from >= 0 && ret->from < ret->to && ret->to <= 1 + 1e-9;
}

struct error *time_ranges_parse(const char *text, GArray *ranges)
{
	bool are_shares = strchr(text, '%');
	g_autoptr(GRegex) padded_comma = g_regex_new(" *, *", G_REGEX_RAW, 0, NULL);
	// In "1, 2" the space is padding; in "1, 2,3" it ends an open range.
	bool is_one_range = strchr(text, ',') == strrchr(text, ',');
	g_autofree char *tidy =
		is_one_range ? g_regex_replace_literal(padded_comma, text, -1, 0, ",", 0, NULL)
			     : g_strdup(text);
	g_auto(GStrv) words = g_strsplit_set(tidy, are_shares ? ", \t" : " \t", -1);
	for (char **word = words; *word; word++) {
		struct typed_time_range range;
		if (!**word)
			continue;
		if (!(are_shares ? parse_share : parse_absolute)(*word, &range))
			return error_usage("'%s' is no range of time; write START,END in seconds, "
					   "or shares as in 10%%/2 and 25%%-50%%",
					   *word);
		g_array_append_val(ranges, range);
	}
	return ranges->len ? NULL : error_usage("it is empty");
}

bool time_ranges_have_shares(const GArray *ranges)
{
	return g_array_index(ranges, struct typed_time_range, 0).is_share;
}

static struct time_range resolve_share(const struct typed_time_range *share, struct time_range span)
{
	uint64_t length = span.last - span.first;
	uint64_t from = (uint64_t)MIN(roundl((long double)length * share->from), length);
	uint64_t to = (uint64_t)MIN(roundl((long double)length * share->to), length);
	// Successive slices have no sample in common, and the last has the last sample.
	bool is_last = share->to >= 1 - 1e-9;
	if (!is_last && to == from)
		return (struct time_range){ .first = 1, .last = 0 };
	return (struct time_range){ span.first + from, is_last ? span.last : span.first + to - 1 };
}

struct range_set time_ranges_resolve(const GArray *ranges, struct time_range span)
{
	struct range_set resolved = { 0 };
	for (unsigned i = 0; i < ranges->len; i++) {
		const struct typed_time_range *typed =
			&g_array_index(ranges, struct typed_time_range, i);
		struct time_range range =
			typed->is_share ? resolve_share(typed, span) : typed->range;
		range_set_add(&resolved, range.first, range.last);
	}
	range_set_seal(&resolved);
	return resolved;
}
