#include "profile/rows/field_keys.h"

#include <pthread.h>

#include "base/text.h"
#include "dimension/field_dimension.h"
#include "profile/saved_fields.h"

// The name under which a table lists all the raw fields of a sample as one.
#define JOINED ""
// Leaves room in a list for the keys that can come after those of all fields.
#define MOST_FITTED_KEYS (MOST_SORT_KEYS / 2)

// The key of one field has a dimension of its own. The others read the label `fields`.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // Guards these two.
static GHashTable *made_keys;
static struct arena made;

static void format_field(struct buffer *out, const struct key_value *value,
			 G_GNUC_UNUSED const struct key_settings *settings)
{
	text_append_printable(out, value->text);
}

static const struct sort_key *make_key(const char *word, bool is_raw, bool is_listed,
				       const char *if_unknown)
{
	struct field_spec *spec = ARENA_NEW(&made, struct field_spec, 1);
	if (!field_spec_parse(word, &made, spec))
		return NULL;
	spec->is_raw |= is_raw;
	const struct dimension *row = DIMENSION(FIELDS);
	if (!is_listed && strcmp(spec->name, ALL_FIELDS) != 0) {
		const char *message = if_unknown ? arena_strdup(&made, if_unknown) : NULL;
		row = &field_dimension_create(*spec, message, &made)->row;
	}
	const struct sort_key key = {
		arena_strdup(&made, word), spec->name,	  KEY_OF_ENTRY,
		.dimension = row,	   .field = spec, .format = format_field
	};
	return arena_copy(&made, &key, sizeof(key));
}

static const struct sort_key *key_for(const char *word, bool is_raw, bool is_listed,
				      const char *if_unknown)
{
	g_autofree char *id = g_strdup_printf("%d%d%s", is_raw, is_listed, word);
	pthread_mutex_lock(&lock);
	made_keys = made_keys ?: g_hash_table_new(g_str_hash, g_str_equal);
	const struct sort_key *key = g_hash_table_lookup(made_keys, id);
	if (!key && (key = make_key(word, is_raw, is_listed, if_unknown)))
		g_hash_table_insert(made_keys, TAKE(id), (void *)key);
	pthread_mutex_unlock(&lock);
	return key;
}

const struct sort_key *field_key_named(const char *word, bool is_raw, const char *if_unknown)
{
	return key_for(word, is_raw, false, if_unknown);
}

static const struct field_spec joined_fields = { .name = JOINED, .is_raw = true };

const struct sort_key *raw_trace_key(void)
{
	static const struct sort_key key = { "trace",
					     "Trace output",
					     KEY_OF_ENTRY,
					     .dimension = DIMENSION(FIELDS),
					     .field = &joined_fields,
					     .format = format_field };
	return &key;
}

bool field_key_is_one(const struct sort_key *key)
{
	return key->field && key->field != &joined_fields && !field_key_is_all(key);
}

bool field_key_is_all(const struct sort_key *key)
{
	return key->field && strcmp(key->field->name, ALL_FIELDS) == 0;
}

struct error *field_keys_check(const struct key_list *keys, const struct profile *profile)
{
	struct arena arena = { 0 };
	struct error *err = NULL;
	for (unsigned i = 0; !err && i < keys->count; i++) {
		// A recording may have a field only in an event that the profile leaves out.
		const struct sort_key *key = keys->keys[i];
		bool is_listed =
			field_key_is_one(key) && !g_str_has_prefix(key->field->name, "common_");
		if (!field_key_is_all(key) && !is_listed)
			continue;
		const struct field_catalog catalog =
			profile_field_catalog(profile, "the input", &arena);
		err = field_catalog_find(&catalog, keys->keys[i]->field,
					 ARENA_NEW(&arena, bool, catalog.count));
	}
	arena_deinit(&arena);
	return err;
}

static void add_fields_of(struct key_list *list, const struct catalog_event *event, bool is_raw)
{
	for (size_t i = 0; i < event->fields.count && list->count < MOST_FITTED_KEYS; i++)
		key_list_add(list, key_for(event->fields.items[i].name, is_raw, true, NULL));
}

