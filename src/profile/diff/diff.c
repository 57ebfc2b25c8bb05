#include "profile/diff/diff.h"

#include <math.h>

#include "base/code/thread_state.h"
#include "base/threads/parallel_sort.h"
#include "profile/diff/diff_match.h"
#include "profile/functions/renamed_binaries.h"
#include "profile/rows/field_keys.h"

// Chance alone goes past three standard errors in one row of 370.
#define NOISE_LIMIT 3.0

struct key_list diff_keys(const struct key_list *typed)
{
	struct key_list keys = { 0 };
	for (unsigned i = 0; i < typed->count; i++) {
		const struct sort_key *key = typed->keys[i];
		if (key == sort_key_named("symbol") || key == sort_key_named("function"))
			key = &lasting_symbol_key;
		if (key == sort_key_named("dso"))
			key = &lasting_dso_key;
		if (!sort_key_is_measure(key))
			key_list_add(&keys, key);
	}
	return keys;
}

static const struct profile_event *event_of(const struct diff *diff, unsigned side)
{
	return &diff->sides[side].profile->events[diff->sides[side].event];
}

double diff_share(const struct diff *diff, const struct diff_row *row, unsigned side)
{
	return percent_of(row->weights[side].period, event_of(diff, side)->period);
}

double diff_delta(const struct diff *diff, const struct diff_row *row, unsigned side)
{
	return diff_share(diff, row, side) - diff_share(diff, row, 0);
}

double diff_weighted(const struct diff *diff, const struct diff_row *row, unsigned side)
{
	return (double)row->weights[side].period * diff->query.factors[1] -
	       (double)row->weights[0].period * diff->query.factors[0];
}

double diff_ratio(const struct diff_row *row, unsigned side)
{
	uint64_t before = row->weights[0].period;
	return before ? (double)row->weights[side].period / (double)before : NAN;
}

// Whether its total is measured, as that of waits is. Of wall-clock time, samples only tell where
// a thread ran.
static bool is_measured(const struct profile_event *event)
{
	return event->has_durations || strcmp(event->name, "off-cpu") == 0;
}

// Of a sum of periods, if its samples come at random.
static double sum_variance(uint64_t samples, uint64_t period)
{
	return samples ? pow((double)period, 2) / (double)samples : 0;
}

static double period_variance(struct diff_weight weight)
{
	return sum_variance(weight.random_samples, weight.random_period);
}

// Of a share, as a fraction. Unlike the binomial formula it allows for a row whose samples have
// other periods than the rest.
static double share_variance(const struct profile_event *event, struct diff_weight own)
{
	if (!event->period || own.samples > event->samples)
		return 0;
	if (is_measured(event))
		return period_variance(own) / pow((double)event->period, 2);
	double of_rest = sum_variance(event->samples - own.samples, event->period - own.period);
	double share = (double)own.period / (double)event->period;
	return (pow(1 - share, 2) * period_variance(own) + pow(share, 2) * of_rest) /
	       pow((double)event->period, 2);
}

// The two-proportion test, which holds up where one side has few samples or none.
static double pooled_variance(const struct diff *diff, const struct diff_row *row, unsigned side)
{
	double before = (double)event_of(diff, 0)->samples;
	double after = (double)event_of(diff, side)->samples;
	if (!before || !after)
		return INFINITY;
	if (is_measured(event_of(diff, 0)))
		return 0;
	double share =
		(double)(row->weights[0].samples + row->weights[side].samples) / (before + after);
	return share * (1 - share) * (1 / before + 1 / after);
}

bool diff_is_noise(const struct diff *diff, const struct diff_row *row, unsigned side,
		   enum diff_measure measure)
{
	struct diff_weight before = row->weights[0], after = row->weights[side];
	if ((before.samples || after.samples) && !before.random_samples && !after.random_samples)
		return false;
	if (measure == DIFF_RATIO)
		return fabs((double)after.period - (double)before.period) <=
		       NOISE_LIMIT * sqrt(period_variance(before) + period_variance(after));
	if (measure == DIFF_WEIGHTED)
		return fabs(diff_weighted(diff, row, side)) <=
		       NOISE_LIMIT * hypot(diff->query.factors[0] * sqrt(period_variance(before)),
					   diff->query.factors[1] * sqrt(period_variance(after)));
	double variance = fmax(pooled_variance(diff, row, side),
			       share_variance(event_of(diff, 0), before) +
				       share_variance(event_of(diff, side), after));
	return fabs(diff_delta(diff, row, side)) / 100 <= NOISE_LIMIT * sqrt(variance);
}

