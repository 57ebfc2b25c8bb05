#include <elf.h>
#include <stdio.h>

#include "cli/invocation/command.h"
#include "cli/invocation/pager.h"
#include "cli/process/progress_bar.h"
#include "ingest/open_recording.h"
#include "output/destination.h"
#include "output/inspect/build_id_list.h"
#include "symcache/elf/build_ids.h"
#include "symcache/find/running_kernel.h"

static int only_hits, of_running_kernel, of_kernel_maps;

static const struct poptOption options[] = {
	{ "with-hits", 'H', POPT_ARG_NONE, &only_hits, 0, "only binaries that were sampled", NULL },
	{ "kernel", 'k', POPT_ARG_NONE, &of_running_kernel, 0, "only the running kernel's id",
	  NULL },
	{ "kernel-maps", 'm', POPT_ARG_NONE, &of_kernel_maps, 0,
	  "the running kernel and its modules, with their addresses", NULL },
	COMMON_OPTIONS,
	POPT_TABLEEND,
};

static bool is_elf_file(const char *path)
{
	// Reading from a named pipe would take the bytes away.
	FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
	if (!file)
		return false;
	char magic[SELFMAG];
	bool is_elf = fread(magic, SELFMAG, 1, file) == 1 && memcmp(magic, ELFMAG, SELFMAG) == 0;
	fclose(file);
	return is_elf;
}

static struct error *print_id(struct build_id id, const char *owner)
{
	char text[BUILD_ID_TEXT_SIZE];
	if (!id.size)
		return error_format("cannot find a build id in %s", owner);
	puts(build_id_format(&id, text));
	return NULL;
}

static bool asks_for_kernel(const char *const *arguments G_GNUC_UNUSED)
{
	return of_running_kernel || of_kernel_maps;
}

static struct error *run(const struct invocation *call)
{
	const char *input = call->request->inputs[0];
	if (of_running_kernel)
		return print_id(build_id_of_running_kernel(), "the running kernel");
	struct buffer text = { 0 };
	if (of_kernel_maps) {
		running_kernel_append_maps(&text);
		return destination_drain(STANDARD_OUTPUT, &text);
	}
	if (is_elf_file(input))
		return print_id(build_id_of_elf(input), input);

	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct error *err = open_only_recording(call, &recording);
	if (err)
		return err;
	const struct selection_options selection = request_selection(call->request);
	err = build_id_list(recording, loader_symcache(call->loader, 0), &selection, only_hits,
			    progress_bar_start(), &text);
	progress_bar_erase();
	if (err)
		return err;
	pager_start("buildid-list");
	return destination_drain(STANDARD_OUTPUT, &text);
}

static const struct command command = {
	.name = "buildid-list",
	.summary = "list a recording's binaries with their build ids",
	.examples = (const char *const[]){ "fastreport buildid-list --with-hits",
					   "fastreport buildid-list -i ./app", NULL },
	.options = options,
	.idle_flags = "-v --verbose",
	.skips_default_input = asks_for_kernel,
	.run = run,
};
REGISTER_COMMAND(command);
