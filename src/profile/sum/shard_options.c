#include "profile/sum/shard_options.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

// The first release saved a list file's name and not its contents. So that its shards still meet
// ours, a filter that names such a file has two forms in its line: its meaning, and then as typed.
#define TYPED_FORM "\t"

static const char *const option_words[] = {
	[SHARD_DEMANGLE] = "--demangle",
	[SHARD_NO_DEMANGLE] = "--no-demangle",
	[SHARD_SPAN] = "--span",
	[SHARD_OFF_CPU] = "--off-cpu",
	[SHARD_STITCH] = "--stitch",
	[SHARD_STITCH_CALLS] = "--stitch-lbr",
	[SHARD_MAX_STACK] = "--max-stack",
	[SHARD_NO_INLINE] = "--no-inline",
	[SHARD_PERCENTAGE] = "--percentage",
	[SHARD_DROP] = "--drop",
	[SHARD_WEIGHT] = "--weight",
	[SHARD_WALL] = "--wall",
	[SHARD_WAKERS] = "--wakers",
};

static const char *const filter_words[] = {
	[FILTER_COMM] = "--comms=",	[FILTER_DSO] = "--dsos=",
	[FILTER_SYMBOL] = "--symbols=", [FILTER_EVENT] = "--event=",
	[FILTER_HOST] = "--hosts=",	[FILTER_FILE] = "--files=",
	[FILTER_PID] = "--pid=",	[FILTER_TID] = "--tid=",
	[FILTER_CPU] = "--cpu=",	[FILTER_FOCUS] = "--focus=",
	[FILTER_IGNORE] = "--ignore=",	[FILTER_HIDE] = "--hide=",
	[FILTER_ONLY] = "--only=",	[FILTER_TIME] = "--time=",
	[FILTER_WHERE] = "--where=",	[FILTER_IGNORE_CALLEES] = "--ignore-callees=",
};
_Static_assert(G_N_ELEMENTS(filter_words) == FILTER_KEY_COUNT, "each key needs a word");

void shard_options_add(GString *options, enum shard_option option, const char *value)
{
	g_autofree char *escaped = g_strescape(value ?: "", NULL);
	g_string_append_printf(options, "%s%s%s\n", option_words[option], value ? "=" : "",
			       escaped);
}

static char *filter_line(enum filter_key key, const char *text)
{
	g_autofree char *escaped = g_strescape(text, NULL);
	return g_strconcat(filter_words[key], escaped, NULL);
}

void shard_options_add_filter(GString *options, const struct filter *filter)
{
	for (enum filter_key key = 0; key < FILTER_KEY_COUNT; key++) {
		if (!filter_has(filter, key))
			continue;
		g_autofree char *meaning = filter_meaning(filter, key);
		g_autofree char *line = filter_line(key, meaning);
		g_autofree char *typed = filter_line(key, filter_text(filter, key));
		g_string_append(options, line);
		if (key != FILTER_WHERE && strstr(typed, FILTER_LIST_PREFIX))
			g_string_append_printf(options, TYPED_FORM "%s", typed);
		g_string_append_c(options, '\n');
	}
}

// NULL for a line that stays. It comes from a file, so no path in it is ever opened, and no pattern
// is compiled.
static char *respell(const char *line)
{
	enum filter_key key = 0;
	while (key < FILTER_KEY_COUNT && !g_str_has_prefix(line, filter_words[key]))
		key++;
	if (key == FILTER_KEY_COUNT || key == FILTER_FOCUS || key == FILTER_IGNORE ||
	    key == FILTER_HIDE || key == FILTER_ONLY || key == FILTER_IGNORE_CALLEES ||
	    g_str_has_suffix(line, "\\"))
		return NULL;
	g_autofree char *text = g_strcompress(line + strlen(filter_words[key]));
	if (strstr(text, FILTER_LIST_PREFIX))
		return NULL;
	const char *texts[FILTER_KEY_COUNT] = { 0 };
	texts[key] = text;
	SCOPED(filter_destroy) struct filter *filter = NULL;
	SCOPED(error_destroy) struct error *err = filter_create(texts, &filter);
	g_autofree char *meaning = err ? NULL : filter_meaning(filter, key);
	return meaning ? filter_line(key, meaning) : NULL;
}

char *shard_options_join(const char *a, const char *b)
{
	g_autofree char *both = g_strjoin("\n", a, b, NULL);
	g_auto(GStrv) lines = g_strsplit(both, "\n", 0);
	for (char **line = lines; *line; line++) {
		g_autofree char *saved = *line;
		*line = respell(saved) ?: TAKE(saved);
	}
	qsort(lines, g_strv_length(lines), sizeof(*lines), compare_strings);
	GString *text = g_string_new(NULL);
	for (char **line = lines; *line; line++)
		if (**line && g_strcmp0(line[0], line[1]) != 0)
			g_string_append_printf(text, "%s%s", text->len ? "\n" : "", *line);
	return g_string_free(text, FALSE);
}

// Whether each line of `ours` has its like in `theirs`.
static bool is_covered(const char *ours, const char *theirs)
{
	g_auto(GStrv) their_lines = g_strsplit(theirs, "\n", 0);
	g_autoptr(GHashTable) meanings = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) typed_forms = g_hash_table_new(g_str_hash, g_str_equal);
	for (char **line = their_lines; *line; line++) {
		char *typed = *line;
		g_hash_table_add(meanings, strsep(&typed, TYPED_FORM));
		if (typed)
			g_hash_table_add(typed_forms, typed);
	}
	g_auto(GStrv) our_lines = g_strsplit(ours, "\n", 0);
	for (char **line = our_lines; *line; line++) {
		char *typed = *line, *meaning = strsep(&typed, TYPED_FORM);
		if (!g_hash_table_contains(meanings, meaning) &&
		    !g_hash_table_contains(typed ? meanings : typed_forms, typed ?: meaning))
			return false;
	}
	return true;
}

bool shard_options_agree(const char *a, const char *b)
{
	return a == b || (is_covered(a, b) && is_covered(b, a));
}

char *shard_options_describe(const char *options)
{
	g_auto(GStrv) lines = g_strsplit(*options ? options : "none", "\n", 0);
	for (char **line = lines; *line; line++)
		g_strdelimit(*line, TYPED_FORM, '\0');
	return g_strjoinv(" ", lines);
}
