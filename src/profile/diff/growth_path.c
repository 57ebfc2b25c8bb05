#include "profile/diff/growth_path.h"

#include <math.h>

#include "base/vector.h"
#include "profile/diff/diff_match.h"
#include "profile/functions/identity.h"

#define EXPLAINS (2.0 / 3)
#define FIXED_POINT 0x1p40
#define NO_NAME UINT32_MAX

// Cost in fixed point, whose sums do not depend on the order of entries.
typedef __int128 amount;

// A stack that has the path so far.
struct climber {
	const struct profile_entry *entry;
	uint32_t run;
	uint32_t depth; // Of the frame where the path now starts.
};

struct sums {
	amount growth, size;
	amount depth;			  // Weighted by size.
	const struct profile_entry *last; // So that recursion counts once.
	bool is_in[BUILD_COUNT];
};

struct finder {
	struct costs *costs;
	GPtrArray *names;
	GHashTable *numbers;	// From a name to its index, plus 1.
	uint32_t **of_location; // By run: the index of each location's name.
	int64_t *factors;	// By run: from its periods to amounts. The base's are negative.
	double unit;		// The cost that is an amount of 1.
	struct sums *sums;	// By name.
	VECTOR(struct climber) all, climbers;
};

static uint32_t number_name(struct finder *finder, const struct profile_function *function)
{
	struct function_identity identity = function_identity(function, SAME_ACROSS_BUILDS);
	g_autofree char *bracketed = identity.name || identity.binary[0] == '['
					     ? NULL
					     : g_strdup_printf("[%s]", identity.binary);
	const char *name = identity.name ?: bracketed ?: identity.binary;
	unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(finder->numbers, name));
	if (number)
		return number - 1;
	char *kept = arena_copy(&finder->costs->arena, name, strlen(name) + 1);
	g_ptr_array_add(finder->names, kept);
	g_hash_table_insert(finder->numbers, kept, GUINT_TO_POINTER(finder->names->len));
	return finder->names->len - 1;
}

static void add_run(struct finder *finder, unsigned run)
{
	const struct diff_side *side = &finder->costs->diff->sides[run];
	const struct profile *profile = side->profile;
	finder->of_location[run] = g_new(uint32_t, profile->location_count);
	for (uint32_t i = 0; i < profile->location_count; i++)
		if (profile->locations[i].module)
			finder->of_location[run][i] = number_name(
				finder, &profile->functions[profile_real_function(profile, i)]);
	for (size_t i = 0; i < profile->entry_count; i++)
		if (profile->entries[i]->labels.event == side->event)
			*VECTOR_PUSH(&finder->all) =
				(struct climber){ profile->entries[i], run, 0 };
}

static void choose_factors(struct finder *finder)
{
	const struct runs *runs = finder->costs->runs;
	unsigned count = finder->costs->diff->side_count;
	for (unsigned run = 0; run < count; run++)
		finder->unit = fmax(finder->unit, 1 / runs->work[run] / FIXED_POINT);
	for (unsigned run = 0; run < count; run++) {
		enum build build = build_of_run(runs, run);
		finder->factors[run] =
			(build == BUILD_NEW ? 1 : -1) *
			llround(1 / runs->work[run] / runs->count[build] / finder->unit);
	}
}

static uint32_t name_at(const struct finder *finder, const struct climber *climber, uint32_t depth)
{
	const struct profile_entry *entry = climber->entry;
	if (depth && depth >= entry->labels.depth)
		return NO_NAME;
	return finder->of_location[climber->run][depth ? entry->stack[depth] : entry->labels.leaf];
}

static amount growth_of(const struct finder *finder, const struct climber *climber)
{
	return (amount)climber->entry->period * finder->factors[climber->run];
}

// Whether `a` is deeper than `b`: it has less of the cost, or is nearer to where samples fall.
static bool is_deeper(const struct finder *finder, uint32_t a, uint32_t b)
{
	const struct sums *left = &finder->sums[a], *right = &finder->sums[b];
	return (COMPARE(left->size, right->size) ?: COMPARE(left->depth, right->depth) ?:
		strcmp(finder->names->pdata[a], finder->names->pdata[b])) < 0;
}

static uint32_t find_name(const struct finder *finder, const char *name)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(finder->numbers, name)) - 1;
}

static uint32_t name_of_row(const struct finder *finder, const struct diff_row *row)
{
	const struct key_list *keys = &finder->costs->diff->query.keys;
	for (unsigned i = 0; i < keys->count; i++)
		if (keys->keys[i] == &lasting_symbol_key && row->values[i].text)
			return find_name(finder, row->values[i].text);
	return NO_NAME;
}

// A gap is no function, and one that came in the place of another has not grown.
static void clear_blameless(struct finder *finder)
{
	const struct costs *costs = finder->costs;
	uint32_t name = find_name(finder, module_gap()->symbol);
	if (name != NO_NAME)
		finder->sums[name].growth = 0;
	for (const struct cost *cost = costs->rows; cost < costs->rows + costs->count; cost++)
		if (cost->verdict == COST_MOVED && cost->mean[BUILD_BASE] == 0 &&
		    (name = name_of_row(finder, cost->row)) != NO_NAME)
			finder->sums[name].growth = 0;
}

