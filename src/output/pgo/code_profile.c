#include "output/pgo/code_profile.h"

#include "base/advice.h"
#include "base/search.h"
#include "base/threads/parallel_sort.h"
#include "output/pgo/binary_match.h"

// What alike events have of the program.
struct event_share {
	const struct counted_event *event; // The first by name.
	uint64_t branches, samples;
};

static uint64_t total_of(const struct trace_table *table)
{
	uint64_t total = 0;
	for (size_t i = 0; i < table->all.count; i++)
		total += table->all.items[i].count;
	return total;
}

static int compare_shares(const void *left, const void *right)
{
	const struct event_share *a = left, *b = right;
	return COMPARE(b->branches, a->branches) ?: COMPARE(b->samples, a->samples) ?:
		strcmp(a->event->name, b->event->name) ?: COMPARE(a->event->has_traces, b->event->has_traces);
}

static struct event_share *share_of(GArray *shares, const struct counted_event *event)
{
	for (unsigned i = 0; i < shares->len; i++) {
		struct event_share *share = &g_array_index(shares, struct event_share, i);
		if (!counted_events_are_alike(share->event, event))
			continue;
		if (strcmp(event->name, share->event->name) < 0)
			share->event = event;
		return share;
	}
	g_array_append_val(shares, (struct event_share){ .event = event });
	return &g_array_index(shares, struct event_share, shares->len - 1);
}

static void warn_of_others(const GArray *shares, struct warnings *warnings)
{
	const struct counted_event *chosen = g_array_index(shares, struct event_share, 0).event;
	g_autoptr(GString) others = g_string_new(NULL);
	for (unsigned i = 1; i < shares->len; i++) {
		const struct event_share *other = &g_array_index(shares, struct event_share, i);
		if (chosen->has_traces && !other->event->has_traces)
			warnings_count(warnings, WARNING_NOTICE, other->samples,
				       "samples of %s are left out, as they have no branch stacks",
				       other->event->name);
		else
			g_string_append_printf(others, "%s%s", others->len ? ", " : "",
					       other->event->name);
	}
	const char *advice = advice_text(ADVICE_CHOOSE_EVENT);
	if (others->len)
		warnings_add(warnings, WARNING_NOTICE,
			     "this format holds one event, so it is made from %s%s: %s",
			     chosen->name, *advice ? advice : ", and not", others->str);
}

// `own` has the program's struct module_counts.
static struct event_share choose_event(const GPtrArray *own, struct warnings *warnings)
{
	g_autoptr(GArray) shares = g_array_new(FALSE, FALSE, sizeof(struct event_share));
	for (unsigned i = 0; i < own->len; i++) {
		const struct module_counts *of = own->pdata[i];
		struct event_share *share = share_of(shares, of->event);
		share->branches += total_of(&of->traces);
		share->samples += of->samples;
	}
	g_array_sort(shares, compare_shares);
	warn_of_others(shares, warnings);
	return g_array_index(shares, struct event_share, 0);
}

static uint64_t address_of(const struct program *program, uint64_t offset)
{
	uint64_t address;
	return offset != ELSEWHERE && program_address_of(program, offset, &address) ? address
										    : ELSEWHERE;
}

static void add_traces(struct code_profile *profile, const struct trace_table *table)
{
	for (size_t i = 0; i < table->all.count; i++) {
		struct trace trace = table->all.items[i];
		trace.from = address_of(profile->program, trace.from);
		trace.to = address_of(profile->program, trace.to);
		trace.end = address_of(profile->program, trace.end);
		if (trace.to != ELSEWHERE)
			*VECTOR_PUSH(&profile->by_target) = trace;
		if (trace.from != ELSEWHERE)
			*VECTOR_PUSH(&profile->by_source) = trace;
	}
}

