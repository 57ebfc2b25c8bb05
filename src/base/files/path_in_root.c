#include "base/files/path_in_root.h"

#include <errno.h>
#include <glib.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/files/consulted_files.h"

#define MOST_LINKS 40 // As in the kernel.

// openat2() can do this, but gives a descriptor, and files are sought beside the one found.
char *path_in_root(const char *root, const char *path)
{
	g_autoptr(GString) here = g_string_new(root);
	g_autofree char *whole = g_strdup(path);
	size_t root_size = here->len;
	unsigned links = 0;
	for (char *rest = whole, *name; (name = strsep(&rest, "/"));) {
		if (!*name || !strcmp(name, "."))
			continue;
		if (!strcmp(name, "..")) {
			const char *slash = strrchr(here->str + root_size, '/');
			g_string_truncate(here, slash ? (size_t)(slash - here->str) : root_size);
			continue;
		}
		size_t folder_size = here->len;
		g_string_append_printf(here, "/%s", name);
		char target[PATH_MAX];
		ssize_t size = readlink(here->str, target, sizeof(target));
		if (size < 0 && errno == EINVAL) // It is there, and is no link.
			continue;
		consulted_files_add(here->str);
		if (size <= 0 || ++links > MOST_LINKS)
			return NULL;
		g_string_truncate(here, target[0] == '/' ? root_size : folder_size);
		rest = g_strdup_printf("%.*s/%s", (int)size, target, rest ?: "");
		g_free(whole);
		whole = rest;
	}
	return g_strdup(here->str);
}
