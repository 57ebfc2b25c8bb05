#include "symcache/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

// Loaded only when needed: it brings 30 libraries, which would slow down every start.
static struct {
	__typeof__(debuginfod_begin) *begin;
	__typeof__(debuginfod_end) *end;
	__typeof__(debuginfod_find_debuginfo) *find[2]; // By enum fetched_file.
} library;

static void load_library(void)
{
	void *handle = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);
	if (!handle)
		return;
	library.begin = dlsym(handle, "debuginfod_begin");
	library.end = dlsym(handle, "debuginfod_end");
	library.find[FETCH_BINARY] = dlsym(handle, "debuginfod_find_executable");
	library.find[FETCH_DEBUG_FILE] = dlsym(handle, "debuginfod_find_debuginfo");
}

char *debuginfod_fetch(struct problems *problems, enum fetched_file kind, const struct build_id *id)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
	if (!urls || !urls[strspn(urls, " ")] || !id->size)
		return NULL;
	static pthread_once_t loaded = PTHREAD_ONCE_INIT;
	pthread_once(&loaded, load_library);
	debuginfod_client *client = library.begin ? library.begin() : NULL;
	if (!client) {
		problems_add(problems, PROBLEM_DEBUGINFOD_FAILED, "cannot load " DEBUGINFOD_SONAME);
		return NULL;
	}
	char *path = NULL;
	int result = library.find[kind](client, id->bytes, id->size, &path);
	library.end(client);
	if (result >= 0)
		close(result);
	else if (result != -ENOENT)
		problems_add(problems, PROBLEM_DEBUGINFOD_FAILED, g_strerror(-result));
	return result >= 0 ? path : NULL;
}
