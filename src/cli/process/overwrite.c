#include "cli/process/overwrite.h"

#include <unistd.h>

#include "base/files/path_status.h"
#include "cli/process/output_file.h"
#include "load/inputs.h"

// A new file in a recording's folder could be taken for a part of it.
static bool would_change(const struct stat *input, const char *output)
{
	struct stat status;
	if (path_status(output, STDOUT_FILENO, &status) && is_same_file(input, &status))
		return S_ISREG(input->st_mode) || S_ISDIR(input->st_mode);
	char resolved[PATH_MAX];
	g_autofree char *folder = g_path_get_dirname(realpath(output, resolved) ?: output);
	return strcmp(output, "-") != 0 && stat(folder, &status) == 0 &&
	       is_same_file(input, &status);
}

// The file 'data' stands for its whole folder, if that is a recording.
static bool would_be_part_of(const char *input, const char *output)
{
	g_autofree char *name = g_path_get_basename(input), *folder = g_path_get_dirname(input);
	struct stat status;
	return strcmp(name, "data") == 0 &&
	       g_regex_match_simple("(^|/)data[.][0-9]+$", output, G_REGEX_RAW, 0) &&
	       stat(folder, &status) == 0 && would_change(&status, output);
}

struct error *output_spares_input(const char *output, const char *input)
{
	struct stat status;
	if (input && path_status(input, STDIN_FILENO, &status) &&
	    (would_change(&status, output) || would_be_part_of(input, output)))
		return error_format("the output would replace or change the input, %s; choose "
				    "another name with -o",
				    input);
	return NULL;
}

struct error *output_spares_inputs(const char *output, const char *const *inputs)
{
	struct error *err = NULL;
	for (; !err && *inputs; inputs++)
		err = output_spares_input(output, *inputs);
	return err;
}

struct error *output_spares_paths(const char *output, const GPtrArray *paths)
{
	struct error *err = NULL;
	for (unsigned i = 0; !err && i < paths->len; i++)
		err = output_spares_input(output, paths->pdata[i]);
	return err;
}

struct error *output_spares_recordings(const char *output)
{
	struct stat status;
	if (path_names_descriptor(output) || stat(output, &status) != 0 ||
	    !S_ISREG(status.st_mode) || !status.st_size || input_is_surely_saved(output))
		return NULL;
	return error_format(
		"%s is not a gzipped profile, so it is not replaced; remove it, or choose "
		"another name with -o",
		output);
}
