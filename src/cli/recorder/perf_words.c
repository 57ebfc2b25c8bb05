#include "cli/recorder/perf_words.h"

#include "cli/recorder/call_graph.h"
#include "cli/recorder/limits.h"
#include "cli/recorder/own_threads.h"

// A copy takes its full size in perf's buffers, and threads can switch far more often than a clock
// ticks.
#define WAIT_STACKS "/call-graph=dwarf,stack-size=32768/"

#define FLAGS_WITHOUT_VALUE "bBdginNPqRsTvW" // And -a.

#define MODIFIERS "[ukhIGHpPSDWebRX]+"
// One event of a list. It is NAME:MODIFIERS, PMU/TERMS/MODIFIERS, or else a tracepoint or the like.
#define NAMED_EVENT "(?<name>[\\w.-]+)(?::(?<modifiers>" MODIFIERS "))?(?=[,}]|$)"
#define EVENT_WITH_TERMS "(?<pmu>[\\w.-]+)/(?<terms>[^/]*)/"
#define OTHER_EVENT "(?:[^,{}/]|/[^/]*/)+"
#define ANY_EVENT "(?<=^|[,{])(?:" NAMED_EVENT "|" EVENT_WITH_TERMS "|" OTHER_EVENT ")"

struct event_rates {
	uint32_t frequency;
	unsigned sampled, counted; // The events that get it, and those that fire each time.
};

bool perf_words_have(const char *const *words, char letter, const char *name)
{
	// Flags without a value may come before it in one word, as in -qo.
	const char *others = letter == 'a' ? FLAGS_WITHOUT_VALUE : "a" FLAGS_WITHOUT_VALUE;
	for (; words && *words; words++) {
		const char *word = *words;
		if ((letter && word[0] == '-' && word[1 + strspn(word + 1, others)] == letter) ||
		    (g_str_has_prefix(word, name) && strchr("=", word[strlen(name)])))
			return true;
	}
	return false;
}

static gboolean add_frequency(const GMatchInfo *event, GString *out, void *context)
{
	struct event_rates *rates = context;
	g_autofree char *whole = g_match_info_fetch(event, 0);
	g_autofree char *name = g_match_info_fetch_named(event, "name");
	g_autofree char *modifiers = g_match_info_fetch_named(event, "modifiers");
	g_autofree char *pmu = g_match_info_fetch_named(event, "pmu");
	g_autofree char *terms = g_match_info_fetch_named(event, "terms");
	bool is_named = name && *name, has_terms = pmu && *pmu;
	if (is_named)
		g_string_append_printf(out, "%s/freq=%u/%s", name, rates->frequency,
				       modifiers ?: "");
	else if (has_terms && !strstr(terms, "freq=") && !strstr(terms, "period="))
		g_string_append_printf(out, "%s/%s%sfreq=%u/", pmu, terms, *terms ? "," : "",
				       rates->frequency);
	else
		g_string_append(out, whole);
	*(is_named || has_terms ? &rates->sampled : &rates->counted) += 1;
	return FALSE;
}

// The events, each with the frequency as a term of its own where one is called for.
static char **events_with_frequency(const char *const *events, struct event_rates *rates)
{
	g_autoptr(GRegex) pattern = g_regex_new(ANY_EVENT, G_REGEX_RAW, 0, NULL);
	g_autoptr(GStrvBuilder) lists = g_strv_builder_new();
	for (; events && *events; events++) {
		g_autofree char *list = g_regex_replace_eval(pattern, *events, -1, 0, 0,
							     add_frequency, rates, NULL);
		g_strv_builder_add(lists, list ?: *events);
	}
	return g_strv_builder_end(lists);
}

static void add_option(GStrvBuilder *line, const char *flag, const char *value)
{
	if (value)
		g_strv_builder_add_many(line, flag, value, NULL);
}

static void add_number(GStrvBuilder *line, const char *flag, uint32_t number)
{
	g_autofree char *text = g_strdup_printf("%u", number);
	add_option(line, flag, text);
}

// Takes `filter`, which may be NULL.
static void add_tracepoint(GStrvBuilder *line, const char *name, const char *terms, char *filter)
{
	g_autofree char *event = g_strconcat(name, terms, NULL);
	add_option(line, "-e", event);
	add_option(line, "--filter", filter);
	g_free(filter);
}

static void add_wait_events(GStrvBuilder *line, const struct recorder_request *request,
			    uint32_t frequency, bool omits_ours)
{
	const char *stacks = request->call_graph ? "" : WAIT_STACKS;
	g_autofree char *clock = g_strdup_printf("cpu-clock/freq=%u/", frequency);
	add_option(line, "-e", clock);
	add_tracepoint(line, "sched:sched_switch", stacks,
		       omits_ours ? own_threads_switch_filter() : NULL);
	add_tracepoint(line, "sched:sched_waking", stacks,
		       omits_ours ? own_threads_waking_filter() : NULL);
	g_strv_builder_add(line, "--switch-events");
}

// With -F, a tracepoint would skip some of its occurrences too. Without any event, perf takes the
// CPU's cycles, or its clock where there are no hardware counters.
static void add_events(GStrvBuilder *line, const struct recorder_request *request,
		       struct perf_abilities abilities)
{
	uint32_t usual = limits_default_frequency(recorder_request_is_cpu_wide(request));
	struct event_rates rates = { .frequency = request->frequency ?: usual };
	g_auto(GStrv) with_terms = events_with_frequency(request->events, &rates);
	bool has_own_rate = perf_words_have(request->more_words, 'c', "--count") ||
			    perf_words_have(request->more_words, 'F', "--freq");
	bool is_for_all = !request->watches_waits &&
			  (!rates.counted || (!rates.sampled && request->frequency));
	if (is_for_all && !has_own_rate)
		add_number(line, "-F", rates.frequency);
	if (request->watches_waits)
		add_wait_events(line, request, rates.frequency, abilities.omits_our_threads);
	for (size_t i = 0; with_terms[i]; i++)
		add_option(line, "-e",
			   is_for_all || has_own_rate ? request->events[i] : with_terms[i]);
}

GStrvBuilder *perf_words(const char *perf, const struct recorder_request *request,
			 struct perf_abilities abilities)
{
	struct recorder_request settled = *request;
	if (!request->call_graph && call_graph_prefers_frame_pointers(request))
		settled.call_graph = "fp";
	GStrvBuilder *line = g_strv_builder_new();
	g_strv_builder_add_many(line, perf, "record", "-o", "-", NULL);
	add_number(line, "-m", abilities.buffer_pages);
	add_events(line, &settled, abilities);
	add_option(line, "--call-graph",
		   settled.call_graph ?: "dwarf," G_STRINGIFY(STACK_COPY_BYTES));
	// The clock of jitdump files, and one that can be dated.
	add_option(line, "-k", "mono");
	if (abilities.has_build_ids)
		g_strv_builder_add(line, "--buildid-mmap");
	if (abilities.is_denied_kernel)
		g_strv_builder_add(line, "--user-callchains");
	// Else perf would hold samples back until a buffer is half full.
	if (!abilities.takes_pings)
		g_strv_builder_add(line, "--no-buffering");
	// Its thread for BPF programs takes a second to stop.
	if (!recorder_request_is_cpu_wide(request))
		g_strv_builder_add(line, "--no-bpf-event");
	add_option(line, "-p", request->pids);
	add_option(line, "-t", request->tids);
	add_option(line, "-C", request->cpus);
	if (request->all_cpus)
		g_strv_builder_add(line, "-a");
	if (request->more_words)
		g_strv_builder_addv(line, (const char **)request->more_words);
	return line;
}
