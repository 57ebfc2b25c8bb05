#include "workers/perf_maps/perf_map_pass.h"

#include <pthread.h>

#include "ingest/header/map_checks.h"
#include "ingest/open_recording.h"
#include "unwind/unwinder.h"
#include "workers/perf_maps/frame_habits.h"
#include "workers/perf_maps/jvm_options.h"
#include "workers/perf_maps/jvm_survey.h"
#include "workers/perf_maps/skipped_callers.h"
#include "workers/sample_pass.h"

struct survey {
	const struct recording *recording;
	struct symcache *cache;
	struct jvm_survey *jvms;
	struct chain_links links;
	bool is_second; // Pass.
};

struct surveyor {
	struct unwinder *unwinder;
	struct jvm_survey *jvms;
	struct chain_links links;
};

struct map_pass {
	struct map_checks checks;
	const struct recording *recording;
	const struct symcache_options *options;
	pthread_mutex_t lock; // Guards the rest, and is held while the pass runs.
	// Of struct doubted_code and struct code_address. NULL until the pass has run; then
	// immutable.
	GArray *doubts, *framed;
	GHashTable *habits; // By pid; likewise.
	bool has_told_of_pipe;
};

static void begin(void *context, void *state)
{
	const struct survey *survey = context;
	struct surveyor *worker = state;
	chain_links_init(&worker->links);
	worker->jvms = jvm_survey_create(survey->cache);
	worker->unwinder =
		unwinder_create(survey->recording, survey->cache,
				&(struct unwind_options){ .max_stack = LARGEST_MAX_STACK });
}

static void see_stack(const void *context, void *state, const struct chunk_item *item,
		      const struct selected_sample *found)
{
	struct surveyor *worker = state;
	const struct survey *survey = context;
	uint32_t id;
	const struct site *leaf = unwinder_leaf(worker->unwinder, item, &found->sample, &id);
	struct stack stack = unwinder_stack(worker->unwinder, item, &found->sample);
	jvm_survey_add_sample(
		worker->jvms, survey->jvms,
		&(struct surveyed_sample){ found->sample.origin.pid, found->sample.origin.time,
					   item->task->name->text, event_has_stacks(item->layout),
					   leaf, &stack });
	if (!survey->is_second)
		chain_links_add_stack(&worker->links, &stack);
}

static void collect(void *context, void *state)
{
	struct survey *survey = context;
	struct surveyor *worker = state;
	jvm_survey_add_all(survey->jvms, worker->jvms);
	jvm_survey_destroy(worker->jvms);
	chain_links_add_all(&survey->links, &worker->links);
	chain_links_deinit(&worker->links);
	unwinder_destroy(worker->unwinder);
}

static void finish(void *context, const struct ingest *ingest)
{
	const struct survey *survey = context;
	jvm_survey_add_records(survey->jvms, survey->recording, ingest);
}

// False if the recording cannot be opened. The main pass tells of all failures.
static bool go_through(const struct run *run, const struct recording *recording,
		       struct survey *survey)
{
	SCOPED(recording_destroy) struct recording *again = NULL;
	SCOPED(error_destroy) struct error *err = recording_open_again(run, recording, &again);
	err = err ?: recording_use_files(again, recording->symfs, NULL);
	if (err)
		return false;
	survey->recording = again;
	const struct sample_pass samples = {
		.context = survey,
		.state_size = sizeof(struct surveyor),
		.begin = begin,
		.visit = see_stack,
		.collect = collect,
		.finish = finish,
	};
	SCOPED(error_destroy)
	struct error *failure G_GNUC_UNUSED = sample_pass_run(&samples, again, NULL);
	survey->recording = NULL;
	return true;
}

