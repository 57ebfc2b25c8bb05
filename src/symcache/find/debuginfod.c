#include "symcache/find/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files/consulted_files.h"

#define SECONDS_BEFORE_FIRST_REPORT 0.5

// Loaded only when needed: it brings 30 libraries, which would slow down every start.
static struct {
	__typeof__(debuginfod_begin) *begin;
	__typeof__(debuginfod_end) *end;
	__typeof__(debuginfod_set_progressfn) *set_progressfn;
	__typeof__(debuginfod_find_debuginfo) *find[2]; // By enum fetched_file.
} library;

static void load_library(void)
{
	void *handle = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);
	if (!handle)
		return;
	library.begin = dlsym(handle, "debuginfod_begin");
	library.end = dlsym(handle, "debuginfod_end");
	library.set_progressfn = dlsym(handle, "debuginfod_set_progressfn");
	library.find[FETCH_BINARY] = dlsym(handle, "debuginfod_find_executable");
	library.find[FETCH_DEBUG_FILE] = dlsym(handle, "debuginfod_find_debuginfo");
}

// The library calls back on the thread that asked.
static _Thread_local struct transfer {
	void (*report)(const struct download *download);
	struct download download;
	double started;
	bool was_reported;
} current;

static int report_progress(debuginfod_client *client G_GNUC_UNUSED, long done, long total)
{
	if (wall_seconds() - current.started < SECONDS_BEFORE_FIRST_REPORT)
		return 0;
	current.download.done = (uint64_t)MAX(done, 0);
	current.download.total = (uint64_t)MAX(total, 0);
	current.download.is_first_report = !current.was_reported;
	current.report(&current.download);
	current.was_reported = true;
	return 0;
}

static int find(const struct symcache_options *options, debuginfod_client *client,
		enum fetched_file kind, const struct build_id *id, char **path)
{
	current = (struct transfer){ .report = options->report_download,
				     .download.id = *id,
				     .started = wall_seconds() };
	if (current.report)
		library.set_progressfn(client, report_progress);
	int result = library.find[kind](client, id->bytes, id->size, path);
	if (current.was_reported)
		current.report(&(struct download){ .id = *id, .has_ended = true });
	return result;
}

// The path, or NULL and perhaps a `failure`.
static char *fetch(const struct symcache_options *options, enum fetched_file kind,
		   const struct build_id *id, const char **failure)
{
	static pthread_once_t loaded = PTHREAD_ONCE_INIT;
	pthread_once(&loaded, load_library);
	debuginfod_client *client = library.begin ? library.begin() : NULL;
	if (!client) {
		*failure = "cannot load " DEBUGINFOD_SONAME;
		return NULL;
	}
	char *path = NULL;
	int result = find(options, client, kind, id, &path);
	library.end(client);
	if (result >= 0)
		close(result);
	else if (result != -ENOENT)
		*failure = g_strerror(-result);
	return result >= 0 ? path : NULL;
}

char *debuginfod_fetch(struct symcache_context *context, enum fetched_file kind,
		       const struct build_id *id)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR), *failure = NULL;
	if (!urls || !urls[strspn(urls, " ")] || !id->size || context->options.asks_no_server)
		return NULL;
	char *path = fetch(&context->options, kind, id, &failure);
	if (failure)
		problems_add(&context->problems, PROBLEM_DEBUGINFOD_FAILED, failure);
	if (!path) {
		g_autofree char *encoded = g_base64_encode(id->bytes, id->size);
		g_autofree char *line = g_strdup_printf(DEBUGINFOD_MISS "%d %s", kind, encoded);
		consulted_files_add_line(line);
	}
	return path;
}

bool debuginfod_has_it_now(const char *line)
{
	char *encoded;
	bool is_binary = strtol(line + strlen(DEBUGINFOD_MISS), &encoded, 10) == FETCH_BINARY;
	size_t size;
	g_autofree uint8_t *bytes = g_base64_decode(encoded, &size);
	struct build_id id = build_id_from(bytes, size);
	const char *failure;
	g_autofree char *path =
		id.size ? fetch(&(struct symcache_options){ 0 },
				is_binary ? FETCH_BINARY : FETCH_DEBUG_FILE, &id, &failure)
			: NULL;
	return path != NULL;
}
