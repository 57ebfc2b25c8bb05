// Inputs are added to the sum as they are read, so memory follows the result and not their number.
#include "cli/load.h"

#include <sys/stat.h>

#include "cli/inputs.h"
#include "cli/load_part.h"
#include "cli/process/overwrite.h"
#include "cli/shard.h"
#include "profile/diff/builds.h"
#include "profile/narrow.h"
#include "profile/sum/ledger.h"

// Smaller saved profiles are read side by side, one to a worker; larger ones by all workers at
// once.
#define SMALL_FILE_BYTES (1 << 20)

static struct {
	char *shard;
	int keeps_going;
} typed;

const struct poptOption input_option_table[] = {
	{ "shard", 0, POPT_ARG_STRING, &typed.shard, 0,
	  "take only part I of N of the recording or the list", "I/N" },
	{ "keep-going", 0, POPT_ARG_NONE, &typed.keeps_going, 0,
	  "leave out inputs that cannot be read, with a warning", NULL },
	POPT_TABLEEND,
};

struct input {
	const char *path;
	struct profile_part part;
	struct error *err;
};

struct loader {
	struct session *session;
	struct profile_request request;
	bool traces_are_default; // Wanted only if all events are tracepoints.
	const GPtrArray *paths;
	struct shard shard;

	struct profile_sum *sum;
	struct ledger *ledger;
	unsigned needs_of_any; // Of enum profile_needs: what at least one input had.
	GArray *batch;	       // Of struct input: small saved profiles. Each is filled by one task.
};

static bool has_only_tracepoints(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->event_count; i++)
		if (!profile->events[i].is_tracepoint && !profile->events[i].is_dummy)
			return false;
	return true;
}

// True if branches were asked for, and none of its events recorded them.
static bool lacks_branches(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->event_count; i++)
		if (profile->events[i].has_branches)
			return false;
	return profile->needs & NEEDS_BRANCHES;
}

// Uses up the input's part or error.
static struct error *add_input(struct loader *loader, struct input *input)
{
	if (input->err && (!typed.keeps_going || input->err->kind != ERROR_FAILED))
		return TAKE(input->err);
	if (input->err) {
		warnings_add(loader->session->run->warnings, WARNING_DAMAGE, "%s; it is left out",
			     input->err->message);
		g_clear_pointer(&input->err, error_destroy);
		return NULL;
	}
	if (loader->traces_are_default && !has_only_tracepoints(input->part.profile))
		input->part.profile->needs &= ~(unsigned)NEEDS_TRACES;
	if (lacks_branches(input->part.profile))
		warnings_add(loader->session->run->warnings, WARNING_NOTICE,
			     "%s adds nothing, as it has no branches", input_name(input->path));
	loader->needs_of_any |= input->part.profile->needs;
	ledger_add(loader->ledger, &input->part.origins, input_name(input->path));
	profile_sum_add(loader->sum, &input->part);
	profile_part_deinit(&input->part);
	timings_end_pass(loader->session->run->timings, "add up");
	return NULL;
}

static void read_in_batch(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	const struct loader *loader = context;
	struct input *input = &g_array_index(loader->batch, struct input, index);
	struct pool *pool = loader->batch->len == 1 ? loader->session->run->pool : NULL;
	input->err = load_saved(loader->session, input->path, &loader->request, pool, &input->part);
}

static struct error *add_batch(struct loader *loader)
{
	const struct run *run = loader->session->run;
	if (!loader->batch->len)
		return NULL;
	if (loader->batch->len == 1)
		read_in_batch(loader, 0, 0);
	else
		pool_for(run->pool, loader->batch->len, read_in_batch, loader);
	timings_end_pass(run->timings, "read saved profiles");
	struct error *err = NULL;
	for (unsigned i = 0; !err && i < loader->batch->len; i++)
		err = add_input(loader, &g_array_index(loader->batch, struct input, i));
	g_array_set_size(loader->batch, 0);
	return err;
}

static void clear_input(void *data)
{
	struct input *input = data;
	profile_part_deinit(&input->part);
	g_clear_pointer(&input->err, error_destroy);
}

