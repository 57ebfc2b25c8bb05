#include "output/export/json_rows.h"

#include <inttypes.h>

#include "dimension/parallelism.h"
#include "output/text/json_values.h"
#include "output/text/pieces.h"
#include "profile/rows/field_keys.h"

#define SCHEMA_VERSION 1
#define ROWS_PER_PIECE 512
#define LARGEST_EXACT_NUMBER (((json_int_t)1 << 53) - 1)

// Offsets are strings, as many readers keep only 53 bits of a number.
static json_t *symbol_json(const struct key_value *value)
{
	const struct profile_function *function = value->function;
	return json_pack("{so so sb sb so}", "name", json_text(value->text), "dso",
			 json_text(function->module->short_name), "kernel",
			 function->module->in_kernel, "inlined", function->is_inlined, "offset",
			 json_sprintf("0x%" PRIx64, value->offset));
}

static json_t *field_json(struct label_value label)
{
	json_int_t number = (json_int_t)label.number;
	bool is_exact = number >= -LARGEST_EXACT_NUMBER && number <= LARGEST_EXACT_NUMBER;
	return is_exact && field_label_is_number(label) ? json_integer(number)
							: json_text(label.text);
}

// A field may have the name of one of a row's own members.
static const char *member_for(const struct sort_key *key)
{
	static const char *const escaped[] = { ".self", ".total", ".max" };
	for (size_t i = 0; i < G_N_ELEMENTS(escaped); i++)
		if (strcmp(key->name, escaped[i] + 1) == 0)
			return escaped[i];
	return key->name;
}

static json_t *value_json(const struct sort_key *key, const struct key_value *value)
{
	if (key->field)
		return field_json((struct label_value){ value->number, value->text });
	if (strcmp(key->name, "srcline") == 0)
		return value->function ? json_pack("{sn sn so sI}", "file", "line", "symbol",
						   symbol_json(value), "displacement",
						   (json_int_t)value->number)
				       : json_pack("{so sI}", "file", json_text(value->text),
						   "line", (json_int_t)value->number);
	if (strcmp(key->name, "pid") == 0)
		return json_pack("{si so}", "tid", (int32_t)value->number, "comm",
				 json_text(value->text));
	if (strcmp(key->name, "time") == 0)
		return json_integer((json_int_t)value->number);
	if (value->function) {
		json_t *symbol = symbol_json(value);
		if (strcmp(key->name, "function") == 0 && value->text)
			json_object_del(symbol, "offset");
		return symbol;
	}
	return value->text ? json_text(value->text) : json_integer((int32_t)value->number);
}

static json_t *weight_json(uint64_t samples, uint64_t period)
{
	return json_pack("{sI sI}", "samples", (json_int_t)samples, "period", (json_int_t)period);
}

// `weight` may be NULL.
static void add_latency(json_t *weight, uint64_t latency)
{
	json_object_set_new(weight, "latency", json_integer((json_int_t)(latency / LATENCY_SCALE)));
}

static void append_row(struct buffer *out, const struct row_table *table, const struct row *row)
{
	const struct row_query *query = &table->query;
	json_t *object = json_object();
	for (unsigned i = 0; i < query->keys.count; i++) {
		const struct sort_key *key = query->keys.keys[i];
		if (!sort_key_is_measure(key))
			json_object_set_new(object, member_for(key),
					    value_json(key, &row->values[i]));
	}
	const struct row_weight *weight = row->weights;
	json_object_set_new(object, "self", weight_json(weight->self_samples, weight->self_period));
	if (query->children)
		json_object_set_new(object, "total",
				    weight_json(weight->total_samples, weight->total_period));
	if (profile_has(table->profile, DIMENSION(PARALLELISM))) {
		add_latency(json_object_get(object, "self"), weight->self_latency);
		add_latency(json_object_get(object, "total"), weight->total_latency);
	}
	if (table->profile->events[query->event].has_durations &&
	    weight->largest != LARGEST_UNKNOWN)
		json_object_set_new(object, "max", json_integer((json_int_t)weight->largest));
	json_append(out, object, JSON_COMPACT);
}

static void make_piece(void *context, size_t piece, struct buffer *out)
{
	const struct outline *outline = context;
	FOR_EACH_IN_TASK (i, piece, ROWS_PER_PIECE, outline->lines.count) {
		buffer_append_string(out, i ? ",\n" : "\n");
		append_row(out, outline->tables[0], outline->lines.items[i].row);
	}
}

// Starts an object with these members, and then its last one, an array.
static void open_array(struct buffer *out, json_t *members, const char *name)
{
	buffer_append_string(out, "{");
	json_append(out, members, JSON_COMPACT | JSON_EMBED);
	buffer_printf(out, ",\"%s\":[", name);
}

static json_t *key_names(const struct key_list *keys)
{
	json_t *names = json_array();
	for (unsigned i = 0; i < keys->count; i++)
		if (!sort_key_is_measure(keys->keys[i]))
			json_array_append_new(names, json_text(member_for(keys->keys[i])));
	return names;
}

struct error *json_rows_write(struct pool *pool, const struct profile *profile,
			      const struct row_query *query, const struct outline_options *options,
			      int fd)
{
	struct buffer out = { 0 };
	open_array(&out,
		   json_pack("{si so sI}", "version", SCHEMA_VERSION, "keys",
			     key_names(&query->keys), "lost_samples",
			     (json_int_t)profile->lost_samples),
		   "events");
	struct error *err = NULL;
	const char *comma = "\n";
	for (struct row_query one = *query; one.event < profile->event_count && !err; one.event++) {
		const struct profile_event *event = &profile->events[one.event];
		if (!event->samples)
			continue;
		buffer_append_string(&out, comma);
		open_array(&out,
			   json_pack("{so sI sI}", "name", json_text(event->name), "samples",
				     (json_int_t)event->samples, "period",
				     (json_int_t)event->period),
			   "rows");
		one.keys = field_keys_fit(&query->keys, profile, one.event, 1);
		SCOPED(outline_destroy)
		struct outline *outline = outline_create(pool, profile, &one, options);
		size_t pieces = pool_task_count(outline->lines.count, ROWS_PER_PIECE);
		err = write_fully(fd, out.data, out.size)
			      ?: pieces_write(pool, pieces, make_piece, outline, fd);
		out.size = 0;
		buffer_append_string(&out, "]}");
		comma = ",\n";
	}
	buffer_append_string(&out, "]}\n");
	err = err ?: write_fully(fd, out.data, out.size);
	buffer_deinit(&out);
	return err;
}
