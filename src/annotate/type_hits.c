#include "annotate/type_hits.h"

static void destroy_hot_type(void *hot)
{
	g_array_unref(((struct hot_type *)hot)->offsets);
	g_free(hot);
}

static void add_hit(GPtrArray *all, GHashTable *by_type, struct symcache *cache,
		    const struct hit *hit)
{
	const struct profile_location *at = hit->location;
	struct data_access access =
		site_data_access(symcache_site(cache, at->module, at->offset, false));
	if (!access.type->member_count)
		return;
	struct hot_type *hot = g_hash_table_lookup(by_type, access.type);
	if (!hot) {
		hot = g_new(struct hot_type, 1);
		*hot = (struct hot_type){ access.type, at->module,
					  .offsets = g_array_new(FALSE, FALSE,
								 sizeof(struct offset_hit)) };
		g_hash_table_insert(by_type, (void *)access.type, hot);
		g_ptr_array_add(all, hot);
	}
	const struct offset_hit added = { access.offset, hit->tally };
	g_array_append_val(hot->offsets, added);
	hit_tally_add(&hot->tally, hit->tally);
}

static int compare_hottest_first(const void *left, const void *right)
{
	const struct hot_type *a = *(void *const *)left, *b = *(void *const *)right;
	return COMPARE(b->tally.period, a->tally.period) ?: strcmp(a->type->name, b->type->name);
}

GPtrArray *hot_types_find(struct symcache *cache, const struct hits *hits, const char *symbol)
{
	GPtrArray *all = g_ptr_array_new_with_free_func(destroy_hot_type);
	g_autoptr(GHashTable) by_type = g_hash_table_new(NULL, NULL);
	for (unsigned i = 0; i < hits->functions->len; i++) {
		const struct hot_function *function =
			&g_array_index(hits->functions, struct hot_function, i);
		if (symbol && !hot_function_answers_to(hits, function, symbol, MATCH_OWN_NAME))
			continue;
		for (size_t j = 0; j < function->hit_count; j++)
			add_hit(all, by_type, cache, &function->hits[j]);
	}
	g_ptr_array_sort(all, compare_hottest_first); // It is stable, and functions go by content.
	return all;
}

struct hit_tally hot_type_member_tally(const struct hot_type *hot, const struct data_member *member)
{
	struct hit_tally sum = { 0 };
	for (unsigned i = 0; i < hot->offsets->len; i++) {
		const struct offset_hit *hit = &g_array_index(hot->offsets, struct offset_hit, i);
		if (data_member_holds(member, hit->offset))
			hit_tally_add(&sum, hit->tally);
	}
	return sum;
}
