// Inputs are added to the sum as they are read, so memory follows the result and not their number.
#include "load/load.h"

#include <sys/stat.h>

#include "load/inputs.h"
#include "load/load_part.h"
#include "load/shard.h"
#include "profile/diff/builds.h"
#include "profile/functions/namesakes.h"
#include "profile/narrow.h"
#include "profile/sum/ledger.h"

// Smaller saved profiles are read side by side, one to a worker; larger ones by all workers at
// once.
#define SMALL_FILE_BYTES (1 << 20)

struct input {
	const char *path;
	struct profile_part part;
	struct error *err;
};

// One sum in the making.
struct adder {
	struct loader *loader;
	struct view_needs needs;
	bool traces_are_default; // Wanted only if all events are tracepoints.
	const GPtrArray *paths;
	struct shard shard;

	struct profile_sum *sum;
	struct ledger *ledger;
	struct dimension_list of_any; // Those that at least one input had.
	GArray *batch; // Of struct input: small saved profiles. Each is filled by one task.
};

// True if branches were asked for, and none of its events recorded them.
static bool lacks_branches(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->event_count; i++)
		if (profile->events[i].has_branches)
			return false;
	return profile->needs & NEEDS_BRANCHES;
}

struct error *load_excuse(const struct loader *loader, struct error *err)
{
	if (!err || !loader->request->keeps_going || err->kind != ERROR_FAILED)
		return err;
	warnings_add(loader->run->warnings, WARNING_DAMAGE, "%s; it is left out", err->message);
	error_destroy(err);
	return NULL;
}

// Uses up the input's part or error.
static struct error *add_input(struct adder *adder, struct input *input)
{
	if (input->err)
		return load_excuse(adder->loader, TAKE(input->err));
	if (adder->traces_are_default && !profile_has_only_tracepoints(input->part.profile))
		dimension_list_remove(&input->part.profile->dimensions, DIMENSION(TRACE));
	if (lacks_branches(input->part.profile))
		warnings_add(adder->loader->run->warnings, WARNING_NOTICE,
			     "%s adds nothing, as it has no branches", input_name(input->path));
	dimension_list_add_all(&adder->of_any, &input->part.profile->dimensions);
	ledger_add(adder->ledger, &input->part.origins, input_name(input->path));
	profile_sum_add(adder->sum, &input->part);
	profile_part_deinit(&input->part);
	timings_end_pass(adder->loader->run->timings, "add up");
	return NULL;
}

static void read_in_batch(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	const struct adder *adder = context;
	struct input *input = &g_array_index(adder->batch, struct input, index);
	struct pool *pool = adder->batch->len == 1 ? adder->loader->run->pool : NULL;
	input->err = load_saved(adder->loader, input->path, &adder->needs, pool, &input->part);
}

static struct error *add_batch(struct adder *adder)
{
	const struct run *run = adder->loader->run;
	if (!adder->batch->len)
		return NULL;
	if (adder->batch->len == 1)
		read_in_batch(adder, 0, 0);
	else
		pool_for(run->pool, adder->batch->len, read_in_batch, adder);
	timings_end_pass(run->timings, "read saved profiles");
	struct error *err = NULL;
	for (unsigned i = 0; !err && i < adder->batch->len; i++)
		err = add_input(adder, &g_array_index(adder->batch, struct input, i));
	g_array_set_size(adder->batch, 0);
	return err;
}

static void clear_input(void *data)
{
	struct input *input = data;
	profile_part_deinit(&input->part);
	g_clear_pointer(&input->err, error_destroy);
}

static struct error *add_saved(struct adder *adder, const char *path)
{
	struct stat status;
	bool is_small = stat(path, &status) == 0 && status.st_size < SMALL_FILE_BYTES;
	if (adder->loader->hooks.on_input)
		adder->loader->hooks.on_input(path, NULL);
	struct error *err = is_small ? NULL : add_batch(adder);
	if (err)
		return err;
	g_array_append_val(adder->batch, (struct input){ .path = path });
	bool is_full = adder->batch->len == pool_size(adder->loader->run->pool);
	return is_small && !is_full ? NULL : add_batch(adder);
}

static struct error *add_recording(struct adder *adder, const char *path, struct shard shard)
{
	struct input input = { .path = path };
	input.err = load_recording(adder->loader, path, &adder->needs, shard, &input.part);
	return add_input(adder, &input);
}

