// Puts a recording through --header, buildid-list, and then -D, --stats, script or inject, as its
// last byte says. Text must be fit for a terminal, and what inject writes must be a recording.
#include "base/run/filter.h"
#include "ingest/open_recording.h"
#include "output/inject/inject.h"
#include "output/inspect/build_id_list.h"
#include "output/inspect/header_text.h"
#include "output/inspect/raw_dump.h"
#include "output/inspect/record_stats.h"
#include "output/script/script.h"
#include "standard_input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum printer {
	DUMP,
	STATS,
	SCRIPT,
	INJECT,
	BUILD_IDS,
	PRINTER_COUNT
};

struct trial {
	struct recording *recording;
	struct symcache *cache;
	struct selection_options selection;
	struct destination to;
	unsigned choice;
};

static void check_text(struct bytes text)
{
	for (size_t i = 0; i < text.size; i++)
		g_assert(!g_ascii_iscntrl(text.data[i]) || text.data[i] == '\n' ||
			 text.data[i] == '\t');
}

static void check_recording(const struct run *run, struct bytes written)
{
	make_standard_input(written.data, written.size, false);
	SCOPED(recording_destroy) struct recording *recording = NULL;
	g_assert(!recording_open(run, "-", &recording));
}

static struct error *print_script(const struct trial *trial)
{
	struct script_options options = {
		.time.base = trial->choice & 1 ? TIME_SINCE_PREVIOUS : TIME_SINCE_FIRST,
		.hides_stacks = trial->choice & 2,
		.shown_records = UINT32_MAX,
		.selection = trial->selection,
	};
	// Every field that the recording has.
	g_autofree const char **names = script_field_names();
	for (const char *const *name = names; *name; name++) {
		struct field_choice more = options.fields;
		g_autofree char *text = g_strconcat("+", *name, NULL), *unknown = NULL;
		g_assert(!field_choice_apply(&more, text, &unknown));
		SCOPED(error_destroy)
		struct error *err = field_choice_check(&more, &trial->recording->events);
		if (!err && !(trial->choice & 4 && strcmp(*name, "brstack") == 0))
			options.fields = more;
	}
	return script_write(trial->recording, trial->cache, &options, trial->to);
}

static struct error *inject(const struct trial *trial)
{
	const struct inject_options options = {
		.shape = { .is_pipe_layout = trial->choice & 1,
			   .has_converted_samples = trial->choice & 2,
			   .is_compressed = trial->choice & 4 },
		.adds_build_ids = trial->choice & 8,
		.selection = trial->selection,
	};
	return inject_write(trial->recording, trial->cache, &options, trial->to);
}

static struct error *print(const struct trial *trial, enum printer printer, struct buffer *text)
{
	header_text_append(text, trial->recording, true);
	switch (printer) {
	case DUMP:
		return raw_dump_write(trial->recording, trial->to);
	case STATS:
		return record_stats_append(trial->recording, NULL, text);
	case BUILD_IDS:
		return build_id_list(trial->recording, trial->cache, &trial->selection,
				     trial->choice & 1, NULL, text);
	case SCRIPT:
		return print_script(trial);
	default:
		return inject(trial);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	make_standard_input(data, size, false);
	SCOPED(run_destroy) struct run *run = NULL;
	g_assert(!run_create(1, &run));
	SCOPED(recording_destroy) struct recording *recording = NULL;
	SCOPED(error_destroy) struct error *err = recording_open(run, "-", &recording);
	if (err)
		return 0;
	// No path that the input names may lead to a file.
	const struct symcache_options nowhere = { .symfs = "/dev/null",
						  .buildid_dir = "/dev/null" };
	SCOPED(symcache_destroy) struct symcache *cache = symcache_create(run, &nowhere);
	SCOPED(filter_destroy) struct filter *filter = NULL;
	g_assert(!filter_create((const char *[FILTER_KEY_COUNT]){ 0 }, &filter));
	const struct trial trial = {
		.recording = recording,
		.cache = cache,
		.selection = { .filter = filter, .unwind.max_stack = DEFAULT_MAX_STACK },
		.to = { memfd_create("output", 0), "the output" },
		.choice = data[size - 1] / PRINTER_COUNT,
	};
	enum printer printer = data[size - 1] % PRINTER_COUNT;
	struct buffer text = { 0 };
	err = print(&trial, printer, &text);
	check_text((struct bytes){ text.data, text.size });
	buffer_deinit(&text);

	g_autoptr(GMappedFile) written = g_mapped_file_new_from_fd(trial.to.fd, FALSE, NULL);
	close(trial.to.fd);
	if (printer != INJECT)
		check_text(mapped_file_contents(written));
	else if (!err)
		check_recording(run, mapped_file_contents(written));
	return 0;
}
