#include "symcache/dwarf/split_files.h"

#include <dwarf.h>
#include <errno.h>
#include <unistd.h>

#include "base/files/consulted_files.h"
#include "base/lasting_text.h"
#include "symcache/common/files.h"
#include "symcache/dwarf/lazy_reads.h"

static const char *split_file_name(Dwarf_Die *skeleton)
{
	return entry_text(skeleton, DW_AT_dwo_name) ?: entry_text(skeleton, DW_AT_GNU_dwo_name);
}

// Where it may be, for g_strfreev(). The package comes first.
static char **split_file_paths(const char *binary, Dwarf_Die *skeleton)
{
	const char *name = split_file_name(skeleton) ?: "";
	const char *built_in = entry_text(skeleton, DW_AT_comp_dir);
	g_autofree char *relative_folder = g_path_get_dirname(binary);
	g_autofree char *folder = g_canonicalize_filename(relative_folder, NULL);
	g_autofree char *build_folder = g_canonicalize_filename(built_in ?: ".", folder);
	char *paths[] = { g_strconcat(binary, ".dwp", NULL), g_canonicalize_filename(name, folder),
			  g_canonicalize_filename(name, build_folder), NULL };
	return g_memdup2((void *)paths, sizeof(paths));
}

void note_consulted_split_files(const char *binary, Dwarf_Die *skeleton)
{
	g_auto(GStrv) paths = split_file_paths(binary, skeleton);
	for (char **path = paths; *path; path++)
		consulted_files_add(*path);
}

// libdw does not say why it found none.
struct debug_lack note_missing_split_unit(struct problems *problems, const char *binary,
					  Dwarf_Die *skeleton)
{
	g_auto(GStrv) paths = split_file_paths(binary, skeleton);
	for (char **path = paths; *path; path++) {
		int fd = open_regular_file(*path), error = errno;
		if (fd >= 0) {
			close(fd);
		} else if (!error_means_missing(error) && !access(*path, F_OK)) {
			problems_add_unreadable(problems, *path, error);
			return (struct debug_lack){ LACKS_FILE, lasting_text(*path) };
		}
	}
	const char *name = split_file_name(skeleton) ?: binary;
	problems_add(problems, PROBLEM_SPLIT_UNIT_MISSING, name);
	return (struct debug_lack){ LACKS_FILE, name };
}
