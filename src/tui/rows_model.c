#include "tui/rows_model.h"

#include "profile/narrow.h"
#include "profile/rows/field_keys.h"

// The number of events in the table that starts with `event`; 0 if none starts there.
static uint32_t events_in_table(const struct rows_model *model, uint32_t event)
{
	const struct profile *profile = model->input->profile;
	if (model->options.all_events_together) {
		uint32_t count = profile->event_count;
		while (count > 1 && profile->events[count - 1].is_dummy)
			count--;
		return event ? 0 : count;
	}
	if (!model->options.groups)
		return 1;
	uint32_t end = event;
	while (end < profile->event_count && profile->events[end].leader == event)
		end++;
	return end - event;
}

static bool table_has_samples(const struct rows_model *model, uint32_t event)
{
	for (uint32_t i = 0; i < events_in_table(model, event); i++)
		if (model->input->profile->events[event + i].samples)
			return true;
	return false;
}

uint32_t rows_model_next_event(const struct rows_model *model, int step)
{
	uint32_t count = model->input->profile->event_count, event = model->options.query.event;
	do
		event = (event + count + step) % count;
	while (event != model->options.query.event && !table_has_samples(model, event));
	return event;
}

bool rows_model_has_stacks(const struct rows_model *model)
{
	const struct profile *profile = model->input->profile;
	return (profile->needs & NEEDS_STACKS) && !(profile->needs & NEEDS_BRANCHES) &&
	       profile->events[model->options.query.event].has_stacks;
}

static const struct profile *runtime_profile(struct rows_model *model)
{
	const struct profile *whole = model->input->profile;
	const bool *is_parent = model->options.query.settings.is_parent;
	if (model->runtime_profile)
		return model->runtime_profile;
	model->runtime_profile = profile_of_runtime_frames(whole);
	model->runtime_parents = g_new0(bool, model->runtime_profile->function_count);
	if (is_parent)
		memcpy(model->runtime_parents, is_parent, whole->function_count * sizeof(bool));
	return model->runtime_profile;
}

static struct row_table *table_for_options(struct rows_model *model)
{
	struct row_query query = model->options.query;
	query.event_count = events_in_table(model, query.event);
	query.keys =
		field_keys_fit(&query.keys, model->input->profile, query.event, query.event_count);
	query.children &= rows_model_has_stacks(model);
	const struct profile *profile = model->input->profile;
	if (zooms_find(&model->zooms, ZOOM_RUNTIME)) {
		profile = runtime_profile(model);
		query.settings.is_parent = model->runtime_parents;
	}
	if (zooms_find(&model->zooms, ZOOM_THREAD) || zooms_find(&model->zooms, ZOOM_COMMAND)) {
		query.admits = zooms_admit_entry;
		query.context = &model->zooms;
		return row_table_create(model->input->pool, profile, &query);
	}
	struct row_table **whole = &model->whole_tables[query.children];
	if (!*whole || (*whole)->query.event != query.event || (*whole)->profile != profile)
		*whole = row_table_create(model->input->pool, profile, &query);
	return *whole;
}

static void add_up_rows(struct rows_model *model)
{
	model->table = table_for_options(model);
	bool has_trees = rows_model_has_stacks(model) && !model->options.no_trees;
	model->foldout = foldout_create(model->input->pool, model->table, model->options.is_nested,
					has_trees ? &model->options.trees : NULL);
	if (model->all_unfolded)
		foldout_set_unfolding_below(model->foldout, NULL, UNFOLDED_FULLY);
}

// Events can differ in their fields.
static bool has_same_keys(const struct row_table *a, const struct row_table *b)
{
	const struct key_list *ours = &a->query.keys, *theirs = &b->query.keys;
	return ours->count == theirs->count &&
	       memcmp(ours->keys, theirs->keys, ours->count * sizeof(const struct sort_key *)) == 0;
}

static const struct row *find_same_row(const struct foldout *foldout, const struct foldout *old,
				       const struct row *row)
{
	if (!row || !has_same_keys(old->table, foldout->table))
		return NULL;
	const struct row_table *table = foldout->outline->tables[foldout_level(old, row)];
	for (size_t i = 0; i < table->count; i++)
		if (!row_compare_keys(row, &table->rows[i], table->query.keys.count))
			return &table->rows[i];
	return NULL;
}

