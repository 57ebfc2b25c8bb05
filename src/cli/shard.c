#include "cli/shard.h"

#include <sys/stat.h>

#include "base/containers/hash_index.h"
#include "unwind/unwinder.h"

#define MOST_SHARDS 1000000

struct error *shard_parse(const char *text, struct shard *ret)
{
	g_auto(GStrv) numbers = g_strsplit(text ?: "1/1", "/", 0);
	guint64 index, count;
	if (g_strv_length(numbers) != 2 ||
	    !g_ascii_string_to_unsigned(numbers[1], 10, 1, MOST_SHARDS, &count, NULL) ||
	    !g_ascii_string_to_unsigned(numbers[0], 10, 1, count, &index, NULL))
		return error_usage("--shard needs I/N, with I from 1 to N and N up to %d, not '%s'",
				   MOST_SHARDS, text);
	*ret = (struct shard){ .index = (uint32_t)index - 1, .count = (uint32_t)count };
	return NULL;
}

// The sizes tell apart two jobs that gave their files the same names.
uint64_t shard_whole_of_list(const GPtrArray *paths)
{
	g_autoptr(GString) text = g_string_new(NULL);
	for (unsigned i = 0; i < paths->len; i++) {
		struct stat status;
		bool has_size = stat(paths->pdata[i], &status) == 0 && S_ISREG(status.st_mode);
		g_string_append_printf(text, "%s %jd\n", (const char *)paths->pdata[i],
				       has_size ? (intmax_t)status.st_size : 0);
	}
	return hash_bytes(text->str, text->len);
}

// Where symbols are looked for is left out, as each machine may have them elsewhere.
char *shard_reading_options(const struct session *session)
{
	static const char *const demanglings[] = {
		[DEMANGLE_NAMES] = "",
		[DEMANGLE_FULL] = "--demangle=full",
		[DEMANGLE_SHORT] = "--demangle=short",
		[DEMANGLE_NONE] = "--no-demangle",
	};
	return g_strjoin("\n", demanglings[session->options->symbols.demangling],
			 session->filters.off_cpu ? "--off-cpu" : "",
			 session->options->stitches ? "--stitch" : "", NULL);
}

char *shard_narrowing_options(const struct session *session, const struct sum_options *sum)
{
	GString *text = g_string_new(NULL);
	for (const struct poptOption *row = filter_option_table; row->longName; row++) {
		const char *value = *(char **)row->arg;
		g_autofree char *escaped = value ? g_strescape(value, NULL) : NULL;
		if (escaped)
			g_string_append_printf(text, "--%s=%s\n", row->longName, escaped);
	}
	if (session->options->max_stack != DEFAULT_MAX_STACK)
		g_string_append_printf(text, "--max-stack=%u\n", session->options->max_stack);
	g_string_append(text, session->options->symbols.inlines ? "" : "--no-inline\n");
	g_string_append(text,
			session->filters.shares_are_relative ? "--percentage=relative\n" : "");
	unsigned dropped = sum->is_for_saving ? ~sum->needs : 0;
	g_string_append(text, dropped & NEEDS_HOSTS ? "--drop=host\n" : "");
	g_string_append(text, dropped & NEEDS_FILES ? "--drop=file\n" : "");
	return g_string_free(text, FALSE);
}
