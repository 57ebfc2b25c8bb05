#include "cli/options/suggest.h"

#include <string.h>

#define LONGEST_WORD 40

// The insertions, deletions, changes and swaps of neighbours that turn `a` into `b`.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = { 0 };
	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			best = MIN(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
	const char *typed = suggestion->typed + strspn(suggestion->typed, "-");
	const char *word = candidate + strspn(candidate, "-");
	size_t typed_length = strlen(typed), word_length = strlen(word);
	if (typed_length > LONGEST_WORD || word_length > LONGEST_WORD)
		return;
	size_t distance = edit_distance(typed, typed_length, word, word_length);
	bool is_abbreviation = typed_length >= 3 && g_str_has_prefix(word, typed);
	if (!is_abbreviation && distance > MAX(typed_length, word_length) / 3)
		return;
	if (!suggestion->best ||
	    (COMPARE(distance, suggestion->distance) ?: strcmp(candidate, suggestion->best)) < 0) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}

struct error *suggestion_error(const struct suggestion *suggestion, const char *what,
			       const char *advice)
{
	if (suggestion->best)
		return error_usage("unknown %s '%s'; did you mean '%s'?", what, suggestion->typed,
				   suggestion->best);
	return error_usage("unknown %s '%s'; %s", what, suggestion->typed, advice);
}

struct error *suggestion_among(const char *typed, const char *what, const char *const *choices)
{
	struct suggestion suggestion = { .typed = typed };
	for (const char *const *choice = choices; *choice; choice++)
		suggestion_consider(&suggestion, *choice);
	g_autofree char *list = g_strjoinv(", ", (char **)choices);
	g_autofree char *advice = g_strconcat("choose from ", list, NULL);
	return suggestion_error(&suggestion, what, advice);
}
