// Rows and call trees of random profiles equal those that the plain definitions give.
#include "profile/trees/call_tree.h"
#include "support/test.h"

#define FUNCTIONS 12
#define LOCATIONS 30
#define MOST_FRAMES 3
#define DEEPEST 14

static const struct module module = { .short_name = "app", .path = "/app" };

// Few functions and locations, so that stacks share frames and recurse.
static void add_code(struct profile *profile, GRand *random)
{
	profile->functions = ARENA_NEW(&profile->arena, struct profile_function, FUNCTIONS);
	profile->function_count = FUNCTIONS;
	for (uint32_t i = 0; i < FUNCTIONS; i++)
		profile->functions[i] = (struct profile_function){
			.module = &module,
			.name = format("%c", 'a' + i),
			.offset = i,
			.size = 1,
			.is_inlined = i % 2,
		};
	profile->locations = ARENA_NEW(&profile->arena, struct profile_location, LOCATIONS);
	profile->location_count = LOCATIONS;
	for (uint32_t i = 0; i < LOCATIONS; i++) {
		uint32_t count = g_rand_int_range(random, 1, MOST_FRAMES + 1);
		struct profile_frame *frames =
			ARENA_NEW(&profile->arena, struct profile_frame, count);
		for (uint32_t j = 0; j < count; j++)
			frames[j] = (struct profile_frame){
				.function = g_rand_int_range(random, 0, FUNCTIONS / 2) * 2 +
					    (j + 1 < count)
			};
		profile->locations[i] = (struct profile_location){ &module, i, frames, count };
	}
}

static struct profile *random_profile(GRand *random, size_t entries)
{
	static const char *texts[] = { "one", "two", "one" };
	struct profile *profile = g_new0(struct profile, 1);
	add_code(profile, random);
	profile->texts = texts;
	profile->events = arena_copy(&profile->arena, &(struct profile_event){ .name = "event" },
				     sizeof(struct profile_event));
	profile->event_count = 1;
	profile->entries = ARENA_NEW(&profile->arena, struct profile_entry *, entries);
	for (; profile->entry_count < entries; profile->entry_count++) {
		uint16_t depth = g_rand_int_range(random, 0, DEEPEST + 1);
		struct profile_entry *entry =
			arena_alloc(&profile->arena, sizeof(*entry) + depth * sizeof(uint32_t));
		uint64_t period = g_rand_int_range(random, 1, 1000);
		*entry = (struct profile_entry){ 1, period, .largest = period,
						 .labels = { .comm = g_rand_int_range(random, 0, 3),
							     .depth = depth } };
		for (uint16_t i = 0; i < depth; i++) {
			bool is_rare = g_rand_int_range(random, 0, 8) == 0;
			entry->stack[i] =
				is_rare ? g_rand_int_range(random, 0, LOCATIONS) : depth - i;
		}
		entry->labels.leaf = depth ? entry->stack[0] : 0;
		profile->events->period += entry->period;
		profile->entries[profile->entry_count] = entry;
	}
	return profile;
}

// What the entry brings to the row's tree, a letter a frame; NULL if it is not in the row.
static char *chain_of(const struct row_table *table, const struct row *row,
		      const struct profile_entry *entry, enum call_order order)
{
	const struct profile *profile = table->profile;
	if (strcmp(profile->texts[entry->labels.comm], row->values[0].text) != 0)
		return NULL;
	char chain[DEEPEST * MOST_FRAMES + 1] = { 0 }, *end = chain;
	for (unsigned i = 0; i < entry->labels.depth; i++) {
		const struct profile_location *place = &profile->locations[entry->stack[i]];
		for (unsigned j = 0; j < place->frame_count; j++)
			*end++ = *profile->functions[place->frames[j].function].name;
	}
	if (order == ORDER_CALLER)
		g_strreverse(chain);
	uint32_t self = table->query.self_is_inline
				? profile->locations[entry->labels.leaf].frames->function
				: profile_real_function(profile, entry->labels.leaf);
	char letter = *row->values[1].text;
	if (*profile->functions[self].name == letter)
		return g_strdup(chain);
	return table->query.children ? g_strdup(strchr(chain, letter)) : NULL;
}

