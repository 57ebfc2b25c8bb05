#include "workers/perf_maps/frame_keepers.h"

#include "base/code/tiers.h"

#define LEAST_CALLS_OF_METHODS 2
// Beyond this, the optimizing compiler is using the register for data.
#define MOST_PERCENT_BROKEN 5

struct process {
	bool has_v8, has_methods;
	uint64_t samples, broken;	  // In methods.
	unsigned calls, calls_of_methods; // Distinct return addresses in methods.
};

enum callees {
	CALLS_METHOD = 1,
	CALLS_INTERPRETER = 2,
};

static enum managed_kind kind_of(struct symcache *cache, const struct site *site)
{
	return site->module->kind == MODULE_ANONYMOUS
		       ? symcache_function_extent(cache, site).managed
		       : NOT_MANAGED;
}

static struct process *process_of(GHashTable *processes, const struct site *site)
{
	void *pid = GINT_TO_POINTER(site->module->pid);
	if (!g_hash_table_contains(processes, pid))
		g_hash_table_insert(processes, pid, g_new0(struct process, 1));
	return g_hash_table_lookup(processes, pid);
}

static void count_samples(struct symcache *cache, const struct chain_links *links,
			  GHashTable *processes)
{
	for (size_t id = 0; id < links->leaves.count; id++) {
		const struct sampled_site *leaf = &links->leaves.items[id];
		if (!leaf->site || kind_of(cache, leaf->site) != MANAGED_JVM_METHOD)
			continue;
		struct process *process = process_of(processes, leaf->site);
		process->has_methods = true;
		process->samples += leaf->count;
		process->broken += leaf->broken;
	}
}

static void count_calls(struct symcache *cache, const struct chain_links *links,
			GHashTable *processes)
{
	g_autoptr(GHashTable) callees = g_hash_table_new(NULL, NULL); // By site.
	for (size_t i = 0; i < links->all.count; i++) {
		const struct chain_link *link = &links->all.items[i];
		enum managed_kind caller = kind_of(cache, link->outer);
		if (caller == MANAGED_V8_FUNCTION)
			process_of(processes, link->outer)->has_v8 = true;
		if (caller != MANAGED_JVM_METHOD)
			continue;
		struct process *process = process_of(processes, link->outer);
		process->has_methods = true;
		// Stubs and native code have a frame in any case.
		enum managed_kind callee = kind_of(cache, link->inner);
		if (callee != MANAGED_JVM_METHOD && callee != MANAGED_OTHER)
			continue;
		unsigned before = GPOINTER_TO_UINT(g_hash_table_lookup(callees, link->outer));
		unsigned after =
			before | (callee == MANAGED_OTHER ? CALLS_INTERPRETER : CALLS_METHOD);
		g_hash_table_insert(callees, (void *)link->outer, GUINT_TO_POINTER(after));
		process->calls += !before;
		process->calls_of_methods += (after == CALLS_METHOD) - (before == CALLS_METHOD);
	}
}

static bool keeps_frames(const struct process *process, bool has_option)
{
	if (!process->has_methods)
		return process->has_v8;
	if (100 * process->broken > MOST_PERCENT_BROKEN * process->samples)
		return false;
	return has_option || (process->calls_of_methods >= LEAST_CALLS_OF_METHODS &&
			      2 * process->calls_of_methods > process->calls);
}

GHashTable *frame_habits_find(struct symcache *cache, const struct chain_links *links,
			      bool has_option)
{
	g_autoptr(GHashTable) processes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	count_samples(cache, links, processes);
	count_calls(cache, links, processes);
	GHashTableIter iter;
	void *pid, *process;
	unsigned jvms = 0;
	for (g_hash_table_iter_init(&iter, processes);
	     g_hash_table_iter_next(&iter, NULL, &process);)
		jvms += ((const struct process *)process)->has_methods;
	GHashTable *habits = g_hash_table_new(NULL, NULL);
	for (g_hash_table_iter_init(&iter, processes);
	     g_hash_table_iter_next(&iter, &pid, &process);) {
		enum frame_habit habit = keeps_frames(process, has_option && jvms == 1)
						 ? HABIT_KEEPS_FRAMES
						 : HABIT_DOUBTFUL;
		g_hash_table_insert(habits, pid, GINT_TO_POINTER(habit));
	}
	return habits;
}