static struct error *add_saved(struct loader *loader, const char *path)
{
	struct stat status;
	bool is_small = stat(path, &status) == 0 && status.st_size < SMALL_FILE_BYTES;
	session_note_input(loader->session, path);
	struct error *err = is_small ? NULL : add_batch(loader);
	if (err)
		return err;
	g_array_append_val(loader->batch, (struct input){ .path = path });
	bool is_full = loader->batch->len == pool_size(loader->session->run->pool);
	return is_small && !is_full ? NULL : add_batch(loader);
}

static struct error *add_recording(struct loader *loader, const char *path, struct shard shard)
{
	struct input input = { .path = path };
	input.err = load_recording(loader->session, path, &loader->request, shard, &input.part);
	return add_input(loader, &input);
}

// A list is dealt out file by file. If it is too short for that, its recordings are cut up.
static struct error *add_share(struct loader *loader)
{
	const GPtrArray *paths = loader->paths;
	struct shard shard = loader->shard;
	bool cuts = paths->len < shard.count, is_saved = false;
	struct error *err = NULL;
	for (unsigned i = 0; !err && i < paths->len; i++) {
		bool is_ours = i % shard.count == shard.index;
		if (!is_ours && !cuts)
			continue;
		is_saved = input_is_saved(paths->pdata[i]);
		if (!is_saved)
			err = add_recording(loader, paths->pdata[i],
					    cuts ? shard : (struct shard){ .count = 1 });
		else if (is_ours)
			err = add_saved(loader, paths->pdata[i]);
	}
	// The shards of a lone recording say what they are of, whatever its path.
	if (shard.count > 1 && (paths->len > 1 || is_saved)) {
		shard.whole = shard_whole_of_list(paths);
		ledger_add(loader->ledger, &(struct origins){ .shards = &shard, .shard_count = 1 },
			   "the list of inputs");
	}
	return err ?: add_batch(loader);
}

static struct error *close_ledger(const struct loader *loader, enum shard_rule rule,
				  struct profile_part *part)
{
	struct warnings *warnings = loader->session->run->warnings;
	struct error *err =
		ledger_close(loader->ledger, warnings, &part->profile->arena, &part->origins);
	if (err || rule == SHARDS_OPTIONAL || loader->shard.count > 1)
		return err;
	SCOPED(error_destroy) struct error *missing = ledger_missing_shards(loader->ledger);
	if (!part->profile->event_count)
		return TAKE(missing)
			       ?: error_format("no input could be read, or none has an event");
	if (!missing || rule == SHARDS_REQUIRED || loader->paths->len > 1)
		return TAKE(missing);
	warnings_add(warnings, WARNING_NOTICE, "the totals are of a part: %s", missing->message);
	return NULL;
}

// Branches stand in for samples, so they are a default only for a recording on its own.
static void settle_default_keys(struct loader *loader)
{
	struct profile_request *request = &loader->request;
	unsigned wanted = request->needs | request->optional;
	loader->traces_are_default = wanted & NEEDS_DEFAULT_KEYS && !(wanted & NEEDS_TRACES);
	request->needs &= ~(unsigned)NEEDS_DEFAULT_KEYS;
	request->optional &= ~(unsigned)NEEDS_DEFAULT_KEYS;
	if (loader->traces_are_default && !loader->session->filters.off_cpu)
		request->optional |= NEEDS_TRACES;
}

static struct error *sum_paths(struct loader *loader, struct sum_options options,
			       enum shard_rule rule, struct profile_part *ret)
{
	settle_default_keys(loader);
	options.needs = loader->request.needs | loader->request.optional;
	SCOPED(profile_sum_destroy)
	struct profile_sum *sum = profile_sum_create(loader->session->run, &options);
	g_autofree char *narrowing = shard_narrowing_options(loader->session, &options);
	SCOPED(ledger_destroy) struct ledger *ledger = ledger_create(narrowing);
	g_autoptr(GArray) batch = g_array_new(FALSE, FALSE, sizeof(struct input));
	g_array_set_clear_func(batch, clear_input);
	loader->sum = sum;
	loader->ledger = ledger;
	loader->batch = batch;
	struct error *err = add_share(loader);
	if (err)
		return err;