static bool has_field(const struct catalog_event *event, const char *name)
{
	// A profile does not list those that every tracepoint has.
	return g_str_has_prefix(name, "common_") ? event->fields.count > 0
						 : field_list_find(event->fields, name) != NULL;
}

// Only the table's events get their fields: there may be a table for each of a thousand.
static void fit_key(struct key_list *fitted, const struct sort_key *key,
		    const struct profile *profile, uint32_t first, uint32_t end)
{
	struct arena arena = { 0 };
	struct field_catalog catalog = {
		"", ARENA_NEW(&arena, struct catalog_event, profile->event_count),
		profile->event_count
	};
	for (uint32_t i = 0; i < profile->event_count; i++)
		catalog.events[i] =
			i >= first && i < end
				? profile_catalog_event(&profile->events[i], &arena)
				: (struct catalog_event){ .name = profile->events[i].name };
	const struct field_spec *spec = key->field;
	bool *is_named = ARENA_NEW(&arena, bool, catalog.count);
	// What was clear for each input need not be in their sum. Then the labels decide.
	SCOPED(error_destroy)
	struct error *unclear =
		spec->event ? field_catalog_find_events(&catalog, spec->event, is_named) : NULL;
	for (uint32_t i = first; i < end; i++) {
		if (spec->event && !unclear && !is_named[i])
			continue;
		if (field_key_is_all(key))
			add_fields_of(fitted, &catalog.events[i], spec->is_raw);
		else if (has_field(&catalog.events[i], spec->name))
			key_list_add(fitted, key);
	}
	arena_deinit(&arena);
}

struct key_list field_keys_fit(const struct key_list *keys, const struct profile *profile,
			       uint32_t first, uint32_t count)
{
	struct key_list fitted = { 0 };
	for (unsigned i = 0; i < keys->count; i++) {
		if (keys->keys[i]->field && keys->keys[i] != raw_trace_key())
			fit_key(&fitted, keys->keys[i], profile, first, first + MAX(count, 1));
		else
			key_list_add(&fitted, keys->keys[i]);
	}
	return fitted;
}

static struct field_list with_joined(struct field_list fields, struct arena *arena)
{
	struct listed_field *items = ARENA_NEW(arena, struct listed_field, fields.count + 1);
	g_autoptr(GString) text = g_string_new(NULL);
	for (size_t i = 0; i < fields.count; i++) {
		items[i] = fields.items[i];
		g_string_append_printf(text, " %s=%s", items[i].name, items[i].raw);
	}
	items[fields.count] =
		(struct listed_field){ JOINED, .raw = arena_strdup(arena, text->str) };
	return (struct field_list){ items, fields.count ? fields.count + 1 : 0 };
}

static bool reads_list(const struct sort_key *key)
{
	return key->field && key->dimension == DIMENSION(FIELDS);
}

const struct field_list *field_keys_prepare(const struct key_list *keys,
					    const struct profile *profile, uint32_t first,
					    uint32_t count, struct arena *arena)
{
	bool is_needed = false, joins = key_list_has(keys, raw_trace_key());
	for (unsigned i = 0; i < keys->count; i++)
		is_needed |= reads_list(keys->keys[i]);
	if (!is_needed)
		return NULL;
	struct field_list *lists = ARENA_NEW(arena, struct field_list, profile->label_set_count);
	memset(lists, 0, profile->label_set_count * sizeof(*lists));
	for (size_t i = 0; i < profile->entry_count; i++) {
		const struct profile_labels *labels = &profile->entries[i]->labels;
		struct field_list *list = &lists[labels->set];
		if (labels->event - first >= count || list->items)
			continue;
		*list = field_list_parse(profile_label(profile, labels, DIMENSION(FIELDS)).text,
					 arena);
		*list = joins ? with_joined(*list, arena) : *list;
	}
	return lists;
}

struct key_value field_key_value(const struct sort_key *key, const struct key_source *source)
{
	const struct profile_labels *labels = &source->entry->labels;
	struct label_value label =
		reads_list(key)
			? listed_field_label(
				  field_list_find(source->settings->field_lists[labels->set],
						  key->field->name),
				  key->field->is_raw)
			: profile_label(source->profile, labels, key->dimension);
	return (struct key_value){ label.number, .text = label.text ?: key->dimension->missing };
}
