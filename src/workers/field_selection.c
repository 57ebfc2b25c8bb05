#include "workers/field_selection.h"

#include <stdatomic.h>

#include "base/advice.h"
#include "dimension/field_catalog.h"
#include "dimension/sample_fields.h"

// Workers add their weights up in these units, to see a sum come near the end of 64 bits.
#define WEIGHT_UNIT_BITS 48

// Where the value of a name in the condition comes from. If from neither, it is missing.
struct source {
	const struct trace_field *field;
	enum where_stand_in stand_in;
};

struct event_plan {
	const struct trace_fields *fields; // NULL if no sample of it can pass.
	struct source *sources;		   // For each name.
	const struct trace_field *weight;
};

struct field_selection {
	const struct recording *recording;
	const struct where *where; // May be NULL.
	struct event_plan *events;
	atomic_uint_fast64_t weight_units; // Any worker adds to it, seldom.
	struct arena arena;
};

static struct error *plan_sources(struct field_selection *selection, const struct event *event,
				  struct event_plan *plan)
{
	const struct where *where = selection->where;
	plan->sources = ARENA_NEW(&selection->arena, struct source, where->name_count);
	for (unsigned i = 0; i < where->name_count; i++) {
		const struct where_name *name = &where->names[i];
		struct source source = { .field = trace_field_named(plan->fields, name->text) };
		source.stand_in = source.field ? WHERE_NO_STAND_IN : where_stand_in_for(name);
		if (source.stand_in == WHERE_CPU && !event_has(event, PERF_SAMPLE_CPU))
			return error_format("%s was recorded without CPU numbers; add --sample-cpu "
					    "to `perf record`",
					    selection->recording->name);
		plan->sources[i] = source;
	}
	return NULL;
}

static struct error *plan_where(struct field_selection *selection,
				const struct field_catalog *catalog)
{
	struct error *err = field_catalog_check(catalog, selection->where);
	for (size_t i = 0; !err && i < catalog->count; i++)
		if (selection->events[i].fields)
			err = plan_sources(selection, &selection->recording->events.all.items[i],
					   &selection->events[i]);
	return error_wrap(err, "%s", setting_name(SETTING_WHERE));
}

static struct error *plan_weight(struct field_selection *selection,
				 const struct field_catalog *catalog, const char *weight)
{
	const struct recording *recording = selection->recording;
	struct field_spec spec;
	field_spec_parse(weight, &selection->arena, &spec);
	bool *has_it = ARENA_NEW(&selection->arena, bool, catalog->count);
	struct error *err = field_catalog_find_number(catalog, &spec, has_it);
	for (size_t i = 0; !err && i < catalog->count; i++) {
		const struct event *event = &recording->events.all.items[i];
		struct event_plan *plan = &selection->events[i];
		plan->fields = has_it[i] ? plan->fields : NULL;
		plan->weight = has_it[i] ? trace_field_named(plan->fields, spec.name) : NULL;
		if (has_it[i] && (event->attr.freq || event->attr.sample_period > 1))
			warnings_add(recording->run->warnings, WARNING_NOTICE,
				     "%s: not every %s was recorded, so the sums of '%s' are short",
				     recording->name, event->name, spec.name);
	}
	return error_wrap(err, "%s", setting_name(SETTING_WEIGHT));
}

struct error *field_selection_create(const struct recording *recording, const struct filter *filter,
				     const char *weight, const struct event *only,
				     struct field_selection **ret)
{
	*ret = NULL;
	if (!filter_where(filter) && !weight)
		return NULL;
	SCOPED(field_selection_destroy)
	struct field_selection *selection = g_new0(struct field_selection, 1);
	selection->recording = recording;
	selection->where = filter_where(filter);
	const struct field_catalog catalog = field_catalog_of(recording, &selection->arena);
	for (size_t i = 0; only && i < catalog.count; i++)
		if (i != only->index)
			catalog.events[i].fields.count = 0;
	selection->events = ARENA_NEW(&selection->arena, struct event_plan, catalog.count);
	for (size_t i = 0; i < catalog.count; i++)
		selection->events[i] = (struct event_plan){
			.fields = event_trace_fields(&recording->events.all.items[i])
		};
	struct error *err = weight ? plan_weight(selection, &catalog, weight) : NULL;
	if (!err && selection->where)
		err = plan_where(selection, &catalog);
	if (!err)
		*ret = TAKE(selection);
	return err;
}

void field_selection_destroy(struct field_selection *selection)
{
	arena_deinit(&selection->arena);
	g_free(selection);
}

const char *field_selection_weight(const struct field_selection *selection,
				   const struct event *event)
{
	const struct trace_field *weight = selection->events[event->index].weight;
	return weight ? weight->name : NULL;
}

static bool passes(const struct where *where, const struct source *sources,
		   const struct chunk_item *item, const struct sample *sample, struct bytes data)
{
	struct field_value values[WHERE_MOST_NAMES];
	for (unsigned i = 0; i < where->name_count; i++) {
		const char *comm = item->task->name->text;
		if (sources[i].field)
			values[i] = field_value_of(sources[i].field, data);
		else if (sources[i].stand_in == WHERE_COMM)
			values[i] = field_string(comm, strlen(comm));
		else if (sources[i].stand_in == WHERE_CPU)
			values[i] = field_number(sample->origin.cpu, false);
		else
			values[i].type = FIELD_IS_MISSING;
	}
	return where_holds(where, values);
}

static uint64_t weigh(struct field_selection *selection, struct weighed *weighed,
		      struct field_value value)
{
	const struct recording *recording = selection->recording;
	if (G_UNLIKELY(!field_can_weigh(value))) {
		if (!weighed->has_warned)
			warnings_add(recording->run->warnings, WARNING_NOTICE, WEIGHTLESS_WARNING,
				     recording->name);
		weighed->has_warned = true;
		return 0;
	}
	weighed->unreported += value.number;
	uint64_t units = weighed->unreported >> WEIGHT_UNIT_BITS;
	weighed->unreported -= units << WEIGHT_UNIT_BITS;
	if (units &&
	    (atomic_fetch_add(&selection->weight_units, units) + units) >> (63 - WEIGHT_UNIT_BITS))
		warnings_add(recording->run->warnings, WARNING_DAMAGE, OVERWEIGHT_WARNING,
			     recording->name);
	return value.number;
}

bool field_selection_accept(struct field_selection *selection, struct weighed *weighed,
			    const struct chunk_item *item, struct sample *sample)
{
	const struct event_plan *plan = &selection->events[item->event->index];
	if (!plan->fields)
		return false;
	struct bytes data = trace_data(plan->fields, sample->raw);
	if (selection->where && !passes(selection->where, plan->sources, item, sample, data))
		return false;
	if (!plan->weight)
		return true;
	struct field_value value = field_value_of(plan->weight, data);
	sample->period = weigh(selection, weighed, value);
	return value.type != FIELD_IS_MISSING;
}
