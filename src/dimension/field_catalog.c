#include "dimension/field_catalog.h"

#include "dimension/sample_fields.h"
#include "ingest/header/recording.h"

#define MOST_DESCRIBED_EVENTS 12

static struct listed_field blank_field(const struct trace_field *field)
{
	enum field_type type = field_type_of(field);
	const char *text = type == FIELD_IS_NUMBER ? "0" : "";
	return (struct listed_field){ field->name, { .type = type }, text, .shown = text };
}

struct field_catalog field_catalog_of(const struct recording *recording, struct arena *arena)
{
	size_t count = recording->events.all.count;
	struct catalog_event *events = ARENA_NEW(arena, struct catalog_event, count);
	for (size_t i = 0; i < count; i++) {
		const struct event *event = &recording->events.all.items[i];
		const struct trace_fields *fields = event_trace_fields(event);
		size_t field_count = fields ? fields->count : 0;
		struct listed_field *items = ARENA_NEW(arena, struct listed_field, field_count);
		for (size_t at = 0; at < field_count; at++)
			items[at] = blank_field(&fields->items[at]);
		events[i] = (struct catalog_event){ event->name, { items, field_count } };
	}
	return (struct field_catalog){ recording->name, events, count };
}

const char *event_field_list(const struct event *event, struct arena *arena)
{
	const struct trace_fields *fields = event_trace_fields(event);
	if (!fields)
		return NULL;
	struct buffer text = { 0 };
	FOR_EACH_TRACE_FIELD (field, fields) {
		const struct listed_field blank = blank_field(field);
		if (!field->is_common)
			field_list_append(&text, &blank, false);
	}
	const char *list = text.size ? arena_strdup(arena, buffer_as_string(&text)) : NULL;
	buffer_deinit(&text);
	return list;
}

bool field_spec_parse(const char *text, struct arena *arena, struct field_spec *ret)
{
	char *copy = arena_copy(arena, text, strlen(text) + 1);
	bool is_raw = g_str_has_suffix(copy, "/raw");
	if (is_raw)
		*strrchr(copy, '/') = '\0';
	char *dot = strrchr(copy, '.');
	const char *name = dot ? dot + 1 : copy;
	if (dot)
		*dot = '\0';
	if (strcmp(name, "trace_fields") == 0)
		name = ALL_FIELDS;
	*ret = (struct field_spec){ dot && *copy ? copy : NULL, name, is_raw };
	return strcmp(name, ALL_FIELDS) == 0 || (*name && !name[field_name_length(name)]);
}

// `chosen` is NULL for all.
static char *describe(const struct field_catalog *catalog, const bool *chosen)
{
	GString *text = g_string_new(NULL);
	size_t count = 0;
	for (size_t i = 0; i < catalog->count; i++) {
		const struct catalog_event *event = &catalog->events[i];
		if ((chosen && !chosen[i]) || !event->fields.count ||
		    ++count > MOST_DESCRIBED_EVENTS)
			continue;
		g_string_append_printf(text, "%s%s has", text->len ? "; " : "", event->name);
		const char *gap = " ";
		for (size_t at = 0; at < event->fields.count; at++) {
			if (g_str_has_prefix(event->fields.items[at].name, "common_"))
				continue;
			g_string_append_printf(text, "%s%s", gap, event->fields.items[at].name);
			gap = ", ";
		}
	}
	if (count > MOST_DESCRIBED_EVENTS)
		g_string_append_printf(text, "; and there are %zu more events",
				       count - MOST_DESCRIBED_EVENTS);
	return g_string_free(text, !count);
}

char *field_catalog_describe(const struct field_catalog *catalog)
{
	return describe(catalog, NULL);
}

static struct error *no_such_field(const struct field_catalog *catalog, const bool *chosen,
				   const char *name)
{
	g_autofree char *fields = describe(catalog, chosen);
	if (fields)
		return error_usage("%s has no field '%s': %s", catalog->input, name, fields);
	return error_usage("%s has no field '%s', as %s", catalog->input, name,
			   chosen ? "that event has none" : "it holds no tracepoint's fields");
}