// The deepest function that has grown by `least` with all that it calls.
static uint32_t find_deepest(struct finder *finder, amount least)
{
	for (const struct climber *at = finder->all.items;
	     at < finder->all.items + finder->all.count; at++) {
		amount growth = growth_of(finder, at), size = growth < 0 ? -growth : growth;
		for (uint32_t depth = 0, name; (name = name_at(finder, at, depth)) != NO_NAME;
		     depth++) {
			struct sums *sums = &finder->sums[name];
			if (sums->last != at->entry)
				*sums = (struct sums){ sums->growth + growth, sums->size + size,
						       sums->depth + size * depth,
						       .last = at->entry };
		}
	}
	clear_blameless(finder);
	uint32_t deepest = NO_NAME;
	for (uint32_t name = 0; name < finder->names->len; name++)
		if (finder->sums[name].growth >= least &&
		    (deepest == NO_NAME || is_deeper(finder, name, deepest)))
			deepest = name;
	memset(finder->sums, 0, finder->names->len * sizeof(*finder->sums));
	return deepest;
}

// Keeps the climbers that are at `name`, and returns their growth.
static amount keep_at(struct finder *finder, uint32_t name)
{
	amount growth = 0;
	size_t kept = 0;
	for (size_t i = 0; i < finder->climbers.count; i++) {
		struct climber climber = finder->climbers.items[i];
		if (name_at(finder, &climber, climber.depth) != name)
			continue;
		growth += growth_of(finder, &climber);
		finder->climbers.items[kept++] = climber;
	}
	finder->climbers.count = kept;
	return growth;
}

// Moves the climbers past all calls of `name`, and adds them to the sums of their callers.
static void step_out(struct finder *finder, uint32_t name)
{
	struct climber *first = finder->climbers.items, *end = first + finder->climbers.count;
	for (struct climber *at = first; at < end; at++) {
		while (name_at(finder, at, at->depth) == name)
			at->depth++;
		uint32_t caller = name_at(finder, at, at->depth);
		if (caller == NO_NAME)
			continue;
		finder->sums[caller].growth += growth_of(finder, at);
		finder->sums[caller].is_in[build_of_run(finder->costs->runs, at->run)] = true;
	}
}

// Returns the caller of `name` that has grown most. If it is new, it may only have taken over from
// those that are gone: their cost is added to `moved`.
static uint32_t climb(struct finder *finder, uint32_t name, amount *moved)
{
	step_out(finder, name);
	uint32_t best = NO_NAME;
	struct sums most = { 0 };
	amount gone = 0;
	for (size_t i = 0; i < finder->climbers.count; i++) {
		const struct climber *at = &finder->climbers.items[i];
		uint32_t caller = name_at(finder, at, at->depth);
		if (caller == NO_NAME)
			continue;
		struct sums sums = finder->sums[caller];
		finder->sums[caller] = (struct sums){ 0 };
		gone -= sums.is_in[BUILD_NEW] ? 0 : sums.growth;
		if (sums.growth > most.growth || (sums.growth == most.growth && best != NO_NAME &&
						  is_deeper(finder, caller, best))) {
			most = sums;
			best = caller;
		}
	}
	*moved += most.is_in[BUILD_BASE] ? 0 : gone;
	return best;
}

// With `has_callees`, a stack need not end in `name`.
static void start_at(struct finder *finder, uint32_t name, bool has_callees)
{
	finder->climbers.count = 0;
	for (size_t i = 0; i < finder->all.count; i++) {
		struct climber climber = finder->all.items[i];
		for (uint32_t at; has_callees &&
				  (at = name_at(finder, &climber, climber.depth)) != name &&
				  at != NO_NAME;)
			climber.depth++;
		*VECTOR_PUSH(&finder->climbers) = climber;
	}
}

static void find_path(struct finder *finder, struct cost *cost)
{
	amount least = (amount)(EXPLAINS * cost->change / finder->unit);
	uint32_t name = cost->row ? name_of_row(finder, cost->row) : find_deepest(finder, least);
	start_at(finder, name, !cost->row);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	for (amount growth, moved = 0;
	     name != NO_NAME && (growth = keep_at(finder, name) - moved) >= least;
	     name = climb(finder, name, &moved)) {
		g_ptr_array_insert(names, 0, finder->names->pdata[name]);
		cost->path.growth = (double)growth * finder->unit;
	}
	// A row's function alone says nothing new.
	cost->path.count = cost->row && names->len < 2 ? 0 : names->len;
	if (cost->path.count)
		cost->path.names = arena_copy(&finder->costs->arena, names->pdata,
					      names->len * sizeof(char *));
}

void find_growth_paths(struct costs *costs, struct cost *const *slower, unsigned count)
{
	const struct diff *diff = costs->diff;
	for (const struct diff_side *side = diff->sides; side < diff->sides + diff->side_count;
	     side++)
		if (!side->profile->events[side->event].has_stacks ||
		    !(side->profile->needs & NEEDS_STACKS))
			return;
	struct finder finder = {
		.costs = costs,
		.names = g_ptr_array_new(),
		.numbers = g_hash_table_new(g_str_hash, g_str_equal),
		.of_location = g_new(uint32_t *, diff->side_count),
		.factors = g_new(int64_t, diff->side_count),
	};
	choose_factors(&finder);
	for (unsigned run = 0; run < diff->side_count; run++)
		add_run(&finder, run);
	finder.sums = g_new0(struct sums, finder.names->len);
	for (unsigned i = 0; i < count; i++)
		find_path(&finder, slower[i]);
	for (unsigned run = 0; run < diff->side_count; run++)
		g_free(finder.of_location[run]);
	g_free(finder.of_location);
	g_free(finder.factors);
	g_free(finder.sums);
	g_free(finder.all.items);
	g_free(finder.climbers.items);
	g_hash_table_destroy(finder.numbers);
	g_ptr_array_unref(finder.names);
}