// `samples` has an item for each of the program's functions.
static void add_samples(const struct program *program, const struct trace_table *hits,
			uint64_t *samples)
{
	size_t count;
	const struct program_function *all = program_functions(program, &count);
	for (size_t i = 0; i < hits->all.count; i++) {
		const struct program_function *function =
			program_function_at(program, address_of(program, hits->all.items[i].to));
		if (function)
			samples[function - all] += hits->all.items[i].count;
	}
}

static int compare_targets(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	return COMPARE(((const struct trace *)a)->to, ((const struct trace *)b)->to);
}

static int compare_sources(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	return COMPARE(((const struct trace *)a)->from, ((const struct trace *)b)->from);
}

#define SLICE_IN(symbol, traces, field)                                                            \
	({                                                                                         \
		size_t first = PARTITION_POINT(i, 0, (traces).count,                               \
					       (traces).items[i].field < (symbol)->start);         \
		size_t end = PARTITION_POINT(i, first, (traces).count,                             \
					     (traces).items[i].field - (symbol)->start <           \
						     (symbol)->size);                              \
		(struct trace_slice){ end > first ? &(traces).items[first] : NULL, end - first };  \
	})

static void list_functions(struct code_profile *profile, struct pool *pool, const uint64_t *samples)
{
	parallel_sort(pool, profile->by_target.items, profile->by_target.count,
		      sizeof(struct trace), compare_targets, NULL);
	parallel_sort(pool, profile->by_source.items, profile->by_source.count,
		      sizeof(struct trace), compare_sources, NULL);
	size_t count;
	const struct program_function *all = program_functions(profile->program, &count);
	for (size_t number = 0; number < count; number++) {
		const struct program_function *symbol = &all[number];
		struct counted_function function = { symbol, samples[number],
						     SLICE_IN(symbol, profile->by_target, to),
						     SLICE_IN(symbol, profile->by_source, from) };
		if (function.arrivals.count || function.departures.count)
			*VECTOR_PUSH(&profile->functions) = function;
	}
}

static void fill(struct code_profile *profile, struct pool *pool, const GPtrArray *own)
{
	size_t count;
	program_functions(profile->program, &count);
	uint64_t *samples = g_new0(uint64_t, count + 1);
	for (unsigned i = 0; i < own->len; i++) {
		const struct module_counts *of = own->pdata[i];
		if (!counted_events_are_alike(of->event, profile->event))
			continue;
		add_samples(profile->program, &of->hits, samples);
		add_traces(profile, profile->has_branches ? &of->traces : &of->hits);
	}
	list_functions(profile, pool, samples);
	g_free(samples);
}

struct error *code_profile_create(const struct run *run, struct symcache *cache,
				  struct program *program, const struct code_counts *counts,
				  struct code_profile **ret)
{
	const struct program_facts *facts = program_facts(program);
	const struct arch *arch = arch_of(facts->elf_machine);
	if (!arch)
		return error_format("%s is for a CPU whose instructions are not known",
				    facts->path);
	g_autoptr(GPtrArray) own = g_ptr_array_new();
	for (unsigned i = 0; i < counts->all->len; i++) {
		struct module_counts *of = counts->all->pdata[i];
		if (of->module && binary_match(cache, program, of->module) == MATCH_SAME)
			g_ptr_array_add(own, of);
	}
	struct event_share share = choose_event(own, run->warnings);
	struct code_profile *profile = g_new(struct code_profile, 1);
	*profile = (struct code_profile){ program, arch, share.event, share.branches != 0,
					  .samples = share.samples };
	for (unsigned i = 0; i < counts->all->len; i++) {
		const struct module_counts *of = counts->all->pdata[i];
		if (counted_events_are_alike(of->event, share.event))
			profile->event_samples += of->samples;
	}
	fill(profile, run->pool, own);
	*ret = profile;
	return NULL;
}

void code_profile_destroy(struct code_profile *profile)
{
	g_free(profile->functions.items);
	g_free(profile->by_target.items);
	g_free(profile->by_source.items);
	g_free(profile);
}
