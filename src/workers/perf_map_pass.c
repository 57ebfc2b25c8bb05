#include "workers/perf_map_pass.h"

#include <pthread.h>
#include <sys/stat.h>

#include "ingest/header/map_checks.h"
#include "ingest/header/wall_clock.h"
#include "ingest/open_recording.h"
#include "unwind/unwinder.h"
#include "workers/freed_code.h"
#include "workers/sample_pass.h"
#include "workers/skipped_callers.h"

#define KEEPS_CODE_FLAG "-XX:-MethodFlushing"
// For the search for the next entry of a map.
#define SMALLEST_METHOD 64
#define LARGEST_HOLE (256 << 10)

struct meeting {
	const struct site *site; // NULL if it was not met.
	uint64_t first, last;
	bool is_code; // For sure.
};

typedef VECTOR(struct meeting) meetings_by_site_id;

struct survey {
	const struct recording *recording;
	struct symcache *cache;
	meetings_by_site_id meetings;
	struct chain_links links;
};

struct surveyor {
	struct unwinder *unwinder;
	meetings_by_site_id meetings;
	struct chain_links links;
};

struct map_pass {
	struct map_checks checks;
	const struct recording *recording;
	const struct symcache_options *options;
	pthread_mutex_t lock; // Guards the rest, and is held while the pass runs.
	// Of struct doubted_code and struct code_address. NULL until the pass has run; then
	// immutable.
	GArray *doubts, *frameless;
	bool has_told_of_pipe;
};

static void meet(meetings_by_site_id *meetings, struct meeting met)
{
	if (met.site->module->kind != MODULE_ANONYMOUS)
		return;
	struct meeting *known = VECTOR_REACH(meetings, met.site->id);
	if (known->site)
		met = (struct meeting){ met.site, MIN(known->first, met.first),
					MAX(known->last, met.last), known->is_code || met.is_code };
	*known = met;
}

static void begin(void *context, void *state)
{
	const struct survey *survey = context;
	struct surveyor *worker = state;
	chain_links_init(&worker->links);
	worker->unwinder =
		unwinder_create(survey->recording, survey->cache,
				&(struct unwind_options){ .max_stack = LARGEST_MAX_STACK });
}

static void see_stack(const void *context G_GNUC_UNUSED, void *state, const struct chunk_item *item,
		      const struct selected_sample *found)
{
	struct surveyor *worker = state;
	uint64_t time = found->sample.origin.time;
	uint32_t id;
	const struct site *leaf = unwinder_leaf(worker->unwinder, item, &found->sample, &id);
	meet(&worker->meetings, (struct meeting){ leaf, time, time, true });
	struct stack stack = unwinder_stack(worker->unwinder, item, &found->sample);
	for (uint32_t i = 0; i < stack.depth; i++) {
		const struct site *site = stack.sites[i];
		// Only generated code calls methods. Any other word of a chain may be data.
		bool is_code = i >= stack.recorded_depth ||
			       (i + 1 < stack.depth && stack.sites[i + 1]->module == site->module);
		meet(&worker->meetings, (struct meeting){ site, time, time, is_code });
	}
	chain_links_add_stack(&worker->links, &stack);
}

static void collect(void *context, void *state)
{
	struct survey *survey = context;
	struct surveyor *worker = state;
	for (size_t id = 0; id < worker->meetings.count; id++)
		if (worker->meetings.items[id].site)
			meet(&survey->meetings, worker->meetings.items[id]);
	g_free(worker->meetings.items);
	chain_links_add_all(&survey->links, &worker->links);
	chain_links_deinit(&worker->links);
	unwinder_destroy(worker->unwinder);
}

// Past the last entry of a heap is what was compiled after the dump, which takes no freeing.
static bool lies_below_entry(struct symcache *cache, const struct site *site)
{
	for (uint64_t distance = 0; distance < LARGEST_HOLE; distance += SMALLEST_METHOD)
		if (symcache_code_extent(cache, site->module, site->offset + distance).size)
			return true;
	return false;
}

// False if it tells nothing: the interpreter and stubs stay for ever.
static bool place_in_map(struct symcache *cache, const struct meeting *met, struct met_address *ret)
{
	const struct site *site = met->site;
	struct function_extent function = symcache_function_extent(cache, site);
	ret->method_start = function.offset;
	ret->method_size = function.size;
	if (function.size)
		return function.managed == MANAGED_JVM_METHOD;
	return met->is_code && !site_names_symbol(symcache_names(cache, site)) &&
	       lies_below_entry(cache, site);
}

