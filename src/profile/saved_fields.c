#include "profile/saved_fields.h"

#include "base/advice.h"
#include "base/vector.h"
#include "dimension/field_dimension.h"
#include "profile/narrow.h"

const char *weighed_event_name(const char *event, const char *field, struct arena *arena)
{
	g_autofree char *name = g_strconcat(event, ".", field, NULL);
	return arena_strdup(arena, name);
}

struct catalog_event profile_catalog_event(const struct profile_event *event, struct arena *arena)
{
	struct field_list fields = field_list_parse(event->fields, arena);
	char *plain = arena_copy(arena, event->name, strlen(event->name) + 1);
	char *dot = strrchr(plain, '.');
	if (dot && field_list_find(fields, dot + 1))
		*dot = '\0';
	return (struct catalog_event){ plain, fields };
}

struct field_catalog profile_field_catalog(const struct profile *profile, const char *name,
					   struct arena *arena)
{
	struct catalog_event *events = ARENA_NEW(arena, struct catalog_event, profile->event_count);
	for (uint32_t i = 0; i < profile->event_count; i++)
		events[i] = profile_catalog_event(&profile->events[i], arena);
	return (struct field_catalog){ name, events, profile->event_count };
}

struct field_column {
	unsigned index;
	const struct field_spec *spec;
	bool *is_in_event;
};

struct use {
	struct profile *profile;
	const struct field_wishes *wishes;
	struct field_catalog catalog;
	VECTOR(struct field_column) columns;
	struct field_column weight; // Without a spec if there is none.
	uint64_t total_weight;
	struct arena arena;
};

static struct error *find_columns(struct use *use)
{
	const struct dimension_list *columns = &use->profile->columns;
	struct error *err = NULL;
	for (unsigned i = 0; !err && i < columns->count; i++) {
		const struct field_dimension *dimension = field_dimension_of(columns->rows[i]);
		if (!dimension)
			continue;
		struct field_column column = { i, &dimension->spec,
					       ARENA_NEW(&use->arena, bool, use->catalog.count) };
		err = field_dimension_find(dimension, &use->catalog, column.is_in_event);
		*VECTOR_PUSH(&use->columns) = column;
	}
	return err;
}

// If it was saved with that weight, there is nothing to do.
static struct error *find_weight(struct use *use)
{
	struct field_spec *spec = ARENA_NEW(&use->arena, struct field_spec, 1);
	field_spec_parse(use->wishes->weight, &use->arena, spec);
	bool *is_in_event = ARENA_NEW(&use->arena, bool, use->catalog.count);
	struct error *err = field_catalog_find_number(&use->catalog, spec, is_in_event);
	for (size_t i = 0; i < use->catalog.count; i++) {
		const struct profile_event *event = &use->profile->events[i];
		const char *name =
			weighed_event_name(use->catalog.events[i].name, spec->name, &use->arena);
		if (is_in_event[i] ? strcmp(event->name, name) != 0 : event->samples > 0)
			use->weight = (struct field_column){ 0, spec, is_in_event };
	}
	return error_wrap(err, "%s", setting_name(SETTING_WEIGHT));
}

static struct error *value_for(const struct use *use, const struct profile_labels *labels,
			       struct field_list fields, const struct where_name *name,
			       struct field_value *ret)
{
	const struct listed_field *field = field_list_find(fields, name->text);
	struct field_list declared = use->catalog.events[labels->event].fields;
	enum where_stand_in stand_in = declared.count && !field_list_find(declared, name->text)
					       ? where_stand_in_for(name)
					       : WHERE_NO_STAND_IN;
	const char *comm = use->profile->texts[labels->comm];
	*ret = field			? field->value
	       : stand_in == WHERE_COMM ? field_string(comm, strlen(comm))
	       : stand_in == WHERE_CPU	? field_number(labels->cpu, false)
					: (struct field_value){ 0 };
	if (field && field->is_blanked)
		return error_format("the profile lacks the kernel pointers in '%s'", name->text);
	if (stand_in == WHERE_CPU && !profile_has(use->profile, DIMENSION(CPU)))
		return error_format("the profile lacks %s", DIMENSION(CPU)->what);
	return NULL;
}

static struct error *test_entry(const struct use *use, const struct profile_entry *entry,
				struct field_list fields, bool *ret)
{
	const struct where *where = use->wishes->where;
	struct field_value values[WHERE_MOST_NAMES];
	for (unsigned i = 0; where && i < where->name_count; i++) {
		SCOPED(error_destroy)
		struct error *err =
			value_for(use, &entry->labels, fields, &where->names[i], &values[i]);
		if (err)
			return error_format("%s: %s; use the recording",
					    setting_name(SETTING_WHERE), err->message);
	}
	*ret = !where || where_holds(where, values);
	return NULL;
}