struct chain {
	char *rest;
	uint64_t period;
};

static void check_node(const struct call_node *node, const GArray *chains, size_t depth,
		       uint64_t least)
{
	uint64_t period = 0, own = 0;
	g_autoptr(GArray) onward = g_array_new(FALSE, FALSE, sizeof(struct chain));
	for (const struct chain *chain = (void *)chains->data;
	     chain < (struct chain *)chains->data + chains->len; chain++) {
		period += chain->period;
		own += chain->rest[depth] ? 0 : chain->period;
	}
	ck_assert(node->period == period && node->own_period == own &&
		  node->samples == chains->len);

	uint32_t heavy = 0;
	for (int letter = 'a'; letter < 'a' + FUNCTIONS; letter++) {
		period = 0;
		g_array_set_size(onward, 0);
		for (unsigned i = 0; i < chains->len; i++) {
			struct chain chain = g_array_index(chains, struct chain, i);
			if (chain.rest[depth] == letter) {
				g_array_append_val(onward, chain);
				period += chain.period;
			}
		}
		heavy += onward->len && period >= least;
		for (uint32_t i = 0; i < node->child_count; i++)
			if (*node->children[i].site.function->name == letter)
				check_node(&node->children[i], onward, depth + 1, least);
	}
	bool is_ordered = true;
	for (uint32_t i = 1; i < node->child_count; i++)
		is_ordered &= node->children[i - 1].period >= node->children[i].period;
	ck_assert(is_ordered && node->child_count == heavy);
}

static void check_row(struct pool *pool, const struct row_table *table, const struct row *row,
		      const struct call_tree_options *options)
{
	g_autoptr(GArray) chains = g_array_new(FALSE, FALSE, sizeof(struct chain));
	g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
	uint64_t largest = 0;
	for (size_t i = 0; i < table->profile->entry_count; i++) {
		const struct profile_entry *entry = table->profile->entries[i];
		struct chain chain = { chain_of(table, row, entry, options->order), entry->period };
		g_ptr_array_add(texts, chain.rest);
		if (chain.rest) {
			g_array_append_val(chains, chain);
			largest = MAX(largest, entry->largest);
		}
	}
	ck_assert_uint_eq(row->weights->largest, largest);
	struct arena arena = { 0 };
	uint64_t least =
		(uint64_t)((double)table->profile->events->period * (options->least_percent / 100));
	check_node(call_tree_of_row(pool, table, row, options, &arena), chains, 0, least);
	arena_deinit(&arena);
}

TEST_LOOP(rows_and_trees_equal_their_definitions, 16)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	bool is_large = _i & 8; // Several batches, for several workers.
	SCOPED(profile_destroy)
	struct profile *profile = random_profile(random, is_large ? 9000 : 60);
	SCOPED(pool_destroy) struct pool *pool = NULL;
	ck_assert_ptr_null(pool_create(3, &pool));
	struct row_query query = { .keys = key_list_of("comm,symbol"),
				   .children = _i & 1,
				   .self_is_inline = _i & 2 };
	struct call_tree_options options = { .order = _i & 4 ? ORDER_CALLER : ORDER_CALLEE,
					     .least_percent = is_large ? 0.2 : 0 };
	SCOPED(row_table_destroy) struct row_table *table = row_table_create(pool, profile, &query);

	uint64_t self = 0;
	for (const struct row *row = table->rows; row < table->rows + table->count; row++) {
		self += row->weights->self_period;
		ck_assert(row == table->rows ||
			  row[-1].weights->total_period >= row->weights->total_period);
		check_row(pool, table, row, &options);
	}
	ck_assert_uint_eq(self, profile->events->period);
	ck_assert_uint_eq(table->sums->self_period, self);
}
