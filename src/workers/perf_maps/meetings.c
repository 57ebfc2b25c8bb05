#include "workers/perf_maps/meetings.h"

#include "base/search.h"

struct meeting meetings_join(struct meeting a, struct meeting b)
{
	int by_first = COMPARE(a.first, b.first) ?: COMPARE(a.first_caller, b.first_caller);
	int by_last = COMPARE(a.last, b.last) ?: COMPARE(a.last_caller, b.last_caller);
	return (struct meeting){
		.site = a.site,
		.first = MIN(a.first, b.first),
		.last = MAX(a.last, b.last),
		.first_caller = by_first < 0 ? a.first_caller : b.first_caller,
		.last_caller = by_last > 0 ? a.last_caller : b.last_caller,
		.markings = a.markings | b.markings,
		.is_code = a.is_code || b.is_code,
	};
}

// The name is as "int java.lang.String.length()". The JDK generates classes too.
static bool is_of_jdk(const char *name)
{
	return g_regex_match_simple("^\\S+ (?![^(]*([./]0x|\\$\\$|Proxy|Generated|Species))"
				    "(java|jdk|sun|com\\.sun)\\.",
				    name, G_REGEX_RAW, 0);
}

// By chance, other code may have a call in the same place, but hardly two, or the same caller too.
// The interpreter is everybody's caller.
static unsigned weight_of(struct symcache *cache, const struct meeting *met)
{
	if (met->first_caller && met->first_caller == met->last_caller &&
	    symcache_code_extent(cache, met->site->module, met->first_caller).managed ==
		    MANAGED_JVM_METHOD)
		return 2;
	return met->site->is_return_address;
}

struct time_span meetings_widen(struct symcache *cache, const struct meeting *meetings,
				size_t count, struct time_span named)
{
	struct time_span by_one = named, by_two = named;
	for (const struct meeting *met = meetings; met < meetings + count; met++) {
		if (time_span_holds(named, met->first) == time_span_holds(named, met->last))
			continue;
		for (unsigned weight = weight_of(cache, met); weight; weight--) {
			by_two.from = MIN(by_two.from, MAX(by_one.from, met->first));
			by_two.until = MAX(by_two.until, MIN(by_one.until, met->last + 1));
			by_one.from = MIN(by_one.from, met->first);
			by_one.until = MAX(by_one.until, met->last + 1);
		}
	}
	if (by_two.from == named.from && by_two.until == named.until)
		return named;
	return is_of_jdk(site_names_symbol(symcache_names(cache, meetings->site))) ? by_two : named;
}