// False if it lacks the field.
static bool weigh_entry(struct use *use, struct profile_entry *entry, struct field_list fields)
{
	const struct field_wishes *wishes = use->wishes;
	const struct listed_field *field = field_list_find(fields, use->weight.spec->name);
	if (!field || !use->weight.is_in_event[entry->labels.event])
		return false;
	bool can_weigh = !field->is_blanked && field_can_weigh(field->value);
	if (!can_weigh)
		warnings_add(wishes->warnings, WARNING_NOTICE, WEIGHTLESS_WARNING, wishes->input);
	entry->largest = can_weigh ? field->value.number : 0;
	if (__builtin_mul_overflow(entry->samples, can_weigh ? field->value.number : 0,
				   &entry->period) ||
	    __builtin_add_overflow(use->total_weight, entry->period, &use->total_weight))
		warnings_add(wishes->warnings, WARNING_DAMAGE, OVERWEIGHT_WARNING, wishes->input);
	return true;
}

// Events can share a set, but differ in which fields are asked of them. So each entry gets its own.
static void label_entry(const struct use *use, struct profile_entry *entry,
			struct field_list fields)
{
	struct profile *profile = use->profile;
	struct label_value *set = profile_label_set(profile, profile->label_set_count);
	memcpy(set, profile_label_set(profile, entry->labels.set),
	       profile->columns.count * sizeof(*set));
	entry->labels.set = profile->label_set_count++;
	for (size_t i = 0; i < use->columns.count; i++) {
		const struct field_column *column = &use->columns.items[i];
		struct label_value label =
			listed_field_label(column->is_in_event[entry->labels.event]
						   ? field_list_find(fields, column->spec->name)
						   : NULL,
					   column->spec->is_raw);
		label.text = label.text ? arena_strdup(&profile->arena, label.text) : NULL;
		set[column->index] = label;
	}
}

static void make_room_for_sets(struct profile *profile)
{
	size_t width = profile->columns.count, count = profile->label_set_count;
	struct label_value *sets = ARENA_NEW(&profile->arena, struct label_value,
					     (count + profile->entry_count) * width);
	profile->label_sets = memcpy(sets, profile->label_sets, count * width * sizeof(*sets));
}

static struct error *use_entries(struct use *use)
{
	struct profile *profile = use->profile;
	struct error *err = NULL;
	size_t kept = 0;
	for (size_t i = 0; !err && i < profile->entry_count; i++) {
		struct profile_entry *entry = profile->entries[i];
		struct arena scratch = { 0 };
		struct field_list fields = field_list_parse(
			profile_label(profile, &entry->labels, DIMENSION(FIELDS)).text, &scratch);
		bool stays = false;
		err = test_entry(use, entry, fields, &stays);
		if (stays && (!use->weight.spec || weigh_entry(use, entry, fields))) {
			profile->entries[kept++] = entry;
			if (use->columns.count)
				label_entry(use, entry, fields);
		}
		arena_deinit(&scratch);
	}
	profile->entry_count = kept;
	return err;
}

static struct error *use_fields(struct use *use)
{
	struct profile *profile = use->profile;
	const struct field_wishes *wishes = use->wishes;
	struct error *err = find_columns(use);
	if (!err && wishes->where)
		err = error_wrap(field_catalog_check(&use->catalog, wishes->where), "%s",
				 setting_name(SETTING_WHERE));
	if (!err && wishes->weight)
		err = find_weight(use);
	bool changes_totals = wishes->where || use->weight.spec;
	if (!err && changes_totals && !profile_has(profile, DIMENSION(FIELDS)))
		return error_format("%s needs %s, which the profile lacks; use the recording",
				    setting_name(wishes->where ? SETTING_WHERE : SETTING_WEIGHT),
				    DIMENSION(FIELDS)->what);
	if (err || !profile_has(profile, DIMENSION(FIELDS)) ||
	    !(changes_totals || use->columns.count))
		return err;

	if (use->columns.count)
		make_room_for_sets(profile);
	err = use_entries(use);
	for (size_t i = 0; i < use->columns.count; i++)
		dimension_list_add(&profile->dimensions,
				   profile->columns.rows[use->columns.items[i].index]);
	for (uint32_t i = 0; use->weight.spec && i < profile->event_count; i++) {
		struct profile_event *event = &profile->events[i];
		if (!use->weight.is_in_event[i])
			continue;
		event->name = weighed_event_name(use->catalog.events[i].name,
						 use->weight.spec->name, &profile->arena);
		event->counts_time = event->has_durations = false;
	}
	// Of the samples that a filter took away before it was saved, the fields are not known.
	if (changes_totals)
		profile_retotal(profile);
	return err;
}

struct error *profile_use_fields(struct profile *profile, const struct field_wishes *wishes)
{
	struct use use = { profile, .wishes = wishes };
	use.catalog = profile_field_catalog(profile, wishes->input, &use.arena);
	struct error *err = use_fields(&use);
	g_free(use.columns.items);
	arena_deinit(&use.arena);
	return err;
}