enum fit {
	FITS_NOT,
	FITS_IN_PART,
	FITS_WHOLLY,
};

static enum fit fit_of(const char *typed, const char *name, size_t index)
{
	uint64_t number;
	if (*typed == '%' && g_ascii_string_to_unsigned(typed + 1, 10, 1, SIZE_MAX, &number, NULL))
		return number == index + 1 ? FITS_WHOLLY : FITS_NOT;
	const char *colon = strchr(name, ':');
	if (strcmp(typed, name) == 0 || (colon && strcmp(typed, colon + 1) == 0))
		return FITS_WHOLLY;
	return !strchr(typed, ':') && strstr(name, typed) ? FITS_IN_PART : FITS_NOT;
}

struct error *field_catalog_find_events(const struct field_catalog *catalog, const char *typed,
					bool *ret)
{
	enum fit best = FITS_IN_PART;
	for (size_t i = 0; i < catalog->count; i++)
		best = MAX(best, fit_of(typed, catalog->events[i].name, i));
	const char *first = NULL;
	for (size_t i = 0; i < catalog->count; i++) {
		const char *name = catalog->events[i].name;
		ret[i] = fit_of(typed, name, i) == best;
		if (ret[i] && first && strcmp(first, name) != 0)
			return error_usage("'%s' may be %s or %s", typed, first, name);
		first = ret[i] ? name : first;
	}
	g_autofree char *fields = first ? NULL : describe(catalog, NULL);
	return first ? NULL
		     : error_usage("%s has no event '%s'%s%s", catalog->input, typed,
				   fields ? ": " : "", fields ?: "");
}

// FIELD_IS_MISSING if the event lacks it.
static enum field_type type_in(const struct catalog_event *event, const char *name)
{
	const struct listed_field *field = field_list_find(event->fields, name);
	return field ? field->value.type : FIELD_IS_MISSING;
}

struct error *field_catalog_find(const struct field_catalog *catalog, const struct field_spec *spec,
				 bool *ret)
{
	g_autofree bool *chosen = spec->event ? g_new(bool, catalog->count) : NULL;
	struct error *err =
		spec->event ? field_catalog_find_events(catalog, spec->event, chosen) : NULL;
	bool wants_all = strcmp(spec->name, ALL_FIELDS) == 0, has_any = false;
	for (size_t i = 0; i < catalog->count; i++) {
		const struct catalog_event *event = &catalog->events[i];
		ret[i] = !err && (!chosen || chosen[i]) &&
			 (wants_all ? event->fields.count > 0 : type_in(event, spec->name));
		has_any |= ret[i];
	}
	return err || has_any ? err : no_such_field(catalog, chosen, spec->name);
}

struct error *field_catalog_find_number(const struct field_catalog *catalog,
					const struct field_spec *spec, bool *ret)
{
	struct error *err = field_catalog_find(catalog, spec, ret);
	bool has_any = false;
	for (size_t i = 0; i < catalog->count; i++) {
		ret[i] &= type_in(&catalog->events[i], spec->name) == FIELD_IS_NUMBER;
		has_any |= ret[i];
	}
	return err || has_any ? err : error_usage("the field '%s' is no number", spec->name);
}

static struct error *check_name(const struct field_catalog *catalog, const struct where_name *name)
{
	enum field_type other = FIELD_IS_MISSING;
	for (size_t i = 0; i < catalog->count; i++) {
		const struct catalog_event *event = &catalog->events[i];
		enum field_type type = type_in(event, name->text);
		if (type == name->type ||
		    (!type && event->fields.count && where_stand_in_for(name)))
			return NULL;
		other = other ?: type;
	}
	return other ? where_type_error(name, other) : no_such_field(catalog, NULL, name->text);
}

struct error *field_catalog_check(const struct field_catalog *catalog, const struct where *where)
{
	struct error *err = NULL;
	for (unsigned i = 0; !err && i < where->name_count; i++)
		err = check_name(catalog, &where->names[i]);
	return err;
}
