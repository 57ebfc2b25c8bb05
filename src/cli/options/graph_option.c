#include "cli/options/graph_option.h"

#include "cli/options/config.h"
#include "cli/options/options.h"
#include "cli/options/suggest.h"

#define DEFAULT_THRESHOLD 0.5

enum aspect {
	SHAPE,
	ORDER,
	KEY,
	VALUE
};

// An abbreviation means the first word that it fits.
static const struct graph_word {
	const char *name;
	enum aspect aspect;
	unsigned value;
} words[] = {
	{ "none", SHAPE, GRAPH_NONE },	     { "graph", SHAPE, GRAPH_TREE },
	{ "flat", SHAPE, GRAPH_FLAT },	     { "fractal", SHAPE, GRAPH_FRACTAL },
	{ "folded", SHAPE, GRAPH_FOLDED },   { "caller", ORDER, ORDER_CALLER },
	{ "callee", ORDER, ORDER_CALLEE },   { "function", KEY, CALL_BY_FUNCTION },
	{ "address", KEY, CALL_BY_ADDRESS }, { "srcline", KEY, CALL_BY_SRCLINE },
	{ "percent", VALUE, GRAPH_PERCENT }, { "period", VALUE, GRAPH_PERIOD },
	{ "count", VALUE, GRAPH_COUNT },
};

static void apply(struct graph_choice *choice, const struct graph_word *word)
{
	struct graph_options *options = &choice->options;
	switch (word->aspect) {
	case SHAPE:
		options->shape = word->value;
		options->tree.is_fractal = word->value == GRAPH_FRACTAL;
		break;
	case ORDER:
		options->tree.order = word->value;
		choice->has_order = true;
		break;
	case KEY:
		options->tree.key = word->value;
		break;
	case VALUE:
		options->value = word->value;
		break;
	}
}

static struct error *parse_word(struct graph_choice *choice, const char *flag, const char *text)
{
	struct suggestion suggestion = { .typed = text };
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
		if (g_str_has_prefix(words[i].name, text)) {
			apply(choice, &words[i]);
			return NULL;
		}
		suggestion_consider(&suggestion, words[i].name);
	}
	if (g_str_has_prefix("branch", text)) {
		choice->wants_branches = true;
		return NULL;
	}
	return error_wrap(suggestion_error(&suggestion, "word",
					   "give graph|fractal|flat|folded|none, a threshold, "
					   "caller|callee, function|srcline|address or "
					   "percent|period|count"),
			  "%s", flag);
}

struct error *graph_choice_parse(struct graph_choice *choice, const char *flag, const char *text)
{
	g_auto(GStrv) items = g_strsplit(text ?: "", ",", 0);
	struct error *err = NULL;
	unsigned numbers = 0;
	for (char **item = items; *item && !err; item++) {
		if (!*g_strstrip(*item))
			continue;
		if (g_ascii_isalpha(**item))
			err = parse_word(choice, flag, *item);
		else if (numbers++ == 0)
			err = option_percent(flag, *item, &choice->options.tree.least_percent);
		else
			err = option_integer(flag, *item, 0, INT32_MAX,
					     &choice->options.most_branches);
	}
	return err;
}

struct error *graph_choice_init(struct graph_choice *choice)
{
	static const char *const settings[] = { "call-graph.print-type", "call-graph.order",
						"call-graph.sort-key", "call-graph.threshold" };
	static const char limit[] = "call-graph.print-limit";
	*choice = (struct graph_choice){ .options.tree.least_percent = DEFAULT_THRESHOLD };
	struct error *err = NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(settings) && !err; i++)
		err = graph_choice_parse(choice, config_origin(settings[i]),
					 config_value(settings[i]));
	return err
		       ?: option_integer(config_origin(limit), config_value(limit), 0, INT32_MAX,
					 &choice->options.most_branches);
}
