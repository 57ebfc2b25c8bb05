#include "ingest/header/record_command.h"

#include "ingest/header/cpu_counts.h"
#include "ingest/header/preamble.h"

#define FLAGS_WITHOUT_VALUE "abBdginNPqRsTvW" // They may come before another, as in -gp.
#define MOST_SECONDS 1e9

// Whether the word after this one can be its value.
static bool may_take_next(const char *word)
{
	if (word[0] != '-')
		return false;
	if (word[1] == '-')
		return !strchr(word, '=');
	return strlen(word + 1 + strspn(word + 1, FLAGS_WITHOUT_VALUE)) == 1;
}

// What follows the option, be that its value or not; NULL without the option. `letter` is 0 for one
// that has only its long name. Those of the recorded command, as in `make -C src`, are not perf's.
static const char *find_option(const GPtrArray *words, char letter, const char *name)
{
	bool has_begun = false; // The words before perf's options name its subcommand.
	for (unsigned i = 1; i < words->len && strcmp(words->pdata[i], "--") != 0; i++) {
		const char *word = words->pdata[i], *rest = NULL;
		if (has_begun && word[0] != '-' && !may_take_next(words->pdata[i - 1]))
			break;
		has_begun |= strcmp(word, "record") == 0;
		if (g_str_has_prefix(word, name) && strchr("=", word[strlen(name)]))
			rest = word + strlen(name) - !word[strlen(name)];
		else if (letter && word[0] == '-')
			rest = memchr(word + 1, letter, strspn(word + 1, FLAGS_WITHOUT_VALUE) + 1);
		if (rest)
			return rest[1] || i + 1 == words->len ? rest + 1 : words->pdata[i + 1];
	}
	return NULL;
}

static bool has_option(const GPtrArray *words, char letter, const char *name)
{
	return find_option(words, letter, name) != NULL;
}

// Whether a list such as 0-3,4 surely has every CPU that was online.
static bool lists_all_cpus(const struct recording *recording, const char *list)
{
	uint64_t online = recording_cpus(recording).online, next = 0;
	for (char *end; g_ascii_isdigit(*list); list = end + (*end == ',')) {
		uint64_t first = g_ascii_strtoull(list, &end, 10);
		uint64_t last = *end == '-' ? g_ascii_strtoull(end + 1, &end, 10) : first;
		if (first <= next)
			next = MAX(next, last + 1);
	}
	return online && next >= online;
}

// 0 unless the words end in a command such as `sleep 2.5` or `sleep 1m`.
static uint64_t time_slept(const GPtrArray *words)
{
	if (words->len < 2)
		return 0;
	const char *program = words->pdata[words->len - 2];
	if (strcmp(program, "sleep") != 0 && !g_str_has_suffix(program, "/sleep"))
		return 0;
	char *unit;
	double seconds = g_ascii_strtod(words->pdata[words->len - 1], &unit);
	seconds *= !*unit || !strcmp(unit, "s") ? 1
		   : !strcmp(unit, "m")		? 60
		   : !strcmp(unit, "h")		? 3600
						: 0;
	return seconds > 0 && seconds < MOST_SECONDS ? (uint64_t)(seconds * 1e9) : 0;
}

static bool switches_output(const GPtrArray *words)
{
	return has_option(words, 0, "--switch-output") ||
	       has_option(words, 0, "--switch-output-event");
}

static bool is_excerpt(const GPtrArray *words)
{
	return has_option(words, 'D', "--delay") || has_option(words, 0, "--control") ||
	       switches_output(words) || has_option(words, 0, "--overwrite");
}

// 0 if they watch threads. perf may follow mappings on all CPUs, whatever else it does.
static size_t count_watched_cpus(const struct event_list *events)
{
	size_t most = 0;
	for (size_t i = 0; i < events->all.count; i++) {
		const struct event *event = &events->all.items[i];
		if (event->watches_cpus && !event_is_dummy(event))
			most = MAX(most, event->ids.count);
	}
	return most;
}

static struct record_command infer_command(const struct recording *recording, bool names_perf)
{
	size_t watched = count_watched_cpus(&recording->events);
	bool lacks_cpus = watched && watched < recording_cpus(recording).online;
	return (struct record_command){
		// Older perfs write no mark, but they do write their arguments.
		.synthesizes_last = names_perf && !preamble_is_whole(recording),
		.has_cpu_list = lacks_cpus,
		.lacks_cpus = lacks_cpus,
		.has_all_cpus = watched && !lacks_cpus,
	};
}

struct record_command record_command_of(const struct recording *recording)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new();
	struct cursor c = feature_cursor(recording, FEATURE_CMDLINE);
	for (uint32_t count = cursor_u32(&c); count && !c.overrun; count--)
		g_ptr_array_add(words, (char *)(feature_string(&c) ?: ""));
	if (words->len < 2)
		return infer_command(recording, words->len == 1);
	const char *cpus = find_option(words, 'C', "--cpu");
	return (struct record_command){
		.synthesizes_last = has_option(words, 0, "--tail-synthesize"),
		.has_cpu_list = cpus != NULL,
		.lacks_cpus = cpus && !lists_all_cpus(recording, cpus),
		.has_all_cpus = has_option(words, 'a', "--all-cpus"),
		.switches_output = switches_output(words),
		.is_excerpt = is_excerpt(words),
		.may_pause = has_option(words, 0, "--control"),
		.time_slept = time_slept(words),
	};
}