// Does nothing if `code` has no map.
static void survey_in(const struct run *run, struct map_pass *pass, const struct module *code)
{
	struct symcache_options options = *pass->options;
	options.inlines = options.lines = false;
	options.demangling = DEMANGLE_NAMES;
	SCOPED(symcache_destroy) struct symcache *cache = symcache_create(run, &options);
	if (symcache_module_file(cache, code).state != FILE_USED)
		return;
	struct survey survey = { .cache = cache, .jvms = jvm_survey_create(cache) };
	chain_links_init(&survey.links);
	if (go_through(run, pass->recording, &survey)) {
		survey.is_second = true;
		if (jvm_survey_judge(survey.jvms, pass->recording))
			go_through(run, pass->recording, &survey);
		pass->doubts = jvm_survey_doubts(survey.jvms);
		pass->framed = framed_addresses_find(cache, &survey.links);
		pass->habits = frame_habits_find(cache, &survey.links, pass->recording);
	}
	jvm_survey_destroy(survey.jvms);
	chain_links_deinit(&survey.links);
}

// Returns whether there are results.
static bool run_once(struct map_pass *pass, const struct module *code)
{
	pthread_mutex_lock(&pass->lock);
	if (!pass->doubts) {
		SCOPED(run_destroy) struct run *run = NULL;
		SCOPED(error_destroy)
		struct error *err = run_create(pool_size(pass->recording->run->pool), &run);
		if (!err)
			survey_in(run, pass, code);
	}
	bool has_run = pass->doubts;
	pthread_mutex_unlock(&pass->lock);
	return has_run;
}

static const GArray *doubted_code(struct map_checks *checks, const struct module *jvm_code)
{
	struct map_pass *pass = CONTAINER_OF(checks, struct map_pass, checks);
	return run_once(pass, jvm_code) ? pass->doubts : NULL;
}

static void tell_of_pipe(struct map_pass *pass)
{
	pthread_mutex_lock(&pass->lock);
	if (!pass->has_told_of_pipe)
		warnings_add(
			pass->recording->run->warnings, WARNING_NOTICE,
			"%s can be read only once, so the caller of any sampled function of a perf "
			"map may be missing; record to a file",
			pass->recording->name);
	pass->has_told_of_pipe = true;
	pthread_mutex_unlock(&pass->lock);
}

static bool skips_caller(struct map_checks *checks, const struct module *code, uint64_t address)
{
	struct map_pass *pass = CONTAINER_OF(checks, struct map_pass, checks);
	if (!recording_allows_map_checks(pass->recording)) {
		tell_of_pipe(pass);
		return true;
	}
	return !run_once(pass, code) ||
	       !code_addresses_have(pass->framed, (struct code_address){ code->pid, address });
}

static bool keeps_code(struct map_checks *checks, int32_t pid, bool has_recorded_start)
{
	const struct recording *recording =
		CONTAINER_OF(checks, struct map_pass, checks)->recording;
	return (has_recorded_start && jvm_options_recorded_keep_code(recording)) ||
	       (!recording_allows_map_checks(recording) &&
		jvm_options_running_keep_code(recording, pid));
}

static enum frame_habit habit(struct map_checks *checks, const struct module *code, bool has_map)
{
	struct map_pass *pass = CONTAINER_OF(checks, struct map_pass, checks);
	if (!recording_allows_map_checks(pass->recording))
		return has_map && (jvm_options_recorded_keep_frames(pass->recording) ||
				   jvm_options_running_keep_frames(pass->recording, code->pid))
			       ? HABIT_KEEPS_FRAMES
			       : HABIT_DOUBTFUL;
	if (!has_map || !run_once(pass, code))
		return HABIT_UNKNOWN;
	return GPOINTER_TO_INT(g_hash_table_lookup(pass->habits, GINT_TO_POINTER(code->pid)));
}

static void destroy(struct map_checks *checks)
{
	struct map_pass *pass = CONTAINER_OF(checks, struct map_pass, checks);
	g_clear_pointer(&pass->doubts, g_array_unref);
	g_clear_pointer(&pass->framed, g_array_unref);
	g_clear_pointer(&pass->habits, g_hash_table_unref);
	pthread_mutex_destroy(&pass->lock);
	g_free(pass);
}

void perf_map_pass_offer(struct recording *recording, const struct symcache_options *options)
{
	struct map_pass *pass = g_new(struct map_pass, 1);
	*pass = (struct map_pass){
		.checks = { keeps_code, doubted_code, skips_caller, habit, destroy },
		.recording = recording,
		.options = options,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	recording->map_checks = &pass->checks;
}