	*ret = profile_sum_finish(sum);
	if (options.is_for_saving && loader->needs_of_any & options.needs & ~ret->profile->needs)
		warnings_add(loader->session->run->warnings, WARNING_NOTICE,
			     "thread, cgroup and trace labels are saved only if all inputs have "
			     "them, and some do not");
	if (!options.is_for_saving && ledger_source_count(ledger) > 1)
		profile_join_builds(ret->profile);
	if (loader->session->filters.shares_are_relative)
		profile_retotal(ret->profile);
	err = close_ledger(loader, rule, ret);
	if (err)
		profile_part_deinit(ret);
	timings_end_pass(loader->session->run->timings, "add up");
	return err;
}

// Only now are the lists known, as one that is a pipe can be read just once.
static struct error *spare_inputs(const struct session *session, const char *const *words,
				  const GPtrArray *paths)
{
	if (!session->output)
		return NULL;
	struct error *err = NULL;
	for (; !err && *words; words++)
		if (**words == '@')
			err = output_spares_input(session->output, *words + 1);
	return err ?: output_spares_paths(session->output, paths);
}

static bool mixes_in_saved(const GPtrArray *paths)
{
	for (unsigned i = 0; paths->len > 1 && i < paths->len; i++)
		if (input_is_saved(paths->pdata[i]))
			return true;
	return false;
}

struct error *load_sum(struct session *session, const char *const *inputs,
		       const struct profile_request *request, const struct sum_options *options,
		       enum shard_rule rule, struct profile_part *ret)
{
	g_autoptr(GPtrArray) paths = NULL;
	struct loader loader = { .session = session, .request = *request };
	struct error *err =
		shard_parse(typed.shard, &loader.shard) ?: inputs_expand(inputs, &paths);
	err = err ?: spare_inputs(session, inputs, paths);
	if (!err && !session->uses_kernel_offsets)
		session->uses_kernel_offsets = mixes_in_saved(paths);
	g_autofree char *reading = shard_reading_options(session);
	loader.shard.options = reading;
	loader.paths = paths;
	return err ?: sum_paths(&loader, *options, rule, ret);
}

// There is nothing to add it to, so it is not copied.
static struct error *load_lone_recording(struct session *session, const char *path,
					 const struct profile_request *request,
					 struct profile_part *ret)
{
	struct shard shard;
	struct error *err = shard_parse(typed.shard, &shard);
	err = err ?: load_recording(session, path, request, shard, ret);
	if (!err && session->filters.shares_are_relative)
		profile_retotal(ret->profile);
	return err;
}

// `path` is NULL for the inputs of -i.
static void warn_of_no_samples(struct session *session, const char *path,
			       const struct profile *profile)
{
	const char *cause = "the recording has no samples";
	if (!filter_is_empty(session->filters.filter))
		cause = "no sample passes the filters";
	else if (profile->needs & NEEDS_BRANCHES)
		cause = "no sample holds a branch";
	else if (session->filters.off_cpu)
		cause = "the recording has no sleeps";
	warnings_add(session->run->warnings, WARNING_NOTICE, "%s%s%s", path ?: "", path ? ": " : "",
		     cause);
}

struct error *load_profile(struct session *session, const char *path,
			   const struct profile_request *request, const struct profile **ret)
{
	const char *const only[] = { path, NULL };
	const char *const *inputs = path ? only : session->options->inputs;
	struct profile_part part = { 0 };
	struct error *err = inputs[1] || inputs[0][0] == '@' || input_is_saved(inputs[0])
				    ? load_sum(session, inputs, request, &(struct sum_options){ 0 },
					       SHARDS_EXPECTED, &part)
				    : load_lone_recording(session, inputs[0], request, &part);
	if (err)
		return err;
	session_own(session, part.profile, (GDestroyNotify)profile_destroy);
	*ret = part.profile;
	if (!part.profile->event_count)
		return error_format("this shard holds none of the inputs");
	if (lacks_branches(part.profile))
		return error_format("%s%sno branches were recorded; record with 'perf record -b'",
				    path ?: "", path ? ": " : "");
	if (!part.profile->entry_count)
		warn_of_no_samples(session, path, part.profile);
	return NULL;
}
