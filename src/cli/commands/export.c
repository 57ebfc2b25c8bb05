// fastreport export: the profile, for other tools.
#include <errno.h>
#include <unistd.h>

#include "base/files/temporary_file.h"
#include "cli/invocation/command.h"
#include "cli/invocation/output.h"
#include "cli/invocation/pager.h"
#include "cli/options/report_options.h"
#include "cli/options/save_options.h"
#include "cli/process/message.h"
#include "load/load.h"
#include "load/views/one_event.h"
#include "load/views/pgo.h"
#include "load/views/sql.h"
#include "output/export/firefox.h"
#include "output/export/folded.h"
#include "output/export/json_rows.h"

static struct {
	char *format, *output;
	char *binary, *gcc_version;
} typed;

// Where the text goes. Called once the profile is loaded, when the progress bar has gone.
static int start_text(const struct output_file *file)
{
	if (typed.output && strcmp(typed.output, "-") != 0)
		return file->fd;
	pager_start("export");
	return STDOUT_FILENO;
}

static struct error *finish_text(const struct invocation *call, const struct output_file *file,
				 struct error *writing)
{
	return error_wrap(writing, "cannot write to %s", file->name)
		       ?: output_commit(call, (struct bytes){ 0 });
}

static struct error *export_folded(const struct invocation *call, const struct output_file *file)
{
	const struct view_needs needs = { NEEDS_SYMBOLS | NEEDS_STACKS, .detail = DETAIL_INLINES };
	const struct profile *profile;
	struct error *err = load_profile(call->loader, NULL, &needs, &profile);
	if (err)
		return err;
	uint32_t event = choose_one_event(call->run->warnings, profile);
	err = folded_write(call->run->pool, profile, event, start_text(file));
	return finish_text(call, file, err);
}

static struct error *export_pprof(const struct invocation *call, const struct output_file *file)
{
	struct save_request request = { call->request->inputs, SHARDS_EXPECTED,
					.output_name = file->name };
	struct buffer packed = { 0 };
	struct error *err =
		save_options_resolve(&request) ?: save_profile(call->loader, &request, &packed);
	return output_commit_buffer(call, err, &packed);
}

static struct error *export_firefox(const struct invocation *call, const struct output_file *file)
{
	if (call->request->weight)
		return error_usage("--weight is not for --format firefox, which shows samples and "
				   "times; try flamegraph");
	struct view_needs needs = { NEEDS_SYMBOLS | NEEDS_STACKS | NEEDS_MOMENTS,
				    .detail = DETAIL_ALL };
	dimension_list_add(&needs.optional_dimensions, DIMENSION(STATE));
	dimension_list_add_threads(&needs.required_dimensions);
	const struct profile *profile;
	struct error *err = load_profile(call->loader, NULL, &needs, &profile);
	if (err)
		return err;
	return finish_text(call, file, firefox_write(call->run->pool, profile, start_text(file)));
}

static struct error *export_json(const struct invocation *call, const struct output_file *file)
{
	const struct view_needs needs = { .kernel_offsets = true }; // No other text has addresses.
	struct report report;
	struct error *err = report_options_load(call->loader, REPORT_AS_DATA, &needs, &report);
	if (err)
		return err;
	err = json_rows_write(call->run->pool, report.profile, &report.options.query,
			      &report.options.outline, start_text(file));
	return finish_text(call, file, err);
}

static bool was_given(const struct poptOption *option)
{
	if ((option->argInfo & POPT_ARG_MASK) == POPT_ARG_VAL)
		return *(int *)option->arg == option->val;
	return (option->argInfo & POPT_ARG_MASK) == POPT_ARG_NONE ? *(int *)option->arg
								  : *(void **)option->arg != NULL;
}

// For the formats that take each sample as it was recorded. `reason` follows the format's name.
static struct error *refuse_weights_and_shards(const struct request *request,
					       const char *const *allowed, const char *reason)
{
	for (const struct poptOption *option = weight_option_table; option->longName; option++)
		if (was_given(option) && !g_strv_contains(allowed, option->longName))
			return error_usage("--%s is not for --format %s, %s", option->longName,
					   typed.format, reason);
	return request->shard.count > 1
		       ? error_usage("--shard is not for --format %s", typed.format)
		       : NULL;
}

// SQLite goes back and forth in its file, which a pipe does not allow.
static struct error *copy_out_sqlite(struct loader *loader, const struct output_file *file)
{
	g_autofree char *name = g_strconcat("a temporary file in ", g_get_tmp_dir(), NULL);
	struct destination copy = { .name = name };
	struct error *err = error_wrap(temporary_file_open(&copy.fd), "cannot make %s", name);
	if (err)
		return err;
	err = sql_write(loader, copy);
	uint8_t block[1 << 16];
	for (ssize_t size; !err && (size = read(copy.fd, block, sizeof(block)));)
		err = size < 0 ? error_wrap(error_from_errno(errno), "cannot read %s", name)
			       : destination_write((struct destination){ file->fd, file->name },
						   block, (size_t)size);
	close(copy.fd);
	return err;
}

static struct error *export_sqlite(const struct invocation *call, const struct output_file *file)
{
	struct error *err =
		refuse_weights_and_shards(call->request, (const char *[]){ "wall", "wakers", NULL },
					  "which holds the samples as recorded, or the stretches "
					  "of --wall; leave that to the query");
	if (!err && file->final_path)
		err = sql_write(call->loader, (struct destination){ file->fd, file->name });
	else if (!err)
		err = copy_out_sqlite(call->loader, file);
	return err ?: output_commit(call, (struct bytes){ 0 });
}

