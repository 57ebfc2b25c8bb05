// Our files list their events. In others' they follow from the types of the samples' values.
#include "pprof/reader.h"
#include "pprof/words.h"

// A foreign sample may count for each of them, and its stack is then copied as often.
#define MOST_FOREIGN_COLUMNS 64
#define MOST_OWN_EVENTS 65535

static bool is_sound(const Pprof__Profile *tables, uint32_t index, uint32_t columns_so_far)
{
	const Pprof__Event *event = tables->event[index];
	if (event->column &&
	    (event->column != columns_so_far + 1 || event->column >= tables->n_sample_type))
		return false;
	if (event->leader == index)
		return true;
	return event->leader < index && !event->leads_group &&
	       tables->event[event->leader]->rank < event->rank &&
	       tables->event[event->leader]->leader == event->leader;
}

static struct error *read_own_events(struct reader *reader)
{
	const Pprof__Profile *tables = reader->tables;
	struct profile *profile = reader->part.profile;
	if (tables->n_event > MOST_OWN_EVENTS)
		return error_format("it has more events than the limit of %d", MOST_OWN_EVENTS);
	profile->events = ARENA_NEW(&profile->arena, struct profile_event, tables->n_event);
	reader->part.event_ranks = ARENA_NEW(&profile->arena, uint32_t, tables->n_event);
	for (uint32_t i = 0; i < tables->n_event; i++) {
		const Pprof__Event *event = tables->event[i];
		if (!is_sound(tables, i, 2 * (uint32_t)reader->columns.count))
			return reader_damage("an event's column or group is wrong");
		if (event->column)
			*VECTOR_PUSH(&reader->columns) =
				(struct event_columns){ i, (int32_t)event->column - 1,
							(int32_t)event->column, 1 };
		reader->part.event_ranks[i] = event->rank;
		profile->events[profile->event_count++] = (struct profile_event){
			.name = reader_string(reader, event->name),
			.samples = event->samples,
			.period = event->period,
			.lost_samples = event->lost_samples,
			.has_stacks = event->has_stacks,
			.has_branches = event->has_branches,
			.is_tracepoint = event->is_tracepoint,
			.is_dummy = event->is_dummy,
			.counts_time = event->counts_time,
			.has_durations = event->has_durations,
			.fields = event->fields ? reader_string(reader, event->fields) : NULL,
			.leader = event->leader,
			.group_name = event->leads_group ? reader_string(reader, event->group_name)
							 : NULL,
		};
	}
	return NULL;
}

static bool has_unit(struct reader *reader, size_t column, const char *unit)
{
	return strcmp(reader_string(reader, reader->tables->sample_type[column]->unit), unit) == 0;
}

// 0 if the column's unit is no time.
static int64_t nanoseconds_per_unit(struct reader *reader, size_t column)
{
	static const char *const units[] = { "nanoseconds", "microseconds", "milliseconds",
					     "seconds" };
	int64_t scale = 1;
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++, scale *= 1000)
		if (has_unit(reader, column, units[i]))
			return scale;
	return 0;
}

// The one that the producer wants shown. If it names none, that is the last.
static size_t default_column(struct reader *reader)
{
	const Pprof__Profile *tables = reader->tables;
	const char *wanted = reader_string(reader, tables->default_sample_type);
	size_t column = 0;
	while (column + 1 < tables->n_sample_type &&
	       (!*wanted ||
		strcmp(reader_string(reader, tables->sample_type[column]->type), wanted) != 0))
		column++;
	return column;
}

// As in samples and cpu, or alloc_objects and alloc_space.
static bool counts_the_next(struct reader *reader, size_t column)
{
	if (column + 1 == reader->tables->n_sample_type || !has_unit(reader, column, "count"))
		return false;
	const char *name = reader_string(reader, reader->tables->sample_type[column]->type);
	return g_str_has_suffix(name, "samples") || g_str_has_suffix(name, "sample") ||
	       (!has_unit(reader, column + 1, "count") && column != default_column(reader));
}

// Views of one event take the first.
static void put_default_first(struct reader *reader)
{
	struct event_columns *all = reader->columns.items;
	int32_t wanted = (int32_t)default_column(reader);
	size_t at = 0;
	while (all[at].period < wanted)
		at++;
	struct event_columns first = all[at];
	memmove(all + 1, all, at * sizeof(*all));
	all[0] = first;
}

static struct error *read_foreign_events(struct reader *reader)
{
	size_t count = reader->tables->n_sample_type;
	struct profile *profile = reader->part.profile;
	if (!count)
		return reader_damage("it has no type of sample");
	if (count > MOST_FOREIGN_COLUMNS)
		return error_format("it has more types of sample than the limit of %d",
				    MOST_FOREIGN_COLUMNS);
	profile->events = ARENA_NEW(&profile->arena, struct profile_event, count);
	for (int32_t column = 0; column < (int32_t)count; column++) {
		int32_t samples = has_unit(reader, column, "count") ? column : -1;
		column += counts_the_next(reader, column);
		*VECTOR_PUSH(&reader->columns) = (struct event_columns){ 0, samples, column, 1 };
	}
	put_default_first(reader);
	for (uint32_t i = 0; i < reader->columns.count; i++) {
		struct event_columns *columns = &reader->columns.items[i];
		int64_t scale = nanoseconds_per_unit(reader, columns->period);
		columns->event = i;
		columns->scale = scale ?: 1;
		profile->events[profile->event_count++] = (struct profile_event){
			.name = reader_string(reader,
					      reader->tables->sample_type[columns->period]->type),
			.has_stacks = true,
			.counts_time = scale != 0,
			.leader = i,
		};
	}
	return NULL;
}

struct error *read_events(struct reader *reader)
{
	return reader->is_ours ? read_own_events(reader) : read_foreign_events(reader);
}
