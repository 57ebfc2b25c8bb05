#include "ingest/header/record_command.h"

#include "ingest/header/features.h"

#define FLAGS_WITHOUT_VALUE "abBdginNPqRsTvW" // They may come before another, as in -gp.
#define MOST_SECONDS 1e9

// `letter` is 0 for an option that has only its long name.
static bool has_option(const GPtrArray *words, char letter, const char *name)
{
	for (unsigned i = 1; i < words->len && strcmp(words->pdata[i], "--") != 0; i++) {
		const char *word = words->pdata[i];
		if (g_str_has_prefix(word, name) && strchr("=", word[strlen(name)]))
			return true;
		if (!letter || word[0] != '-')
			continue;
		if (memchr(word + 1, letter, strspn(word + 1, FLAGS_WITHOUT_VALUE) + 1))
			return true;
	}
	return false;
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

struct record_command record_command_of(const struct recording *recording)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new();
	struct cursor c = feature_cursor(recording, FEATURE_CMDLINE);
	for (uint32_t count = cursor_u32(&c); count && !c.overrun; count--)
		g_ptr_array_add(words, (char *)(feature_string(&c) ?: ""));
	return (struct record_command){
		.synthesizes_last = has_option(words, 0, "--tail-synthesize"),
		.has_cpu_list = has_option(words, 'C', "--cpu"),
		.has_all_cpus = has_option(words, 'a', "--all-cpus"),
		.switches_output = switches_output(words),
		.is_excerpt = is_excerpt(words),
		.time_slept = time_slept(words),
	};
}
