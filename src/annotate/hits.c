#include "annotate/hits.h"

#include <stdlib.h>

#include "base/code/marks.h"
#include "base/search.h"

static int compare_to_place(const struct hit *hit, const struct module *module, uint64_t offset)
{
	const struct profile_location *at = hit->location;
	return at->module == module ? COMPARE(at->offset, offset)
				    : module_compare(at->module, module);
}

static int compare_hits(const void *a, const void *b)
{
	const struct profile_location *other = ((const struct hit *)b)->location;
	return compare_to_place(a, other->module, other->offset);
}

static int compare_functions(const void *a, const void *b)
{
	const struct hot_function *left = a, *right = b;
	return COMPARE(right->tally.period, left->tally.period)
		       ?: strcmp(left->name, right->name)
		       ?: compare_hits(left->hits, right->hits);
}

static uint32_t function_of(const struct hit *hit)
{
	return hit->location->frames[hit->location->frame_count - 1].function;
}

// All builds of a function share its index.
static bool in_same_code(const struct hit *a, const struct hit *b)
{
	return function_of(a) == function_of(b) && a->location->module == b->location->module;
}

static GArray *list_functions(const struct hits *hits)
{
	GArray *functions = g_array_new(FALSE, FALSE, sizeof(struct hot_function));
	for (size_t i = 0; i < hits->count;) {
		uint32_t index = function_of(&hits->items[i]);
		struct hot_function function = { .name = hits->profile->functions[index].name,
						 .hits = &hits->items[i] };
		for (; i < hits->count && in_same_code(&hits->items[i], function.hits); i++) {
			hit_tally_add(&function.tally, hits->items[i].tally);
			function.hit_count++;
		}
		if (function.name)
			g_array_append_val(functions, function);
	}
	g_array_sort(functions, compare_functions);
	return functions;
}

struct hits *hits_create(const struct profile *profile, uint32_t event,
			 struct profile_entry *const *entries, size_t entry_count)
{
	struct hits *hits = g_new0(struct hits, 1);
	hits->profile = profile;
	hits->event = &profile->events[event];
	hits->items = g_new0(struct hit, (size_t)profile->location_count + 1);
	for (size_t i = 0; i < entry_count; i++)
		if (entries[i]->labels.event == event)
			hit_tally_add(
				&hits->items[entries[i]->labels.leaf].tally,
				(struct hit_tally){ entries[i]->samples, entries[i]->period });
	for (uint32_t i = 0; i < profile->location_count; i++) {
		struct hit_tally tally = hits->items[i].tally;
		if (tally.samples || tally.period)
			hits->items[hits->count++] = (struct hit){ &profile->locations[i], tally };
	}
	qsort(hits->items, hits->count, sizeof(struct hit), compare_hits);
	hits->functions = list_functions(hits);
	return hits;
}

void hits_destroy(struct hits *hits)
{
	g_array_unref(hits->functions);
	g_free(hits->items);
	g_free(hits);
}

size_t hits_search(const struct hits *hits, const struct module *module, uint64_t offset)
{
	return PARTITION_POINT(i, 0, hits->count,
			       compare_to_place(&hits->items[i], module, offset) < 0);
}

// Parameters, a mark, or a version as in "pow@@GLIBC_2.29". A stub in the PLT is another function.
static bool may_be_left_out(const char *ending)
{
	return *ending == '(' || is_name_mark(ending) ||
	       (*ending == '@' && strcmp(ending, "@plt") != 0);
}

static bool same_but_for_ending(const char *a, const char *b)
{
	for (; *a && *a == *b; a++)
		b++;
	return *a == *b || (!*a && may_be_left_out(b)) || (!*b && may_be_left_out(a));
}

// The function may have no tag here, where its namesakes have no samples.
static bool answers_to(const struct profile_function *function, const char *name)
{
	const char *plain = profile_function_plain_name(function);
	if (!plain)
		return false;
	if (function->declaration && g_str_has_prefix(name, plain) &&
	    g_str_has_prefix(name + strlen(plain), " ["))
		return is_name_with_tag(name, plain, function->declaration);
	return same_but_for_ending(plain, name) || strcmp(function->name, name) == 0;
}

bool hot_function_answers_to(const struct hits *hits, const struct hot_function *function,
			     const char *name, enum name_match match)
{
	if (match == MATCH_OWN_NAME)
		return answers_to(&hits->profile->functions[function_of(function->hits)], name);
	for (size_t i = 0; i < function->hit_count; i++) {
		const struct profile_location *at = function->hits[i].location;
		for (uint32_t depth = 0; depth < at->frame_count; depth++) {
			if (answers_to(&hits->profile->functions[at->frames[depth].function], name))
				return true;
		}
	}
	return false;
}
