#include "load/load_part.h"

#include "base/advice.h"
#include "base/containers/hash_index.h"
#include "dimension/field_dimension.h"
#include "ingest/open_recording.h"
#include "load/follow.h"
#include "load/inputs.h"
#include "merge/aggregate.h"
#include "pprof/pprof.h"
#include "profile/kernel_offsets.h"
#include "profile/narrow.h"
#include "profile/saved_fields.h"

#define FINGERPRINT_END_BYTES ((size_t)64 << 10)

static void add_hash(struct buffer *hashes, const void *data, size_t size)
{
	uint64_t hash = size ? hash_bytes(data, size) : 0;
	buffer_append(hashes, &hash, sizeof(hash));
}

// The ids of events, the times and the command line all differ between two recordings, and they are
// at the file's ends.
uint64_t recording_fingerprint(const struct recording *recording)
{
	struct buffer hashes = { 0 };
	add_hash(&hashes, &recording->total_size, sizeof(recording->total_size));
	for (size_t i = 0; i < recording->events.all.count; i++) {
		const struct event *event = &recording->events.all.items[i];
		add_hash(&hashes, event->ids.items, event->ids.count * sizeof(uint64_t));
	}
	for (size_t i = 0; i < FEATURE_COUNT; i++)
		add_hash(&hashes, recording->features[i].data, recording->features[i].size);
	if (recording->file) {
		const char *contents = g_mapped_file_get_contents(recording->file);
		size_t size = g_mapped_file_get_length(recording->file);
		size_t end = MIN(size, FINGERPRINT_END_BYTES);
		add_hash(&hashes, contents, end);
		add_hash(&hashes, contents + size - end, end);
	}
	uint64_t hash = hash_bytes(hashes.data, hashes.size);
	buffer_deinit(&hashes);
	return hash;
}

// Another version may cut a recording elsewhere, so its shards must not pass for ours.
static struct origins origins_of(uint64_t source, struct shard shard, struct arena *arena)
{
	shard.whole = source ^ hash_bytes(FASTREPORT_VERSION, strlen(FASTREPORT_VERSION));
	return (struct origins){
		.sources = arena_copy(arena, &source, sizeof(source)),
		.source_count = shard.index == 0,
		.shards = arena_copy(arena, &shard, sizeof(shard)),
		.shard_count = shard.count > 1,
	};
}

static void hide(const struct request *request, const struct view_needs *needs,
		 struct profile *profile)
{
	profile_hide_frames(profile, request->filter);
	if (needs->kernel_offsets)
		profile_use_kernel_offsets(profile);
}

// A view that can do without states and wakers gets them only if wall-clock time was asked for.
static void choose_wall_time(const struct request *request, const struct view_needs *needs,
			     struct aggregate_options *options)
{
	options->needs |= request->wall;
	bool is_wall = options->needs & NEEDS_OF_WALL_TIME;
	FOR_EACH_DIMENSION (row, &needs->optional_dimensions) {
		bool is_of_one_event = row == DIMENSION(TRACE) || row == DIMENSION(FIELDS);
		if (is_wall ? is_of_one_event : row->needs & NEEDS_OF_WALL_TIME)
			dimension_list_remove(&options->dimensions, row);
	}
	dimension_list_add_all(&options->dimensions, &needs->required_dimensions);
}

struct error *load_open_recording(struct loader *loader, struct recording *recording,
				  const struct view_needs *needs, struct shard shard,
				  struct progress *progress, struct profile **ret)
{
	struct aggregate_options options = {
		.needs = needs->required | needs->optional,
		.dimensions = view_dimensions(needs),
		.time_quantum = needs->time_quantum,
		.levels = needs->levels,
		.split_by_cpu = loader->request->split_by_cpu,
		.off_cpu = loader->request->off_cpu,
		.span = loader->request->span,
		.shard = shard.index,
		.shard_count = shard.count > 1 ? shard.count : 0,
		.selection = request_selection(loader->request),
		.progress = progress,
	};
	choose_wall_time(loader->request, needs, &options);
	if (needs->follower)
		return follow_recording(loader, recording, needs, &options, ret);
	recording_may_wait_for_end(recording);
	return aggregate_recording(recording, loader_symcache(loader, needs->detail), &options,
				   ret);
}

