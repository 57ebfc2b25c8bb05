#include "workers/perf_maps/freed_code.h"

#include <glib.h>
#include <stdlib.h>

#include "base/scope.h"
#include "base/search.h"

#define ONE_MARKING_NS 10000000 // Samples that lie closer together are taken for one.

struct prefix {
	const char *text;
	enum sign_kind kind;
};

// The sweeper's work, up to JDK 19, and each collector's on the old generation. That on the young
// one frees no code.
static const struct prefix functions[] = {
	{ "NMethodSweeper::do_stack_scanning", SIGN_FREEING },
	{ "NMethodSweeper::process_", SIGN_FREEING },
	{ "NMethodSweeper::sweep", SIGN_FREEING },
	{ "ClassUnloadingContext::", SIGN_MARKING },
	{ "CodeCache::do_unloading", SIGN_MARKING },
	{ "CodeCacheUnloadingTask::", SIGN_MARKING },
	{ "G1CMConcurrentMarkingTask::", SIGN_MARKING },
	{ "G1CMRemarkTask::", SIGN_MARKING },
	{ "G1CMTask::do_marking_step", SIGN_MARKING },
	{ "G1CMTask::drain_", SIGN_MARKING },
	{ "G1ConcurrentMark::remark", SIGN_MARKING },
	{ "G1Full", SIGN_FREEING },
	{ "GenMarkSweep::", SIGN_FREEING },
	{ "MarkSweep::", SIGN_FREEING },
	{ "SerialFullGC::", SIGN_FREEING },
	{ "MarkFromRootsTask::", SIGN_FREEING },
	{ "ParCompactionManager::", SIGN_FREEING },
	{ "PSParallelCompact::", SIGN_FREEING },
	{ "ShenandoahConcurrentMarkingTask", SIGN_FREEING },
	{ "ShenandoahFullGC::", SIGN_FREEING },
	{ "ShenandoahUnl", SIGN_FREEING },
	{ "XMarkTask::", SIGN_FREEING },
	{ "ZGenerationOld::", SIGN_FREEING },
	{ "ZMarkOld", SIGN_FREEING },
	{ "ZNMethodPurgeTask::", SIGN_FREEING },
	{ "ZNMethodUnlinkTask::", SIGN_FREEING },
	{ "ZUnload::", SIGN_FREEING },
};

static const struct prefix threads[] = {
	{ "Sweeper thread", SIGN_FREEING }, { "VM Thread", SIGN_FREEING },
	{ "GC Thread#", SIGN_FREEING },	    { "G1 Conc#", SIGN_FREEING },
	{ "Shenandoah", SIGN_FREEING },	    { "XWorker", SIGN_FREEING },
	{ "ZWorker", SIGN_FREEING },
};

static enum sign_kind look_up(const char *name, const struct prefix *prefixes, size_t count)
{
	for (size_t i = 0; name && i < count; i++)
		if (g_str_has_prefix(name, prefixes[i].text))
			return prefixes[i].kind;
	return SIGN_NONE;
}

enum sign_kind sign_of_function(const char *name)
{
	return look_up(name, functions, G_N_ELEMENTS(functions));
}

enum sign_kind sign_of_thread(const char *name)
{
	return look_up(name, threads, G_N_ELEMENTS(threads));
}

static int compare_signs(const void *left, const void *right)
{
	const struct jvm_sign *a = left, *b = right;
	return COMPARE(a->time, b->time) ?: COMPARE(a->kind, b->kind);
}

// Any that is no marking is empty.
typedef VECTOR(struct time_span) freeing_list;

static freeing_list find_freeings(const struct jvm_history *history)
{
	freeing_list all = { 0 };
	bool is_marking = false;
	for (size_t i = 0; i < history->signs.count; i++) {
		struct jvm_sign sign = history->signs.items[i];
		if (sign.kind == SIGN_UNLISTED)
			continue;
		uint64_t end = sign.time + 1;
		if (is_marking && sign.kind == SIGN_MARKING &&
		    end - all.items[all.count - 1].until < ONE_MARKING_NS)
			all.items[all.count - 1].until = end;
		else
			*VECTOR_PUSH(&all) = (struct time_span){ end, end };
		is_marking = sign.kind == SIGN_MARKING;
	}
	return all;
}

// Takes from `named` the side of a freeing that may lie away from the dump.
static void cut_at(struct time_span *named, struct time_span freeing, struct time_span dump)
{
	if (freeing.until <= dump.until)
		named->from = MAX(named->from, freeing.from);
	if (freeing.until > dump.from)
		named->until = MIN(named->until, freeing.until);
}

// A frame between the entries must be cut off from the dump by a freeing.
static struct time_span explained_time(const struct jvm_history *history, const freeing_list *all)
{
	struct time_span dump = history->dump, unfreed = { 0, UINT64_MAX }, explained = unfreed;
	for (size_t i = 0; i < all->count; i++)
		cut_at(&unfreed, all->items[i], dump);
	for (size_t i = 0; i < history->signs.count; i++) {
		struct jvm_sign sign = history->signs.items[i];
		if (sign.kind != SIGN_UNLISTED)
			continue;
		if (sign.time < dump.until && sign.time >= unfreed.from)
			explained.from = dump.until;
		if (sign.time >= dump.until && sign.time < unfreed.until)
			explained.until = dump.from;
	}
	return explained;
}

static void add_freeing(struct map_times *times, struct time_span freeing)
{
	if (freeing.from == freeing.until || times->count == MOST_MARKINGS)
		cut_at(&times->bounds, freeing, times->dump);
	else if (freeing.until > times->bounds.from && freeing.from < times->bounds.until)
		times->markings[times->count++] = freeing;
}

struct map_times map_times_of(struct jvm_history *history)
{
	if (history->signs.count)
		qsort(history->signs.items, history->signs.count, sizeof(struct jvm_sign),
		      compare_signs);
	freeing_list all = find_freeings(history);
	struct map_times times = { history->dump, .bounds = explained_time(history, &all) };
	// From the dump outwards, as there may not be room for all.
	size_t after = PARTITION_POINT(i, 0, all.count, all.items[i].until <= history->dump.until);
	for (size_t i = 0; i < all.count; i++)
		add_freeing(&times, all.items[i < after ? after - 1 - i : i]);
	g_free(all.items);
	return times;
}

uint64_t map_times_markings_at(const struct map_times *times, uint64_t time)
{
	uint64_t bits = 0;
	for (unsigned i = 0; i < times->count; i++)
		if (time_span_holds(times->markings[i], time))
			bits |= UINT64_C(1) << i;
	return bits;
}

struct time_span map_times_of_method(const struct map_times *times, uint64_t markings)
{
	struct time_span named = times->bounds;
	for (unsigned i = 0; i < times->count; i++)
		if (!(markings >> i & 1))
			cut_at(&named, times->markings[i], times->dump);
	return named;
}
