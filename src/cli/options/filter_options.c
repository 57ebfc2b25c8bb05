#include "cli/options/filter_options.h"

#include "dimension/field_catalog.h"
#include "load/input_fields.h"

// As typed. Only popt writes these, and only filter_options_resolve() reads them.
static struct {
	char *texts[FILTER_KEY_COUNT];
	char *span, *weight, *percentage;
	int off_cpu, wall, wakers;
	char *switch_on, *switch_off, *socket, *address_range;
	int shows_flips;
} typed;

#define FILTER(name, letter, key, help, value)                                                     \
	{                                                                                          \
		name, letter, POPT_ARG_STRING, &typed.texts[key], 0, help, value                   \
	}

#define COMM_FILTER FILTER("comms", 'c', FILTER_COMM, "only threads of these names", "LIST")
#define WHERE_FILTER FILTER("where", 0, FILTER_WHERE, "only tracepoints whose fields pass", "EXPR")
#define CODE_FILTERS                                                                               \
	FILTER("dsos", 'd', FILTER_DSO, "only samples in these files", "LIST"),                    \
		FILTER("symbols", 'S', FILTER_SYMBOL, "only samples in these functions", "LIST")
#define FRAME_FILTERS                                                                              \
	FILTER("focus", 0, FILTER_FOCUS, "only stacks with a matching frame", "REGEX"),            \
		FILTER("ignore", 0, FILTER_IGNORE, "no stacks with a matching frame", "REGEX"),    \
		FILTER("hide", 0, FILTER_HIDE, "leave matching frames out", "REGEX"),              \
		FILTER("only", 0, FILTER_ONLY, "leave all other frames out", "REGEX")

const struct poptOption name_filter_option_table[] = {
	COMM_FILTER, CODE_FILTERS, WHERE_FILTER, FRAME_FILTERS, POPT_TABLEEND,
};

const struct poptOption filter_option_table[] = {
	COMM_FILTER,
	FILTER("pid", 0, FILTER_PID, "only these processes", "LIST"),
	FILTER("tid", 0, FILTER_TID, "only these threads", "LIST"),
	CODE_FILTERS,
	FILTER("cpu", 'C', FILTER_CPU, "only these CPUs, as in 0,4-7", "LIST"),
	FILTER("time", 0, FILTER_TIME, "only this time, as in 1.5,2 or 0%-50%", "RANGES"),
	FILTER("event", 0, FILTER_EVENT, "only these events", "LIST"),
	WHERE_FILTER,
	FILTER("hosts", 0, FILTER_HOST, "only inputs from these machines", "LIST"),
	FILTER("files", 0, FILTER_FILE, "only these inputs", "LIST"),
	FRAME_FILTERS,
	POPT_TABLEEND,
};

#define RARE_TEXT(name, field, help, value)                                                        \
	{                                                                                          \
		name, 0, POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, &typed.field, 0, help, value   \
	}

const struct poptOption switch_option_table[] = {
	RARE_TEXT("switch-on", switch_on, "only samples from this event on", "EVENT"),
	RARE_TEXT("switch-off", switch_off, "no samples from this event on", "EVENT"),
	{ "show-on-off-events", 0, POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &typed.shows_flips, 0,
	  "keep the samples that switch", NULL },
	POPT_TABLEEND,
};

const struct poptOption report_filter_option_table[] = {
	RARE_TEXT("ignore-callees", texts[FILTER_IGNORE_CALLEES],
		  "book the time below a matching frame to it", "REGEX"),
	RARE_TEXT("socket-filter", socket, "only the CPUs of this socket", "N"),
	POPT_TABLEEND,
};

const struct poptOption script_filter_option_table[] = {
	RARE_TEXT("addr-range", address_range, "each address in -S stands for so many bytes", "N"),
	POPT_TABLEEND,
};

const struct poptOption weight_option_table[] = {
	{ "percentage", 0, POPT_ARG_STRING, &typed.percentage, 0,
	  "shares of all samples, or of those shown", "absolute|relative" },
	{ "wall", 0, POPT_ARG_NONE, &typed.wall, 0, "weigh stacks by their time on and off the CPU",
	  NULL },
	{ "wakers", 0, POPT_ARG_NONE, &typed.wakers, 0,
	  "as --wall, and join each waker's stack to the sleeper's", NULL },
	{ "off-cpu", 0, POPT_ARG_NONE, &typed.off_cpu, 0,
	  "weigh stacks by the time that they slept", NULL },
	{ "span", 0, POPT_ARG_STRING, &typed.span, 0, "weigh stacks by the time to a second event",
	  "ENTER,EXIT" },
	{ "weight", 0, POPT_ARG_STRING, &typed.weight, 0, "weigh stacks by a tracepoint's field",
	  "FIELD" },
	POPT_TABLEEND,
};