static struct error *export_pgo(const struct invocation *call, enum pgo_format format)
{
	struct pgo_request request = { typed.binary, { .format = format } };
	struct buffer contents = { 0 };
	g_autofree char *summary = NULL;
	struct error *err = refuse_weights_and_shards(call->request, (const char *[]){ NULL },
						      "which counts running code");
	err = err
		      ?: option_integer("--gcc-version", typed.gcc_version, 5, 99,
					&request.target.gcc_version);
	err = err ?: pgo_write(call->loader, &request, &contents, &summary);
	err = output_commit_buffer(call, err, &contents);
	if (!err && !message_is_quiet())
		message_print("%s", summary);
	return err;
}

static struct error *export_llvm(const struct invocation *call,
				 const struct output_file *file G_GNUC_UNUSED)
{
	return export_pgo(call, PGO_LLVM);
}

static struct error *export_gcc(const struct invocation *call,
				const struct output_file *file G_GNUC_UNUSED)
{
	return export_pgo(call, PGO_GCC);
}

static struct error *export_bolt(const struct invocation *call,
				 const struct output_file *file G_GNUC_UNUSED)
{
	return export_pgo(call, PGO_BOLT);
}

static const struct poptOption binary_option_table[] = {
	{ "binary", 0, POPT_ARG_STRING, &typed.binary, 0,
	  "the program or shared library to optimise (default: the one that dominates)", "FILE" },
	POPT_TABLEEND,
};

static const struct poptOption gcc_option_table[] = {
	{ "gcc-version", 0, POPT_ARG_STRING, &typed.gcc_version, 0,
	  "the major version of the gcc that will read it (default: that which built the binary)",
	  "N" },
	POPT_TABLEEND,
};

static const struct format {
	const char *name;
	// Loads what the format needs, writes it and commits it.
	struct error *(*export)(const struct invocation *call, const struct output_file *file);
	const struct poptOption *own_options; // May be NULL.
	bool is_binary;
	bool is_of_one_binary;
} formats[] = {
	{ "folded", .export = export_folded },
	{ "pprof", .export = export_pprof, .own_options = save_option_table, .is_binary = true },
	{ "firefox", .export = export_firefox },
	{ "json", .export = export_json, .own_options = row_option_table },
	{ "sqlite", .export = export_sqlite, .is_binary = true },
	{ "llvm", .export = export_llvm, .is_of_one_binary = true },
	{ "gcc", .export = export_gcc, .own_options = gcc_option_table, .is_binary = true,
	  .is_of_one_binary = true },
	{ "bolt", .export = export_bolt, .is_of_one_binary = true },
};

static struct error *choose_format(const struct format **ret)
{
	const char *names[G_N_ELEMENTS(formats) + 1] = { 0 };
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		names[i] = formats[i].name;
	if (!typed.format) {
		g_autofree char *list = g_strjoinv(", ", (char **)names);
		return error_usage("export needs --format, with one of: %s", list);
	}
	unsigned index = 0;
	struct error *err = option_choice("--format", typed.format, names, &index);
	*ret = &formats[index];
	return err;
}

static struct error *refuse_foreign_options(const struct format *chosen)
{
	if (typed.binary && !chosen->is_of_one_binary)
		return error_usage("--binary is only for --format llvm, gcc and bolt; --dsos keeps "
				   "the samples of one binary");
	for (const struct format *other = formats; other < formats + G_N_ELEMENTS(formats);
	     other++) {
		const struct poptOption *option = other == chosen ? NULL : other->own_options;
		for (; option && option->longName; option++) {
			if (was_given(option))
				return error_usage("--%s is only for --format %s", option->longName,
						   other->name);
		}
	}
	return NULL;
}

static struct error *run_export(const struct invocation *call)
{
	const struct format *format = formats;
	struct error *err = choose_format(&format);
	err = err ?: refuse_foreign_options(format);
	g_autofree char *refusal =
		format->is_binary ? g_strconcat(format->name, " is a binary format", NULL) : NULL;
	const struct output_request output = { typed.output ?: "-", .other_input = typed.binary,
					       .terminal_refusal = refusal };
	const struct output_file *file;
	err = err ?: output_open(call, &output, &file);
	return err ?: format->export(call, file);
}

static const struct poptOption options[] = {
	{ "format", 0, POPT_ARG_STRING, &typed.format, 0, "what to write",
	  "folded|pprof|firefox|json|sqlite|llvm|gcc|bolt" },
	{ "output", 'o', POPT_ARG_STRING, &typed.output, 0,
	  "where to write (default: standard output)", "FILE" },
	OPTION_GROUP(row_option_table, "Rows of json:"),
	OPTION_GROUP(save_option_table, "Labels of pprof:"),
	OPTION_GROUP(binary_option_table, "Compilers, BOLT:"),
	OPTION_GROUP(gcc_option_table, "Version of gcc:"),
	PROFILE_OPTIONS,
	POPT_TABLEEND,
};

static const struct command command = {
	.name = "export",
	.summary = "write the profile for other tools",
	.examples =
		(const char *const[]){
			"fastreport export --format folded | flamegraph.pl > profile.svg",
			"fastreport export --format pprof -o profile.pb.gz",
			"fastreport export --format firefox -o profile.json",
			"fastreport export --format sqlite -o perf.db",
			"fastreport export --format llvm --binary ./server -o server.prof", NULL },
	.options = options,
	.run = run_export,
};
REGISTER_COMMAND(command);