// A list is dealt out file by file. If it is too short for that, its recordings are cut up.
static struct error *add_share(struct adder *adder)
{
	const GPtrArray *paths = adder->paths;
	struct shard shard = adder->shard;
	bool cuts = paths->len < shard.count, is_saved = false;
	struct error *err = NULL;
	for (unsigned i = 0; !err && i < paths->len; i++) {
		bool is_ours = i % shard.count == shard.index;
		if (!is_ours && !cuts)
			continue;
		is_saved = input_is_saved(paths->pdata[i]);
		if (!is_saved)
			err = add_recording(adder, paths->pdata[i],
					    cuts ? shard : (struct shard){ .count = 1 });
		else if (is_ours)
			err = add_saved(adder, paths->pdata[i]);
	}
	// The shards of a lone recording say what they are of, whatever its path.
	if (shard.count > 1 && (paths->len > 1 || is_saved)) {
		shard.whole = shard_whole_of_list(paths);
		ledger_add(adder->ledger, &(struct origins){ .shards = &shard, .shard_count = 1 },
			   "the list of inputs");
	}
	return err ?: add_batch(adder);
}

static struct error *close_ledger(const struct adder *adder, enum shard_rule rule,
				  struct profile_part *part)
{
	struct warnings *warnings = adder->loader->run->warnings;
	struct error *err =
		ledger_close(adder->ledger, warnings, &part->profile->arena, &part->origins);
	if (err || rule == SHARDS_OPTIONAL || adder->shard.count > 1)
		return err;
	SCOPED(error_destroy) struct error *missing = ledger_missing_shards(adder->ledger);
	if (!part->profile->event_count)
		return TAKE(missing)
			       ?: error_format("no input could be read, or none has an event");
	if (!missing || rule == SHARDS_REQUIRED || adder->paths->len > 1)
		return TAKE(missing);
	warnings_add(warnings, WARNING_NOTICE, "the totals are of a part: %s", missing->message);
	return NULL;
}

// Branches stand in for samples, so they are a default only for a recording on its own.
static void settle_default_keys(struct adder *adder)
{
	struct view_needs *needs = &adder->needs;
	unsigned wanted = needs->required | needs->optional;
	adder->traces_are_default =
		wanted & NEEDS_DEFAULT_KEYS &&
		!dimension_list_has(&needs->required_dimensions, DIMENSION(TRACE));
	needs->required &= ~(unsigned)NEEDS_DEFAULT_KEYS;
	needs->optional &= ~(unsigned)NEEDS_DEFAULT_KEYS;
	if (adder->traces_are_default && !adder->loader->request->off_cpu &&
	    !adder->loader->request->span.enter)
		dimension_list_add(&needs->optional_dimensions, DIMENSION(TRACE));
}

static struct error *sum_paths(struct adder *adder, struct sum_options options,
			       enum shard_rule rule, struct profile_part *ret)
{
	settle_default_keys(adder);
	options.needs = adder->needs.required | adder->needs.optional;
	options.dimensions = view_dimensions(&adder->needs);
	SCOPED(profile_sum_destroy)
	struct profile_sum *sum = profile_sum_create(adder->loader->run, &options);
	g_autofree char *narrowing = shard_narrowing_options(adder->loader->request, &options);
	SCOPED(ledger_destroy) struct ledger *ledger = ledger_create(narrowing);
	g_autoptr(GArray) batch = g_array_new(FALSE, FALSE, sizeof(struct input));
	g_array_set_clear_func(batch, clear_input);
	adder->sum = sum;
	adder->ledger = ledger;
	adder->batch = batch;
	struct error *err = add_share(adder);
	if (err)
		return err;

	*ret = profile_sum_finish(sum);
	dimension_list_intersect(&adder->of_any, &options.dimensions);
	if (options.is_for_saving && adder->of_any.count > ret->profile->dimensions.count)
		warnings_add(adder->loader->run->warnings, WARNING_NOTICE,
			     "thread, cgroup and trace labels are saved only if all inputs have "
			     "them, and some do not");
	if (!options.is_for_saving)
		tell_namesakes_apart(adder->loader->run->pool, &ret->profile, 1);
	if (!options.is_for_saving && ledger_source_count(ledger) > 1)
		profile_join_builds(ret->profile);
	if (adder->loader->request->shares_are_relative)
		profile_retotal(ret->profile);
	err = close_ledger(adder, rule, ret);
	if (err)
		profile_part_deinit(ret);
	timings_end_pass(adder->loader->run->timings, "add up");
	return err;
}