static struct error *load_with_progress(struct loader *loader, struct recording *recording,
					const struct view_needs *needs, struct shard shard,
					struct profile **ret)
{
	const struct load_hooks *hooks = &loader->hooks;
	struct error *err =
		load_open_recording(loader, recording, needs, shard,
				    hooks->start_progress ? hooks->start_progress() : NULL, ret);
	if (hooks->end_progress)
		hooks->end_progress();
	return err;
}

// A file whose rounds turn out not to hold is read once more, without them.
static struct error *load_in_order(struct loader *loader, struct recording *recording,
				   const struct view_needs *needs, struct shard shard,
				   struct profile **ret)
{
	if (recording->can_be_read_again && !loader->request->ignores_rounds)
		recording->lateness = LATENESS_REFUSED;
	struct error *err = load_with_progress(loader, recording, needs, shard, ret);
	if (!recording->has_failed_by_lateness || !recording->can_be_read_again)
		return err;
	error_destroy(err);
	SCOPED(recording_destroy) struct recording *again = NULL;
	err = recording_open_again(loader->run, recording, &again);
	err = err ?: loader_prepare_recording(loader, again);
	if (err)
		return err;
	again->lateness = LATENESS_AWAITED;
	return load_with_progress(loader, again, needs, shard, ret);
}

struct error *load_recording(struct loader *loader, const char *path,
			     const struct view_needs *needs, struct shard shard,
			     struct profile_part *ret)
{
	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct error *err = loader_open_recording(loader, path, &recording);
	if (err)
		return err;
	if (needs->on_recording)
		needs->on_recording(needs->context, recording);
	uint64_t source = recording_fingerprint(recording);
	struct profile *profile;
	err = load_in_order(loader, recording, needs, shard, &profile);
	if (err)
		return err;
	hide(loader->request, needs, profile);
	*ret = (struct profile_part){ profile,
				      .origins = origins_of(source, shard, &profile->arena) };
	return NULL;
}

// `label` is NULL for what is never saved.
static struct error *saved_profile_lacks(const char *what, const char *label)
{
	const char *advice = label ? advice_text(ADVICE_SAVE_WITH_LABEL) : "";
	return error_format(
		"this view needs %s, which the saved profile lacks; use the recording%s%s", what,
		advice, *advice ? label : "");
}

static struct error *check_needs(const struct profile *profile, const struct view_needs *needs)
{
	if (needs->required & NEEDS_MOMENTS)
		return saved_profile_lacks("the times of samples", NULL);
	if (needs->required & (NEEDS_BRANCHES | NEEDS_BRANCH_HISTORY))
		return saved_profile_lacks("branches", NULL);
	if (needs->required & NEEDS_ACCESS_COSTS)
		return saved_profile_lacks("the costs of accesses", NULL);
	FOR_EACH_DIMENSION (row, &needs->required_dimensions)
		if (row->saving == SAVED_NEVER)
			return saved_profile_lacks(row->what, NULL);
	FOR_EACH_DIMENSION (row, &needs->required_dimensions)
		if (!profile_has(profile, row))
			return saved_profile_lacks(row->what, dimension_group(row));
	return NULL;
}

static struct error *check_wall_time(unsigned needs, const struct profile *profile)
{
	bool wants_wakers = needs & NEEDS_WAKER_STACKS;
	bool fits = !(needs & NEEDS_OF_WALL_TIME) || !profile->event_count;
	for (uint32_t i = 0; i < profile->event_count; i++)
		fits |= strcmp(profile->events[i].name, WAKERS_EVENT_NAME) == 0 ||
			(!wants_wakers && strcmp(profile->events[i].name, WALL_EVENT_NAME) == 0);
	if (fits)
		return NULL;
	return error_format(
		"this view needs %s, which the saved profile lacks; use the recording%s",
		wants_wakers ? "the stacks of wakers" : "wall-clock time",
		advice_text(wants_wakers ? ADVICE_SAVE_WAKERS : ADVICE_SAVE_WALL));
}

static struct error *check_recording_filter(const struct recording_filter *filter)
{
	if (switch_is_wanted(&filter->switches))
		return saved_profile_lacks("the order of samples", NULL);
	return filter->has_socket ? saved_profile_lacks("the sockets of CPUs", NULL) : NULL;
}

