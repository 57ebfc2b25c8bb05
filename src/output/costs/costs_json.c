#include <math.h>

#include "output/costs/cost_words.h"
#include "output/text/json_values.h"

static json_t *number_or_null(double number)
{
	return isfinite(number) ? json_real(number) : json_null();
}

static json_t *describe_keys(const struct costs *costs, const struct diff_row *row)
{
	const struct key_list *keys = &costs->diff->query.keys;
	json_t *object = json_object();
	struct buffer text = { 0 };
	for (unsigned i = 0; i < keys->count; i++) {
		text.size = 0;
		diff_append_key(&text, costs->diff, row, i);
		json_object_set_new(object, keys->keys[i]->name,
				    json_string(buffer_as_string(&text)));
	}
	buffer_deinit(&text);
	return object;
}

static json_t *describe_path(const struct costs *costs, const struct growth_path *path)
{
	if (!path->count)
		return json_null();
	json_t *names = json_array();
	for (unsigned i = 0; i < path->count; i++)
		json_array_append_new(names, json_text(path->names[i]));
	return json_pack("{so so}", "functions", names, "change",
			 number_or_null(costs_percent(costs, path->growth)));
}

static json_t *describe_cost(const struct costs *costs, const struct cost *cost, double limit)
{
	json_t *object = cost->row ? json_pack("{so}", "keys", describe_keys(costs, cost->row))
				   : json_object();
	json_object_update_new(
		object,
		json_pack("{sf sf so so so ss sb so}", "base", cost->mean[BUILD_BASE], "new",
			  cost->mean[BUILD_NEW], "change",
			  number_or_null(costs_percent(costs, cost->change)), "low",
			  number_or_null(costs_percent(costs, cost->change - cost->margin)), "high",
			  number_or_null(costs_percent(costs, cost->change + cost->margin)),
			  "verdict", cost_verdict_name(cost->verdict), "fails",
			  cost_exceeds(costs, cost, limit), "path",
			  describe_path(costs, &cost->path)));
	return object;
}

static json_t *describe_event(const struct costs *costs, const struct costs_options *options)
{
	json_t *runs[BUILD_COUNT] = { json_array(), json_array() }, *rows = json_array();
	for (unsigned run = 0; run < costs->diff->side_count; run++)
		json_array_append_new(runs[build_of_run(costs->runs, run)],
				      json_pack("{so sf sf}", "file",
						json_text(costs->diff->sides[run].path), "work",
						costs->runs->work[run], "cost",
						costs->total.of_run[run]));
	for (const struct cost *cost = costs->rows; cost < costs->rows + costs->count; cost++)
		if (!options->skips_noise || cost->verdict != COST_NOISE)
			json_array_append_new(rows, describe_cost(costs, cost, options->limit));
	const struct profile_event *event = costs_event(costs);
	return json_pack("{so ss s{so so} so so}", "name", json_text(event->name), "unit",
			 event->counts_time ? "ns" : "count", "runs", "base", runs[BUILD_BASE],
			 "new", runs[BUILD_NEW], "total",
			 describe_cost(costs, &costs->total, options->limit), "rows", rows);
}

void costs_append_json(struct buffer *out, const GPtrArray *events,
		       const struct costs_options *options)
{
	json_t *described = json_array();
	bool fails = false;
	for (unsigned i = 0; i < events->len; i++) {
		json_array_append_new(described, describe_event(events->pdata[i], options));
		fails |= costs_exceed(events->pdata[i], options->limit);
	}
	json_append(out,
		    json_pack("{so sb so}", "limit", number_or_null(options->limit), "fails", fails,
			      "events", described),
		    JSON_INDENT(1) | JSON_REAL_PRECISION(12));
	buffer_append_string(out, "\n");
}