// Only now are the lists known, as one that is a pipe can be read just once.
static struct error *vet_inputs(const struct load_hooks *hooks, const char *const *words,
				const GPtrArray *paths)
{
	if (!hooks->vet_input)
		return NULL;
	struct error *err = NULL;
	for (; !err && *words; words++)
		if (**words == '@')
			err = hooks->vet_input(hooks->context, *words + 1);
	for (unsigned i = 0; !err && i < paths->len; i++)
		err = hooks->vet_input(hooks->context, paths->pdata[i]);
	return err;
}

struct error *load_paths(const struct loader *loader, const char *const *inputs, GPtrArray **ret)
{
	return inputs_expand(inputs, ret) ?: vet_inputs(&loader->hooks, inputs, *ret);
}

static bool mixes_in_saved(const GPtrArray *paths)
{
	for (unsigned i = 0; paths->len > 1 && i < paths->len; i++)
		if (input_is_saved(paths->pdata[i]))
			return true;
	return false;
}

struct error *load_sum(struct loader *loader, const char *const *inputs,
		       const struct view_needs *needs, const struct sum_options *options,
		       enum shard_rule rule, struct profile_part *ret)
{
	g_autoptr(GPtrArray) paths = NULL;
	struct error *err = load_paths(loader, inputs, &paths);
	if (err)
		return err;
	if (!needs->kernel_offsets && !loader->has_mixed_in_saved)
		loader->has_mixed_in_saved = mixes_in_saved(paths);
	struct adder adder = { loader, *needs, .paths = paths, .shard = loader->request->shard };
	adder.needs.follower = NULL;
	adder.needs.kernel_offsets |= loader->has_mixed_in_saved;
	g_autofree char *reading = shard_reading_options(loader->request);
	adder.shard.options = reading;
	return sum_paths(&adder, *options, rule, ret);
}

// There is nothing to add it to, so it is not copied.
static struct error *load_lone_recording(struct loader *loader, const char *path,
					 const struct view_needs *needs, struct profile_part *ret)
{
	struct view_needs matched = *needs;
	matched.kernel_offsets |= loader->has_mixed_in_saved;
	struct error *err = load_recording(loader, path, &matched, loader->request->shard, ret);
	if (err)
		return err;
	tell_namesakes_apart(loader->run->pool, &ret->profile, 1);
	if (loader->request->shares_are_relative)
		profile_retotal(ret->profile);
	return NULL;
}

void load_warn_of_no_samples(struct loader *loader, const char *path, const struct profile *profile)
{
	const char *cause = "the recording has no samples";
	if (!filter_is_empty(loader->request->filter))
		cause = "no sample passes the filters";
	else if (profile->needs & NEEDS_BRANCHES)
		cause = "no sample holds a branch";
	else if (loader->request->off_cpu)
		cause = "the recording has no sleeps";
	else if (loader->request->span.enter)
		cause = "the recording has no spans";
	warnings_add(loader->run->warnings, WARNING_NOTICE, "%s%s%s", path ?: "", path ? ": " : "",
		     cause);
}

struct error *load_profile(struct loader *loader, const char *path, const struct view_needs *needs,
			   const struct profile **ret)
{
	const char *const only[] = { path, NULL };
	const char *const *inputs = path ? only : loader->request->inputs;
	struct profile_part part = { 0 };
	struct error *err = inputs[1] || inputs[0][0] == '@' || input_is_saved(inputs[0])
				    ? load_sum(loader, inputs, needs, &(struct sum_options){ 0 },
					       SHARDS_EXPECTED, &part)
				    : load_lone_recording(loader, inputs[0], needs, &part);
	if (err)
		return err;
	loader_keep(loader, part.profile, (GDestroyNotify)profile_destroy);
	*ret = part.profile;
	if (!part.profile->event_count)
		return error_format("this shard holds none of the inputs");
	if (lacks_branches(part.profile))
		return error_format("%s%sno branches were recorded; record with 'perf record -b'",
				    path ?: "", path ? ": " : "");
	if (!part.profile->entry_count)
		load_warn_of_no_samples(loader, path, part.profile);
	return NULL;
}

void load_match_names(struct loader *loader, const struct profile *const *profiles, size_t count)
{
	// They are the loader's own, and no view has read them yet.
	tell_namesakes_apart(loader->run->pool, (struct profile *const *)profiles, count);
}