static struct error *check_events(const struct loader *loader, const struct profile *profile,
				  const char *name)
{
	bool is_off_cpu = false, has_spans = false, is_admitted = false;
	g_autoptr(GString) names = g_string_new(NULL);
	for (uint32_t i = 0; i < profile->event_count; i++) {
		const char *event = profile->events[i].name;
		is_off_cpu |= strcmp(event, "off-cpu") == 0;
		has_spans |=
			loader->request->span.enter && span_names_fit(loader->request->span, event);
		is_admitted |= filter_admits_event(loader->request->filter, event);
		g_string_append_printf(names, "%s%s", i ? ", " : "", event);
	}
	if (!is_admitted && profile->event_count)
		warnings_add(loader->run->warnings, WARNING_NOTICE,
			     "%s names no event of %s, which has %s", filter_key_name(FILTER_EVENT),
			     name, names->str);
	if (loader->request->off_cpu && !is_off_cpu && profile->event_count)
		return error_format("%s needs context switches, which the saved profile "
				    "lacks; use the recording%s",
				    setting_name(SETTING_OFF_CPU),
				    advice_text(ADVICE_SAVE_OFF_CPU));
	if (loader->request->span.enter && !has_spans && profile->event_count)
		return error_format(
			"%s needs each event's time, which the saved profile lacks; use "
			"the recording%s",
			setting_name(SETTING_SPAN), advice_text(ADVICE_SAVE_SPANS));
	return NULL;
}

static void warn_of_idle_options(const struct loader *loader, const struct view_needs *needs)
{
	if (loader->request->symbols.demangling != DEMANGLE_NAMES)
		warnings_add(loader->run->warnings, WARNING_NOTICE,
			     "the names in a saved profile stay as they were demangled on saving");
	if (needs->on_recording)
		warnings_add(loader->run->warnings, WARNING_NOTICE,
			     "a saved profile lacks the header of its recording");
}

// What is asked of single fields is answered from the label that has them all.
static struct dimension_list dimensions_to_read(const struct request *request,
						const struct view_needs *needs)
{
	struct dimension_list all = view_dimensions(needs);
	bool needs_fields = request->weight || filter_where(request->filter);
	FOR_EACH_DIMENSION (row, &all)
		needs_fields |= field_dimension_of(row) != NULL;
	if (needs_fields)
		dimension_list_add(&all, DIMENSION(FIELDS));
	return all;
}

static struct error *use_fields(const struct loader *loader, struct profile *profile,
				const char *name)
{
	if (!profile_has_tracepoints(profile))
		dimension_list_add(&profile->dimensions, DIMENSION(FIELDS));
	const struct field_wishes wishes = { filter_where(loader->request->filter),
					     loader->request->weight, name, loader->run->warnings };
	return profile_use_fields(profile, &wishes);
}

struct error *load_saved(const struct loader *loader, const char *path,
			 const struct view_needs *needs, struct pool *pool,
			 struct profile_part *ret)
{
	const struct request *request = loader->request;
	const struct filter *filter = request->filter;
	const struct pprof_reading reading = {
		.name = input_name(path),
		.inlines = request->symbols.inlines &&
			   (needs->detail & DETAIL_INLINES || filter_reads_frames(filter)),
		.lines = needs->detail & DETAIL_LINES,
		.max_stack = request->cuts_saved_stacks ? request->max_stack : UINT32_MAX,
		.pool = pool,
		.dimensions = dimensions_to_read(request, needs),
	};
	g_autoptr(GBytes) file = NULL;
	struct error *err = input_read_whole(path, &file);
	if (!err)
		err = pprof_read(
			(struct bytes){ g_bytes_get_data(file, NULL), g_bytes_get_size(file) },
			&reading, ret);
	if (err)
		return error_wrap(err, "cannot read %s", reading.name);

	err = use_fields(loader, ret->profile, reading.name);
	err = err ?: check_wall_time(request->wall | needs->required, ret->profile);
	err = err ?: check_needs(ret->profile, needs);
	err = err ?: check_recording_filter(&request->recording_filter);
	err = err ?: check_events(loader, ret->profile, reading.name);
	err = err ?: profile_narrow(ret->profile, filter);
	if (err) {
		profile_part_deinit(ret);
		return error_wrap(err, "cannot use %s", reading.name);
	}
	hide(loader->request, needs, ret->profile);
	warn_of_idle_options(loader, needs);
	return NULL;
}