static int compare_modules(const void *left, const void *right)
{
	const struct meeting *a = left, *b = right;
	return COMPARE(!a->site, !b->site)
		       ?: a->site ? module_compare(a->site->module, b->site->module)
				  : 0;
}

static bool has_jvm_method(struct symcache *cache, const struct meeting *meetings, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (symcache_function_extent(cache, meetings[i].site).managed == MANAGED_JVM_METHOD)
			return true;
	return false;
}

static void judge_map(struct symcache *cache, const struct wall_clock *clock,
		      const struct meeting *meetings, size_t count, GArray *doubts)
{
	const struct module *module = meetings->site->module;
	struct module_file map = symcache_module_file(cache, module);
	struct stat status;
	if (map.state != FILE_USED || stat(map.path, &status) < 0 ||
	    !has_jvm_method(cache, meetings, count))
		return;
	int64_t dumped_ns = nanoseconds_of(status.st_mtim);
	g_autofree struct met_address *addresses = g_new(struct met_address, count);
	size_t kept = 0;
	for (const struct meeting *met = meetings; met < meetings + count; met++) {
		addresses[kept] = (struct met_address){
			.first = met->first,
			.last = met->last,
			.is_first_after_dump =
				wall_clock_span(clock, met->first).earliest > dumped_ns,
			.is_last_after_dump =
				wall_clock_span(clock, met->last).earliest > dumped_ns,
		};
		kept += place_in_map(cache, met, &addresses[kept]);
	}
	freed_code_find_doubts(module->pid, addresses, kept, doubts);
}

static void judge_maps(struct survey *survey, GArray *doubts)
{
	struct meeting *all = survey->meetings.items;
	size_t count = survey->meetings.count;
	if (!count)
		return;
	struct wall_clock clock = wall_clock_of(survey->recording);
	wall_clock_sharpen(&clock);
	qsort(all, count, sizeof(*all), compare_modules);
	for (size_t first = 0, end = 0; first < count && all[first].site; first = end) {
		while (end < count && compare_modules(&all[first], &all[end]) == 0)
			end++;
		judge_map(survey->cache, &clock, all + first, end - first, doubts);
	}
}

static bool was_told_to_keep_code(const struct recording *recording)
{
	struct bytes words = recording->features[FEATURE_CMDLINE];
	return words.data &&
	       memmem(words.data, words.size, KEEPS_CODE_FLAG, sizeof(KEEPS_CODE_FLAG));
}

// Does nothing if `code` has no map.
static void survey_in(const struct run *run, struct map_pass *pass, const struct module *code)
{
	struct symcache_options options = *pass->options;
	options.inlines = options.lines = false;
	SCOPED(symcache_destroy) struct symcache *cache = symcache_create(run, &options);
	if (symcache_module_file(cache, code).state != FILE_USED)
		return;
	SCOPED(recording_destroy) struct recording *again = NULL;
	// The main pass tells of all failures.
	SCOPED(error_destroy)
	struct error *err = recording_open_again(run, pass->recording, &again);
	err = err ?: recording_use_files(again, pass->recording->symfs, NULL);
	if (err)
		return;
	struct survey survey = { .recording = again, .cache = cache };
	chain_links_init(&survey.links);
	const struct sample_pass samples = {
		.context = &survey,
		.state_size = sizeof(struct surveyor),
		.begin = begin,
		.visit = see_stack,
		.collect = collect,
	};
	SCOPED(error_destroy)
	struct error *failure G_GNUC_UNUSED = sample_pass_run(&samples, again, NULL);
	pass->doubts = g_array_new(FALSE, FALSE, sizeof(struct doubted_code));
	judge_maps(&survey, pass->doubts);
	pass->frameless = skipped_callers_find(cache, &survey.links);
	g_free(survey.meetings.items);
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
	if (!pass->recording->can_be_read_again) {
		tell_of_pipe(pass);
		return true;
	}
	return !run_once(pass, code) ||
	       code_addresses_have(pass->frameless, (struct code_address){ code->pid, address });
}

static void destroy(struct map_checks *checks)
{
	struct map_pass *pass = CONTAINER_OF(checks, struct map_pass, checks);
	g_clear_pointer(&pass->doubts, g_array_unref);
	g_clear_pointer(&pass->frameless, g_array_unref);
	pthread_mutex_destroy(&pass->lock);
	g_free(pass);
}

void perf_map_pass_offer(struct recording *recording, const struct symcache_options *options)
{
	struct map_pass *pass = g_new(struct map_pass, 1);
	*pass = (struct map_pass){
		.checks = { was_told_to_keep_code(recording), doubted_code, skips_caller, destroy },
		.recording = recording,
		.options = options,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	recording->map_checks = &pass->checks;
}