// What one side has of a row.
struct cell {
	const struct key_value *values;
	struct diff_weight weight;
	unsigned side;
};

static int compare_values(const struct diff *diff, const struct key_value *a,
			  const struct key_value *b)
{
	return row_compare_keys(&(struct row){ .values = a }, &(struct row){ .values = b },
				diff->query.keys.count);
}

static int compare_cells(const void *a, const void *b, void *diff)
{
	return compare_values(diff, ((const struct cell *)a)->values,
			      ((const struct cell *)b)->values);
}

static bool has_states(const struct diff *diff, unsigned side)
{
	return profile_has(diff->sides[side].profile, DIMENSION(STATE));
}

// The keys of a side's table. With the state among them, no row is part measured and part sampled.
static struct key_list keys_of(const struct diff *diff, unsigned side)
{
	struct key_list keys = diff->query.keys;
	if (has_states(diff, side) && keys.count < MOST_SORT_KEYS)
		key_list_add(&keys, sort_key_named("state"));
	return keys;
}

// `state_key` is the place of that key among the row's values, or -1.
static struct diff_weight weight_of(const struct profile_event *event, const struct row *row,
				    int state_key)
{
	uint64_t samples = row->weights->total_samples, period = row->weights->total_period;
	bool is_random = state_key < 0
				 ? !is_measured(event)
				 : thread_state_named(row->values[state_key].text) == STATE_RUNNING;
	return (struct diff_weight){ samples, period, is_random ? samples : 0,
				     is_random ? period : 0 };
}

static int find_state_key(struct key_list keys)
{
	for (unsigned i = 0; i < keys.count; i++)
		if (keys.keys[i] == sort_key_named("state"))
			return (int)i;
	return -1;
}

// `renamed` maps names of files to the baseline's, and may be NULL.
static void add_cells(struct diff *diff, GArray *cells, const struct row_table *table,
		      unsigned side, GHashTable *renamed)
{
	const struct key_list *keys = &diff->query.keys;
	int state_key = find_state_key(keys_of(diff, side));
	for (const struct row *row = table->rows; row < table->rows + table->count; row++) {
		struct key_value *values =
			arena_copy(&diff->arena, row->values, keys->count * sizeof(*values));
		for (unsigned i = 0; renamed && i < keys->count; i++)
			if (keys->keys[i] == &lasting_dso_key)
				values[i].text = name_in_baseline(renamed, values[i].text);
		struct cell cell = { values, weight_of(event_of(diff, side), row, state_key),
				     side };
		g_array_append_val(cells, cell);
	}
}

static void tell_of_renaming(const struct run *run, const struct diff *diff, unsigned side,
			     GHashTable *renamed)
{
	GHashTableIter files;
	void *name, *old_name;
	g_hash_table_iter_init(&files, renamed);
	while (g_hash_table_iter_next(&files, &name, &old_name))
		warnings_add(run->warnings, WARNING_NOTICE,
			     "%s in %s is shown as %s, whose functions it has", (char *)name,
			     diff->sides[side].path, (char *)old_name);
}

static struct row_table *table_of(const struct run *run, const struct diff *diff, unsigned side)
{
	const struct row_query query = { .event = diff->sides[side].event,
					 .keys = keys_of(diff, side),
					 .children = diff->query.children };
	return row_table_create(run->pool, diff->sides[side].profile, &query);
}

static GArray *gather_cells(const struct run *run, struct diff *diff)
{
	GArray *cells = g_array_new(FALSE, FALSE, sizeof(struct cell));
	SCOPED(row_table_destroy) struct row_table *baseline = table_of(run, diff, 0);
	add_cells(diff, cells, baseline, 0, NULL);
	bool shows_binaries = key_list_has(&diff->query.keys, &lasting_dso_key) &&
			      key_list_has(&diff->query.keys, &lasting_symbol_key);
	for (unsigned side = 1; side < diff->side_count; side++) {
		SCOPED(row_table_destroy) struct row_table *table = table_of(run, diff, side);
		g_autoptr(GHashTable) renamed =
			shows_binaries ? renamed_binaries(diff->sides[0].profile,
							  diff->sides[side].profile)
				       : NULL;
		if (renamed)
			tell_of_renaming(run, diff, side, renamed);
		add_cells(diff, cells, table, side, renamed);
	}
	parallel_sort(run->pool, cells->data, cells->len, sizeof(struct cell), compare_cells, diff);
	return cells;
}

static bool is_wanted(const struct diff *diff, const struct diff_row *row)
{
	if (diff->query.baseline_only && !row->weights[0].samples)
		return false;
	for (unsigned side = 1; side < diff->side_count; side++)
		if (!diff->query.skips_noise ||
		    !diff_is_noise(diff, row, side, diff->query.measure))
			return true;
	return false;
}

