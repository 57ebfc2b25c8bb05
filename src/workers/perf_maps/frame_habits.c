#include "workers/perf_maps/frame_habits.h"

#include "base/code/tiers.h"
#include "workers/perf_maps/jvm_options.h"

#define LEAST_CALLS_OF_METHODS 2
// Beyond this, the optimizing compiler is using the register for data.
#define MOST_PERCENT_BROKEN 5

// What the chains show of some of a process's functions.
struct functions {
	bool are_seen;
	uint64_t samples, broken;
	unsigned calls, calls_of_peers; // Distinct return addresses.
};

struct process {
	bool has_v8;
	struct functions methods, others; // The JVM's, and those of no compiler that we know.
};

// A go-between has a frame in any case, and may call further functions.
enum callees {
	CALLS_PEER = 1,
	CALLS_GO_BETWEEN = 2,
};

static enum managed_kind kind_of(struct symcache *cache, const struct site *site)
{
	return site->module->kind == MODULE_ANONYMOUS
		       ? symcache_function_extent(cache, site).managed
		       : NOT_MANAGED;
}

// NULL for a site that says nothing of either kind.
static struct functions *note_site(struct symcache *cache, GHashTable *processes,
				   const struct site *site)
{
	if (site->module->kind != MODULE_ANONYMOUS)
		return NULL;
	void *pid = GINT_TO_POINTER(site->module->pid);
	if (!g_hash_table_contains(processes, pid))
		g_hash_table_insert(processes, pid, g_new0(struct process, 1));
	struct process *process = g_hash_table_lookup(processes, pid);
	enum managed_kind kind = kind_of(cache, site);
	process->has_v8 |= kind == MANAGED_V8_FUNCTION && site->is_return_address;
	if (kind && kind != MANAGED_JVM_METHOD)
		return NULL;
	struct functions *functions = kind ? &process->methods : &process->others;
	functions->are_seen = true;
	return functions;
}

static void count_samples(struct symcache *cache, const struct chain_links *links,
			  GHashTable *processes)
{
	for (size_t id = 0; id < links->leaves.count; id++) {
		const struct sampled_site *leaf = &links->leaves.items[id];
		struct functions *functions =
			leaf->site ? note_site(cache, processes, leaf->site) : NULL;
		if (!functions)
			continue;
		functions->samples += leaf->count;
		functions->broken += leaf->broken;
	}
}

// 0 for the JVM's stubs and native code, which lead to no method.
static enum callees callee_of(struct symcache *cache, const struct chain_link *link)
{
	enum managed_kind callee = kind_of(cache, link->inner);
	if (kind_of(cache, link->outer) == MANAGED_JVM_METHOD)
		return callee == MANAGED_JVM_METHOD ? CALLS_PEER
		       : callee == MANAGED_OTHER    ? CALLS_GO_BETWEEN
						    : 0;
	enum module_kind kind = link->inner->module->kind;
	return kind == MODULE_ANONYMOUS ? CALLS_PEER : kind == MODULE_FILE ? CALLS_GO_BETWEEN : 0;
}

static void count_calls(struct symcache *cache, const struct chain_links *links,
			GHashTable *processes)
{
	g_autoptr(GHashTable) callees = g_hash_table_new(NULL, NULL); // By site.
	for (size_t i = 0; i < links->all.count; i++) {
		const struct chain_link *link = &links->all.items[i];
		struct functions *functions = note_site(cache, processes, link->outer);
		if (!functions)
			continue;
		unsigned before = GPOINTER_TO_UINT(g_hash_table_lookup(callees, link->outer));
		unsigned after = before | callee_of(cache, link);
		g_hash_table_insert(callees, (void *)link->outer, GUINT_TO_POINTER(after));
		// Most calls of files are of helpers, which lead nowhere.
		unsigned counted =
			kind_of(cache, link->outer) ? CALLS_PEER | CALLS_GO_BETWEEN : CALLS_PEER;
		functions->calls += !(before & counted) && after & counted;
		functions->calls_of_peers += (after == CALLS_PEER) - (before == CALLS_PEER);
	}
}

static bool has_sound_chains(const struct functions *functions)
{
	return 100 * functions->broken <= MOST_PERCENT_BROKEN * functions->samples;
}

static bool call_each_other(const struct functions *functions)
{
	return 2 * functions->calls_of_peers > functions->calls;
}

static bool methods_keep_frames(const struct functions *methods, bool has_option)
{
	return has_sound_chains(methods) &&
	       (has_option ||
		(methods->calls_of_peers >= LEAST_CALLS_OF_METHODS && call_each_other(methods)));
}

static enum frame_habit habit_of(const struct process *process, bool has_option,
				 const struct recording *recording)
{
	if (process->methods.are_seen)
		return methods_keep_frames(&process->methods, has_option) ? HABIT_KEEPS_FRAMES
									  : HABIT_DOUBTFUL;
	if (process->has_v8)
		return HABIT_KEEPS_FRAMES;
	if (!recording->kernel_release) // Every recorder writes that.
		return HABIT_UNKNOWN;
	return has_sound_chains(&process->others) && call_each_other(&process->others)
		       ? HABIT_SHOWS_FRAMES
		       : HABIT_DOUBTFUL;
}

GHashTable *frame_habits_find(struct symcache *cache, const struct chain_links *links,
			      const struct recording *recording)
{
	g_autoptr(GHashTable) processes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	count_samples(cache, links, processes);
	count_calls(cache, links, processes);
	GHashTableIter iter;
	void *pid, *process;
	unsigned jvms = 0;
	for (g_hash_table_iter_init(&iter, processes);
	     g_hash_table_iter_next(&iter, NULL, &process);)
		jvms += ((const struct process *)process)->methods.are_seen;
	bool has_option = jvms == 1 && jvm_options_recorded_keep_frames(recording);
	GHashTable *habits = g_hash_table_new(NULL, NULL);
	for (g_hash_table_iter_init(&iter, processes);
	     g_hash_table_iter_next(&iter, &pid, &process);)
		g_hash_table_insert(habits, pid,
				    GINT_TO_POINTER(habit_of(process, has_option, recording)));
	return habits;
}