// Returns the new table's row with the keys of `selected`, unfolded alike; or NULL.
static const struct row *replace_table(struct rows_model *model, const struct row *selected)
{
	struct row_table *old_tables[] = { model->table->query.admits ? model->table : NULL,
					   model->whole_tables[0], model->whole_tables[1] };
	struct foldout *old_foldout = model->foldout;
	add_up_rows(model);
	foldout_copy_upper_folds(model->foldout, old_foldout);
	const struct row *same = find_same_row(model->foldout, old_foldout, selected);
	if (same)
		foldout_set_unfolding(model->foldout, same,
				      foldout_unfolding(old_foldout, selected));
	foldout_destroy(old_foldout);
	for (size_t i = 0; i < G_N_ELEMENTS(old_tables); i++)
		if (old_tables[i] &&
		    old_tables[i] != model->whole_tables[old_tables[i]->query.children])
			row_table_destroy(old_tables[i]);
	return same;
}

static bool row_is_admitted(const void *context, const struct row *row)
{
	const struct rows_model *model = context;
	return zooms_admit_row(&model->zooms, model->table, row);
}

size_t rows_model_update(struct rows_model *model, enum rows_change change,
			 const struct row *selected)
{
	if (change == CHANGE_OF_WEIGHTS)
		selected = replace_table(model, selected);
	foldout_choose_rows(model->foldout, model->options.least_percent, row_is_admitted, model);
	columns_deinit(&model->columns);
	const struct row_query *query = &model->table->query;
	const struct key_list columns = field_keys_fit(
		&model->options.columns, model->input->profile, query->event, query->event_count);
	columns_init(&model->columns, model->foldout, &columns, model->shares_are_relative);
	for (size_t i = 0; selected && i < model->foldout->lines->len; i++)
		if (foldout_line(model->foldout, i)->row == selected)
			return i;
	return 0;
}

void rows_model_init(struct rows_model *model, const struct browser_input *input,
		     const struct browser_options *options)
{
	*model = (struct rows_model){ input, *options, .zooms.profile = input->profile,
				      .absent_folds = fold_memory_create() };
	if (!options->columns.count) {
		model->options.columns = key_list_of("overhead");
		for (unsigned i = 0; i < options->query.keys.count; i++)
			key_list_add(&model->options.columns, options->query.keys.keys[i]);
	}
	if (!table_has_samples(model, options->query.event))
		model->options.query.event = rows_model_next_event(model, 1);
	if (options->search)
		zooms_add(&model->zooms, &(struct zoom){ ZOOM_SEARCH, .text = options->search });
	add_up_rows(model);
	rows_model_update(model, CHANGE_OF_LINES, NULL);
}

static void drop_tables(struct rows_model *model)
{
	columns_deinit(&model->columns);
	foldout_destroy(model->foldout);
	if (model->table->query.admits)
		row_table_destroy(model->table);
	for (size_t i = 0; i < G_N_ELEMENTS(model->whole_tables); i++)
		g_clear_pointer(&model->whole_tables[i], row_table_destroy);
	g_clear_pointer(&model->runtime_profile, profile_destroy);
	g_clear_pointer(&model->runtime_parents, g_free);
}

void rows_model_deinit(struct rows_model *model)
{
	drop_tables(model);
	zooms_deinit(&model->zooms);
	fold_memory_destroy(model->absent_folds);
}

void rows_model_renew(struct rows_model *model, const bool *is_parent, bool seeks_event)
{
	foldout_remember(model->foldout, model->all_unfolded ? UNFOLDED_FULLY : FOLDED,
			 model->absent_folds);
	drop_tables(model);
	model->columns = (struct columns){ 0 };
	model->zooms.profile = model->input->profile;
	model->options.query.settings.is_parent = is_parent;
	if (seeks_event && !table_has_samples(model, model->options.query.event))
		model->options.query.event = rows_model_next_event(model, 1);
	add_up_rows(model);
	foldout_recall(model->foldout, model->absent_folds);
	rows_model_update(model, CHANGE_OF_LINES, NULL);
}

struct hits *rows_model_hits(const struct rows_model *model)
{
	const struct profile *profile = model->table->profile;
	g_autofree struct profile_entry **entries =
		g_new(struct profile_entry *, profile->entry_count);
	size_t count = 0;
	for (size_t i = 0; i < profile->entry_count; i++)
		if (zooms_admit_entry(&model->zooms, profile->entries[i]))
			entries[count++] = profile->entries[i];
	return hits_create(profile, model->options.query.event, entries, count);
}