static void join_cells(struct diff *diff, const struct cell *cells, size_t count)
{
	diff->rows = ARENA_NEW(&diff->arena, struct diff_row, count);
	for (size_t i = 0; i < count;) {
		struct diff_weight *weights =
			ARENA_NEW(&diff->arena, struct diff_weight, diff->side_count);
		memset(weights, 0, diff->side_count * sizeof(*weights));
		struct diff_row row = { .values = cells[i].values, .weights = weights };
		for (; i < count && compare_values(diff, cells[i].values, row.values) == 0; i++)
			diff_weight_add(&weights[cells[i].side], cells[i].weight);
		if (is_wanted(diff, &row))
			diff->rows[diff->count++] = row;
	}
}

static double relative_variance(struct diff_weight weight)
{
	if (!weight.random_period)
		return 0;
	return pow((double)weight.random_period / (double)weight.period, 2) /
	       (double)weight.random_samples;
}

// As near to 1 as noise allows, so that a ratio to a single sample does not look the largest.
static double sure_ratio(const struct diff_row *row, unsigned side)
{
	double ratio = diff_ratio(row, side);
	struct diff_weight before = row->weights[0], after = row->weights[side];
	double error = sqrt(relative_variance(before) + relative_variance(after));
	double doubt = exp(NOISE_LIMIT * error);
	return ratio > 1 ? fmax(ratio / doubt, 1) : ratio > 0 ? fmin(ratio * doubt, 1) : 0;
}

// Of a row that noise explains, the change says little: those go last, by their samples.
static void rank_row(const struct diff *diff, struct diff_row *row)
{
	unsigned side = diff->query.ordered_by;
	enum diff_measure measure = diff->query.measure;
	row->goes_last = side && diff_is_noise(diff, row, side, measure);
	if (!side)
		row->rank = diff_share(diff, row, 0);
	else if (row->goes_last)
		row->rank = (double)(row->weights[0].samples + row->weights[side].samples);
	else if (measure == DIFF_WEIGHTED)
		row->rank = diff_weighted(diff, row, side);
	else if (measure == DIFF_RATIO)
		row->rank = row->weights[0].period ? sure_ratio(row, side) : -1;
	else
		row->rank = measure == DIFF_DELTA ? diff_delta(diff, row, side)
						  : fabs(diff_delta(diff, row, side));
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct diff *diff = context;
	const struct diff_row *left = a, *right = b;
	int order = COMPARE(left->goes_last, right->goes_last) ?: COMPARE(right->rank, left->rank);
	for (unsigned side = 0; !order && side < diff->side_count; side++)
		order = COMPARE(right->weights[side].period, left->weights[side].period);
	return order ?: compare_values(diff, left->values, right->values);
}

// A key stays if the event has its field on any side.
static void drop_absent_fields(struct diff *diff)
{
	const struct key_list all = diff->query.keys;
	struct key_list present = { 0 };
	for (const struct diff_side *side = diff->sides; side < diff->sides + diff->side_count;
	     side++) {
		const struct key_list fitted = field_keys_fit(&all, side->profile, side->event, 1);
		key_list_add_all(&present, &fitted);
	}
	diff->query.keys.count = 0;
	for (unsigned i = 0; i < all.count; i++)
		if (key_list_has(&present, all.keys[i]))
			key_list_add(&diff->query.keys, all.keys[i]);
}

struct diff *diff_create(const struct run *run, const struct diff_side *sides, unsigned side_count,
			 const struct diff_query *query)
{
	struct diff *diff = g_new(struct diff, 1);
	*diff = (struct diff){ .query = *query, .side_count = side_count };
	diff->sides = arena_copy(&diff->arena, sides, side_count * sizeof(*sides));
	drop_absent_fields(diff);
	g_autoptr(GArray) cells = gather_cells(run, diff);
	join_cells(diff, (const struct cell *)cells->data, cells->len);
	for (size_t i = 0; i < diff->count; i++)
		rank_row(diff, &diff->rows[i]);
	parallel_sort(run->pool, diff->rows, diff->count, sizeof(*diff->rows), compare_rows, diff);
	return diff;
}

void diff_destroy(struct diff *diff)
{
	arena_deinit(&diff->arena);
	g_free(diff);
}

void diff_append_key(struct buffer *out, const struct diff *diff, const struct diff_row *row,
		     unsigned key)
{
	sort_key_format(diff->query.keys.keys[key], out, &row->values[key],
			&(struct key_settings){ 0 });
}
