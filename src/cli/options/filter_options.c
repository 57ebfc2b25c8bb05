#include "cli/options/filter_options.h"

// As typed. Only popt writes these, and only filter_options_resolve() reads them.
static struct {
	char *texts[FILTER_KEY_COUNT];
	char *percentage;
	int off_cpu;
} typed;

#define FILTER(name, letter, key, help, value)                                                     \
	{                                                                                          \
		name, letter, POPT_ARG_STRING, &typed.texts[key], 0, help, value                   \
	}

#define COMM_FILTER FILTER("comms", 'c', FILTER_COMM, "only threads of these names", "LIST")
#define CODE_FILTERS                                                                               \
	FILTER("dsos", 'd', FILTER_DSO, "only samples in these files", "LIST"),                    \
		FILTER("symbols", 'S', FILTER_SYMBOL, "only samples in these functions", "LIST")
#define FRAME_FILTERS                                                                              \
	FILTER("focus", 0, FILTER_FOCUS, "only stacks with a matching frame", "REGEX"),            \
		FILTER("ignore", 0, FILTER_IGNORE, "no stacks with a matching frame", "REGEX"),    \
		FILTER("hide", 0, FILTER_HIDE, "leave matching frames out", "REGEX"),              \
		FILTER("only", 0, FILTER_ONLY, "leave all other frames out", "REGEX")

const struct poptOption name_filter_option_table[] = {
	COMM_FILTER,
	CODE_FILTERS,
	FRAME_FILTERS,
	POPT_TABLEEND,
};

const struct poptOption filter_option_table[] = {
	COMM_FILTER,
	FILTER("pid", 0, FILTER_PID, "only these processes", "LIST"),
	FILTER("tid", 0, FILTER_TID, "only these threads", "LIST"),
	CODE_FILTERS,
	FILTER("cpu", 'C', FILTER_CPU, "only these CPUs, as in 0,4-7", "LIST"),
	FILTER("time", 0, FILTER_TIME, "only this time, as in 1.5,2 or 0%-50%", "RANGES"),
	FILTER("event", 0, FILTER_EVENT, "only these events", "LIST"),
	FILTER("hosts", 0, FILTER_HOST, "only inputs from these machines", "LIST"),
	FILTER("files", 0, FILTER_FILE, "only these inputs", "LIST"),
	FRAME_FILTERS,
	POPT_TABLEEND,
};

const struct poptOption weight_option_table[] = {
	{ "percentage", 0, POPT_ARG_STRING, &typed.percentage, 0,
	  "shares of all samples, or of those shown", "absolute|relative" },
	{ "off-cpu", 0, POPT_ARG_NONE, &typed.off_cpu, 0,
	  "weigh stacks by the time that they slept", NULL },
	POPT_TABLEEND,
};

struct error *filter_options_resolve(struct request *request, struct filter **filter)
{
	unsigned percentage = 0;
	struct error *err =
		option_choice("--percentage", typed.percentage,
			      (const char *[]){ "absolute", "relative", NULL }, &percentage);
	request->shares_are_relative = percentage == 1;
	request->off_cpu = typed.off_cpu;
	err = err ?: filter_create((const char *const *)typed.texts, filter);
	request->filter = *filter;
	return err;
}
