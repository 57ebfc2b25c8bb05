#include <inttypes.h>

#include "unwind/unwinder.h"

#include "base/advice.h"

void unwind_counts_add(struct unwind_counts *sum, const struct unwind_counts *counts, int sign)
{
	uint64_t factor = (uint64_t)sign;
	for (size_t end = 0; end < STACK_END_COUNT; end++)
		sum->ends[end] += factor * counts->ends[end];
	sum->stacks += factor * counts->stacks;
	sum->general_stacks += factor * counts->general_stacks;
	sum->site_lookups += factor * counts->site_lookups;
	sum->site_misses += factor * counts->site_misses;
	sum->mapping_misses += factor * counts->mapping_misses;
}

static void warn_if_incomplete(const struct unwind_counts *counts, uint64_t stacks,
			       struct warnings *warnings)
{
	uint64_t incomplete = 0;
	g_autoptr(GString) causes = g_string_new(NULL);
	for (enum stack_end end = 0; end < STACK_END_COUNT; end++) {
		// The user knows of the limit that they set.
		if (!stack_end_is_incomplete(end) || end == STACK_AT_LIMIT || !counts->ends[end])
			continue;
		g_string_append_printf(causes, "%s%s: %" PRIu64, incomplete ? ", " : "",
				       stack_end_name(end), counts->ends[end]);
		incomplete += counts->ends[end];
	}
	if (incomplete > stacks / 100)
		warnings_add(warnings, WARNING_NOTICE,
			     "%.1f%% of %" PRIu64 " stacks are incomplete (%s)%s",
			     100 * (double)incomplete / (double)stacks, stacks, causes->str,
			     advice_text(ADVICE_ASK_DOCTOR));
}

void unwind_counts_report(const struct unwind_counts *counts, const struct run *run)
{
	uint64_t unwound = 0;
	for (enum stack_end end = 0; end < STACK_END_COUNT; end++)
		unwound += stack_end_is_recorded(end) ? 0 : counts->ends[end];
	warn_if_incomplete(counts, counts->stacks, run->warnings);
	warnings_count(run->warnings, WARNING_NOTICE, counts->ends[STACK_STITCHED],
		       "cut stacks that were completed from other samples");
	timings_count_cache(run->timings, "mapping", counts->site_lookups, counts->mapping_misses);
	timings_count_cache(run->timings, "site", counts->site_lookups, counts->site_misses);
	timings_count_cache(run->timings, "compiled rule", unwound, counts->general_stacks);
}
