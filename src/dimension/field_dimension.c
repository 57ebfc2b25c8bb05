#include "dimension/field_dimension.h"

#include "dimension/sample_fields.h"

struct field_layout {
	bool is_raw;
	const struct trace_field **of_event; // NULL for one that lacks it.
};

struct error *field_dimension_find(const struct field_dimension *dimension,
				   const struct field_catalog *catalog, bool *ret)
{
	SCOPED(error_destroy)
	struct error *err = field_catalog_find(catalog, &dimension->spec, ret);
	if (!err || !dimension->if_unknown)
		return TAKE(err);
	g_autofree char *fields = field_catalog_describe(catalog);
	return fields ? error_usage("'%s' is neither a sort key nor a field in %s: %s",
				    dimension->spec.name, catalog->input, fields)
		      : error_usage("%s", dimension->if_unknown);
}

static struct error *bind_field(const struct dimension *row, const struct recording *recording,
				struct arena *arena, const void **ret)
{
	const struct field_dimension *dimension = field_dimension_of(row);
	const struct field_catalog catalog = field_catalog_of(recording, arena);
	bool *has_it = ARENA_NEW(arena, bool, catalog.count);
	struct error *err = field_dimension_find(dimension, &catalog, has_it);
	const struct field_layout layout = {
		dimension->spec.is_raw, ARENA_NEW(arena, const struct trace_field *, catalog.count)
	};
	for (size_t i = 0; i < catalog.count; i++) {
		const struct trace_fields *fields =
			event_trace_fields(&recording->events.all.items[i]);
		layout.of_event[i] =
			has_it[i] ? trace_field_named(fields, dimension->spec.name) : NULL;
	}
	*ret = arena_copy(arena, &layout, sizeof(layout));
	return err;
}

static bool is_in_event(const void *bound, const struct event *event)
{
	const struct field_layout *layout = bound;
	return layout->of_event[event->index] != NULL;
}

static struct raw_value take_field(const struct observation *seen, const void *bound)
{
	const struct field_layout *layout = bound;
	return sample_field_take(seen, layout->of_event[seen->item->event->index]);
}

static struct label_value resolve_field(const struct observation *seen, const void *bound,
					G_GNUC_UNUSED struct raw_value raw)
{
	const struct field_layout *layout = bound;
	return sample_field_resolve(seen, layout->of_event[seen->item->event->index],
				    layout->is_raw);
}

const struct field_dimension *field_dimension_create(struct field_spec spec, const char *if_unknown,
						     struct arena *arena)
{
	// The dot keeps it apart from the table's rows.
	g_autofree char *name =
		g_strconcat(spec.event ?: "", ".", spec.name, spec.is_raw ? "/raw" : "", NULL);
	const struct field_dimension dimension = {
		.row = { .name = arena_strdup(arena, name),
			 .what = DIMENSION(FIELDS)->what,
			 .type = LABEL_IS_TEXT,
			 .sample_type = PERF_SAMPLE_RAW,
			 .bind = bind_field,
			 .is_in_event = is_in_event,
			 .take = take_field,
			 .resolve = resolve_field,
			 .missing = "N/A",
			 .saving = SAVED_IF_KEPT,
			 .group = DIMENSION(FIELDS)->name,
			 .may_hold_kernel_pointers = true },
		.spec = spec,
		.if_unknown = if_unknown,
	};
	return arena_copy(arena, &dimension, sizeof(dimension));
}

const struct field_dimension *field_dimension_of(const struct dimension *row)
{
	return row && row->bind == bind_field ? CONTAINER_OF(row, struct field_dimension, row)
					      : NULL;
}