static struct error *check_weight(void)
{
	struct arena arena = { 0 };
	struct field_spec spec;
	bool is_field = field_spec_parse(typed.weight, &arena, &spec) && !spec.is_raw &&
			strcmp(spec.name, ALL_FIELDS) != 0;
	arena_deinit(&arena);
	if (!is_field)
		return error_usage("--weight needs a field, as in bytes_req or "
				   "kmem:kmalloc.bytes_req, not '%s'",
				   typed.weight);
	return typed.off_cpu ? error_usage("--weight cannot be used with --off-cpu; leave one out")
			     : NULL;
}

// Cuts the typed text in two.
static struct error *resolve_span(struct span_names *ret)
{
	char *comma = strchr(typed.span, ',');
	if (comma) {
		*comma = 0;
		*ret = (struct span_names){ g_strstrip(typed.span), g_strstrip(comma + 1) };
	}
	if (!comma || !*ret->enter || !*ret->exit || strchr(ret->exit, ','))
		return error_usage("--span needs two events, as in "
				   "raw_syscalls:sys_enter,raw_syscalls:sys_exit");
	if (typed.off_cpu || typed.weight)
		return error_usage("--span cannot be used with %s; leave one out",
				   typed.weight ? "--weight" : "--off-cpu");
	return NULL;
}

static struct error *resolve_wall(unsigned *ret)
{
	*ret = NEEDS_STATES | (typed.wakers ? NEEDS_WAKER_STACKS : 0);
	const char *other = typed.off_cpu ? "--off-cpu" : typed.span ? "--span" : "--weight";
	if (typed.off_cpu || typed.span || typed.weight)
		return error_usage("%s cannot be used with %s; leave one out",
				   typed.wakers ? "--wakers" : "--wall", other);
	return NULL;
}

// Who mistypes a condition is likely to want the names of the fields as well.
static struct error *check_where(const char *input)
{
	SCOPED(where_destroy) struct where *where = NULL;
	SCOPED(error_destroy) struct error *err = where_parse(typed.texts[FILTER_WHERE], &where);
	g_autofree char *fields = err ? input_describe_fields(input) : NULL;
	return err ? error_usage("--where: %s%s%s", err->message, fields ? "; " : "", fields ?: "")
		   : NULL;
}

static struct error *resolve_recording_filter(const char *input, struct recording_filter *ret)
{
	*ret = (struct recording_filter){ { typed.switch_on, typed.switch_off, typed.shows_flips },
					  .has_socket = typed.socket };
	// Said before anything is read, so that the input is still whole for another program.
	if (switch_is_wanted(&ret->switches) && strcmp(input, "-") == 0)
		return error_usage("%s goes through the recording twice; save it to a file, and "
				   "name that with -i",
				   typed.switch_on ? "--switch-on" : "--switch-off");
	return option_integer("--socket-filter", typed.socket, 0, INT32_MAX, &ret->socket)
		       ?: option_integer("--addr-range", typed.address_range, 0, INT32_MAX,
					 &ret->address_range);
}

struct error *filter_options_resolve(struct request *request, struct filter **filter)
{
	unsigned percentage = 0;
	struct error *err =
		option_choice("--percentage", typed.percentage,
			      (const char *[]){ "absolute", "relative", NULL }, &percentage);
	request->shares_are_relative = percentage == 1;
	request->off_cpu = typed.off_cpu;
	request->weight = typed.weight;
	if (!err && (typed.wall || typed.wakers))
		err = resolve_wall(&request->wall);
	if (!err && typed.span)
		err = resolve_span(&request->span);
	if (!err && typed.weight)
		err = check_weight();
	if (!err && typed.texts[FILTER_WHERE])
		err = check_where(request->inputs[0]);
	err = err ?: resolve_recording_filter(request->inputs[0], &request->recording_filter);
	err = err ?: filter_create((const char *const *)typed.texts, filter);
	request->filter = *filter;
	return err;
}
