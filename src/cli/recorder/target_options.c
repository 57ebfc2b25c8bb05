#include "cli/recorder/target_options.h"

#include <errno.h>
#include <signal.h>

#define MOST_FREQUENCY 100000

// As typed. Only popt writes these.
static struct {
	char *frequency, **events, **pids, **tids, *cpus;
	int all_cpus;
} typed;

const struct poptOption target_option_table[] = {
	{ "all-cpus", 'a', POPT_ARG_NONE, &typed.all_cpus, 0, "watch the whole machine", NULL },
	{ "cpu", 'C', POPT_ARG_STRING, &typed.cpus, 0, "watch these CPUs, as in 0,4-7", "LIST" },
	{ "pid", 'p', POPT_ARG_ARGV, &typed.pids, 0, "watch these processes", "LIST" },
	{ "tid", 't', POPT_ARG_ARGV, &typed.tids, 0, "watch these threads", "LIST" },
	{ "event", 'e', POPT_ARG_ARGV, &typed.events, 0, "what to sample (cycles, or cpu-clock)",
	  "EVENT" },
	{ "freq", 'F', POPT_ARG_STRING, &typed.frequency, 0,
	  "samples a second (999; fewer on many CPUs)", "HZ" },
	POPT_TABLEEND,
};

// For g_free(): all that were given, as one list for perf. pidof and pgrep part them with white
// space.
static char *join_ids(char **lists)
{
	if (!lists)
		return NULL;
	g_autofree char *all = g_strjoinv(" ", lists);
	g_auto(GStrv) ids = g_regex_split_simple("[\\s,]+", g_strstrip(all), G_REGEX_RAW, 0);
	return g_strjoinv(",", ids);
}

// perf would answer an id that is gone with its usage text. `what` is for the message.
static struct error *check_ids(const char *flag, const char *list, const char *what)
{
	g_auto(GStrv) words = g_strsplit(list ?: "", ",", 0);
	if (list && !*list)
		return error_usage("%s is empty; name a running %s", flag, what);
	for (char **word = words; *word; word++) {
		uint32_t id;
		struct error *err = option_integer(flag, *word, 1, INT32_MAX, &id);
		if (err)
			return err;
		if (kill((pid_t)id, 0) < 0 && errno == ESRCH)
			return error_format("there is no %s %u", what, id);
	}
	return NULL;
}

struct error *target_options_resolve(const char *const *command, struct recorder_request *ret)
{
	static char *pids, *tids; // As lasting as what was typed.
	pids = pids ?: join_ids(typed.pids);
	tids = tids ?: join_ids(typed.tids);
	*ret = (struct recorder_request){
		.command = command,
		.pids = pids,
		.tids = tids,
		.cpus = typed.cpus,
		.all_cpus = typed.all_cpus,
		.events = (const char *const *)typed.events,
	};
	if ((typed.pids != NULL) + (typed.tids != NULL) + (typed.all_cpus || typed.cpus) > 1)
		return error_usage("-p, -t, and -a or -C exclude each other; keep one");
	struct error *err =
		option_integer("--freq", typed.frequency, 1, MOST_FREQUENCY, &ret->frequency);
	err = err ?: check_ids("--pid", pids, "process");
	return err ?: check_ids("--tid", tids, "thread");
}
