#include "cli/invocation/output.h"

#include <unistd.h>

#include "cli/process/overwrite.h"
#include "cli/process/piped_input.h"

static struct output_file *file; // NULL until it is opened.
static const char *guarded_path; // If set, no input may be this file.

struct error *output_open(const struct invocation *call, const struct output_request *request,
			  const struct output_file **ret)
{
	const char *path = request->path;
	struct error *err;
	if (request->replaces_only_profiles) {
		err = output_spares_recordings(path);
	} else {
		guarded_path = path;
		err = output_spares_inputs(path, call->request->inputs)
			      ?: output_spares_input(path, request->other_input);
	}
	err = err ?: output_file_open(path, &file);
	if (!err && request->terminal_refusal && isatty(file->fd))
		return error_usage("%s; name a file with -o", request->terminal_refusal);
	*ret = file;
	return err;
}

struct error *output_vet_input(const char *path)
{
	return guarded_path ? output_spares_input(guarded_path, path) : NULL;
}

void output_note_input(const char *path, const struct recording *recording)
{
	if (!file)
		return;
	output_file_restrict(file, path);
	if (recording && recording->folder &&
	    (recording->features[FEATURE_DIR_FORMAT].data || g_file_test(path, G_FILE_TEST_IS_DIR)))
		output_file_restrict_to_folder(file, recording->folder);
}

// Fails if the run must, although its subcommand met no error.
static struct error *check_run(const struct invocation *call)
{
	loader_flush_warnings(call->loader);
	if (call->options->strict && warnings_tell_of_damage(call->run->warnings))
		return error_format("an input is damaged, and --strict was given");
	if (call->options->input_is_in_doubt && piped_input_has_arrived())
		return error_format("a recording came on standard input only after %s was taken; "
				    "use -i - to wait for it",
				    DEFAULT_INPUT);
	return NULL;
}

struct error *output_commit(const struct invocation *call, struct bytes rest)
{
	return check_run(call) ?: output_file_commit(file, rest);
}

struct error *output_commit_buffer(const struct invocation *call, struct error *err,
				   struct buffer *rest)
{
	err = err ?: output_commit(call, (struct bytes){ rest->data, rest->size });
	buffer_deinit(rest);
	return err;
}

struct error *output_check_last(const struct invocation *call)
{
	return file ? NULL : check_run(call);
}

void output_close(void)
{
	g_clear_pointer(&file, output_file_destroy);
}
