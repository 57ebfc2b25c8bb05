#include "load/shard.h"

#include <sys/stat.h>

#include "base/containers/hash_index.h"
#include "profile/sum/shard_options.h"
#include "unwind/unwinder.h"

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
char *shard_reading_options(const struct request *request)
{
	GString *options = g_string_new(NULL);
	if (request->symbols.demangling == DEMANGLE_FULL)
		shard_options_add(options, SHARD_DEMANGLE, "full");
	if (request->symbols.demangling == DEMANGLE_SHORT)
		shard_options_add(options, SHARD_DEMANGLE, "short");
	if (request->symbols.demangling == DEMANGLE_NONE)
		shard_options_add(options, SHARD_NO_DEMANGLE, NULL);
	if (request->off_cpu)
		shard_options_add(options, SHARD_OFF_CPU, NULL);
	if (request->wall)
		shard_options_add(options,
				  request->wall & NEEDS_WAKER_STACKS ? SHARD_WAKERS : SHARD_WALL,
				  NULL);
	if (request->span.enter) {
		g_autofree char *names = span_names_spell(request->span);
		shard_options_add(options, SHARD_SPAN, names);
	}
	if (request->stitches)
		shard_options_add(options, SHARD_STITCH, NULL);
	if (request->stitches_calls)
		shard_options_add(options, SHARD_STITCH_CALLS, NULL);
	return g_string_free(options, FALSE);
}

char *shard_narrowing_options(const struct request *request, const struct sum_options *sum)
{
	GString *options = g_string_new(NULL);
	shard_options_add_filter(options, request->filter);
	if (request->weight)
		shard_options_add(options, SHARD_WEIGHT, request->weight);
	g_autofree char *depth = g_strdup_printf("%u", request->max_stack);
	if (request->max_stack != DEFAULT_MAX_STACK)
		shard_options_add(options, SHARD_MAX_STACK, depth);
	if (!request->symbols.inlines)
		shard_options_add(options, SHARD_NO_INLINE, NULL);
	if (request->shares_are_relative)
		shard_options_add(options, SHARD_PERCENTAGE, "relative");
	if (sum->is_for_saving && !dimension_list_has(&sum->dimensions, DIMENSION(HOST)))
		shard_options_add(options, SHARD_DROP, "host");
	if (sum->is_for_saving && !dimension_list_has(&sum->dimensions, DIMENSION(FILE)))
		shard_options_add(options, SHARD_DROP, "file");
	return g_string_free(options, FALSE);
}
