#include "workers/perf_maps/freed_code.h"

#include <glib.h>
#include <stdlib.h>

#include "base/scope.h"
#include "base/search.h"

// Samples that lie closer together are taken for one sweep, or for one marking.
#define ONE_SWEEP_NS 20000000
#define ONE_MARKING_NS 10000000
// Compilations come in bursts, whose first are too short to be sampled.
#define UNSEEN_COMPILING_NS 50000000
// For sparse samples.
#define ONE_PAUSE_NS 35000000
#define SOON_NS 100000000
#define LEAST_SAMPLES_OF_FREEING 3 // On average. If they have fewer, some have none.

struct prefix {
	const char *text;
	enum sign_kind kind;
};

// Each collector's work on the old generation. That on the young one frees no code.
static const struct prefix functions[] = {
	{ "G1EvacuateRegions", SIGN_ALLOCATION },
	{ "G1ParScanThreadState::", SIGN_ALLOCATION },
	{ "PSPromotionManager::", SIGN_ALLOCATION },
	{ "VM_G1CollectForAllocation::", SIGN_ALLOCATION },
	{ "VM_GenCollectForAllocation::", SIGN_ALLOCATION },
	{ "VM_ParallelCollectForAllocation::", SIGN_ALLOCATION },
	{ "VM_ParallelGCFailedAllocation::", SIGN_ALLOCATION },
	{ "VM_SerialCollectForAllocation::", SIGN_ALLOCATION },
	{ "NMethodSweeper::sweep", SIGN_SWEEP },
	{ "NMethodSweeper::process_", SIGN_SWEEP },
	{ "ClassUnloadingContext::", SIGN_MARKING },
	{ "CodeCache::do_unloading", SIGN_MARKING },
	{ "CodeCacheUnloadingTask::", SIGN_MARKING },
	{ "G1CMConcurrentMarkingTask::", SIGN_MARKING },
	{ "G1CMRemarkTask::", SIGN_MARKING },
	{ "G1CMTask::do_marking_step", SIGN_MARKING },
	{ "G1CMTask::drain_", SIGN_MARKING },
	{ "G1ConcurrentMark::remark", SIGN_MARKING },
	{ "G1Full", SIGN_COLLECTION },
	{ "GenMarkSweep::", SIGN_COLLECTION },
	{ "MarkSweep::", SIGN_COLLECTION },
	{ "SerialFullGC::", SIGN_COLLECTION },
	{ "MarkFromRootsTask::", SIGN_COLLECTION },
	{ "ParCompactionManager::", SIGN_COLLECTION },
	{ "PSParallelCompact::", SIGN_COLLECTION },
	{ "ShenandoahConcurrentMarkingTask", SIGN_COLLECTION },
	{ "ShenandoahFullGC::", SIGN_COLLECTION },
	{ "ShenandoahUnl", SIGN_COLLECTION },
	{ "XMarkTask::", SIGN_COLLECTION },
	{ "ZGenerationOld::", SIGN_COLLECTION },
	{ "ZMarkOld", SIGN_COLLECTION },
	{ "ZNMethodPurgeTask::", SIGN_COLLECTION },
	{ "ZNMethodUnlinkTask::", SIGN_COLLECTION },
	{ "ZUnload::", SIGN_COLLECTION },
};

static const struct prefix threads[] = {
	{ "Sweeper thread", SIGN_SWEEP },  { "VM Thread", SIGN_COLLECTION },
	{ "GC Thread#", SIGN_COLLECTION }, { "G1 Conc#", SIGN_COLLECTION },
	{ "Shenandoah", SIGN_COLLECTION }, { "XWorker", SIGN_COLLECTION },
	{ "ZWorker", SIGN_COLLECTION },	   { "C1 Compiler", SIGN_COMPILING },
	{ "C2 Compiler", SIGN_COMPILING }, { "JVMCI", SIGN_COMPILING },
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
	return COMPARE(a->kind, b->kind) ?: COMPARE(a->time, b->time);
}

static size_t index_of(const struct jvm_history *history, struct jvm_sign sign)
{
	return PARTITION_POINT(i, 0, history->signs.count,
			       compare_signs(&history->signs.items[i], &sign) < 0);
}

// The end of the last such sign before `limit`; 0 if there is none.
static uint64_t last_before(const struct jvm_history *history, enum sign_kind kind, uint64_t limit)
{
	size_t at = index_of(history, (struct jvm_sign){ limit, kind });
	const struct jvm_sign *all = history->signs.items;
	return at && all[at - 1].kind == kind ? all[at - 1].time + 1 : 0;
}

// UINT64_MAX if there is none.
static uint64_t first_from(const struct jvm_history *history, enum sign_kind kind, uint64_t start)
{
	size_t at = index_of(history, (struct jvm_sign){ start, kind });
	const struct jvm_sign *all = history->signs.items;
	return at < history->signs.count && all[at].kind == kind ? all[at].time : UINT64_MAX;
}

static uint64_t last_collection_before(const struct jvm_history *history, uint64_t limit)
{
	return MAX(last_before(history, SIGN_MARKING, limit),
		   last_before(history, SIGN_COLLECTION, limit));
}

struct freeing {
	uint64_t from;	// The code had last run before this,
	uint64_t until; // and is freed now.
	uint64_t
		unseen_reuse; // When its room counts as used again, if no compilation shows before.
};

typedef VECTOR(struct freeing) freeing_list;

static void add_freeing(freeing_list *all, const struct jvm_history *history,
			const struct jvm_sign *sign)
{
	uint64_t end = sign->time + 1;
	if (history->has_sweeper) {
		// A sweep frees only what a collection or an earlier sweep has found dead.
		uint64_t swept = last_before(history, SIGN_SWEEP, end - MIN(end, ONE_SWEEP_NS));
		if (sign->kind == SIGN_SWEEP)
			*VECTOR_PUSH(all) =
				(struct freeing){ MAX(swept, last_collection_before(history, end)),
						  end, UINT64_MAX };
	} else if (sign->kind == SIGN_MARKING && all->count &&
		   end - all->items[all->count - 1].until < ONE_MARKING_NS) {
		all->items[all->count - 1].until = end;
	} else if (sign->kind >= SIGN_MARKING && sign->kind <= SIGN_SWEEP) {
		*VECTOR_PUSH(all) = (struct freeing){ end, end, UINT64_MAX };
	}
}

static bool has_sign(const struct jvm_history *history, enum sign_kind kind, struct time_span span)
{
	return first_from(history, kind, span.from) < span.until;
}

static uint64_t soon_after(uint64_t time)
{
	return time + MIN(UINT64_MAX - 1 - time, SOON_NS);
}

static void add_pause(freeing_list *all, const struct jvm_history *history, struct time_span pause)
{
	// On a busy machine, one pause can look like two.
	struct freeing last = all->count ? all->items[all->count - 1] : (struct freeing){ 0 };
	bool goes_on = last.until <= pause.from && pause.from < last.unseen_reuse;
	struct time_span lead = { pause.from - MIN(pause.from, SOON_NS), pause.until };
	bool is_unasked = goes_on || has_sign(history, SIGN_ALLOCATION, lead);
	uint64_t reuse = is_unasked ? soon_after(pause.until) : pause.until;
	if (goes_on)
		all->items[all->count - 1].unseen_reuse = reuse;
	*VECTOR_PUSH(all) = (struct freeing){ pause.until, pause.until, reuse };
}

// Takes the sparse samples of one marking or one pause.
static void add_sparse_freeing(freeing_list *all, const struct jvm_history *history,
			       const struct jvm_sign *first, const struct jvm_sign *last)
{
	uint64_t start = first->time, end = last->time + 1;
	if (first->kind == SIGN_COLLECTION) {
		add_pause(all, history, (struct time_span){ start, end });
	} else if (!has_sign(history, SIGN_COLLECTION,
			     (struct time_span){ end, soon_after(end) })) {
		// Else the pause has cut it short, and stands for it.
		*VECTOR_PUSH(all) = (struct freeing){ start + 1, end, soon_after(end) };
	}
}

// Returns whether they are long enough for none to have been missed.
static bool add_sparse_freeings(freeing_list *all, const struct jvm_history *history)
{
	const struct jvm_sign *signs = history->signs.items;
	size_t start = index_of(history, (struct jvm_sign){ 0, SIGN_MARKING }),
	       end = index_of(history, (struct jvm_sign){ 0, SIGN_SWEEP });
	for (size_t first = start, last = start; first < end; first = ++last) {
		uint64_t step = signs[first].kind == SIGN_MARKING ? SOON_NS : ONE_PAUSE_NS;
		while (last + 1 < end && signs[last + 1].kind == signs[first].kind &&
		       signs[last + 1].time - signs[last].time < step)
			last++;
		add_sparse_freeing(all, history, &signs[first], &signs[last]);
	}
	return all->count && end - start >= LEAST_SAMPLES_OF_FREEING * all->count;
}

static int compare_ends(const void *left, const void *right)
{
	const struct freeing *a = left, *b = right;
	return COMPARE(a->until, b->until) ?: COMPARE(a->from, b->from) ?: COMPARE(a->unseen_reuse, b->unseen_reuse);
}

// Returns whether the samples can be taken to show all.
static bool find_freeings(const struct jvm_history *history, freeing_list *all)
{
	bool has_all = history->is_sampled_densely;
	if (!has_all && !history->has_sweeper)
		has_all = add_sparse_freeings(all, history);
	else
		for (size_t i = 0; i < history->signs.count; i++)
			add_freeing(all, history, &history->signs.items[i]);
	if (all->count)
		qsort(all->items, all->count, sizeof(*all->items), compare_ends);
	return has_all;
}

// A short compilation may fall between the samples. So where code that was sampled is known to have
// been freed, its room counts as used again at once. Returns until when that holds.
static uint64_t end_of_known_freeing(const struct jvm_history *history, const freeing_list *all)
{
	uint64_t unlisted = last_before(history, SIGN_UNLISTED, UINT64_MAX);
	for (size_t i = 0; unlisted && i < all->count; i++)
		if (all->items[i].from >= unlisted)
			return all->items[i].until;
	return unlisted;
}

static uint64_t first_reuse(const struct jvm_history *history, uint64_t freed)
{
	uint64_t compiled = first_from(history, SIGN_COMPILING, freed);
	return compiled == UINT64_MAX ? compiled
				      : compiled - MIN(compiled - freed, UNSEEN_COMPILING_NS);
}

static struct turnover turnover_of(const struct jvm_history *history, struct freeing freeing,
				   uint64_t known_until)
{
	uint64_t reused = freeing.until > known_until
				  ? MIN(first_reuse(history, freeing.until), freeing.unseen_reuse)
				  : freeing.until;
	return (struct turnover){
		.span = { freeing.from, reused },
		.may_precede_dump =
			freeing.until <= history->dump.until &&
			(reused <= history->dump.until || !history->is_recorded_until_dump),
		.may_follow_dump = freeing.until > history->dump.from && reused < UINT64_MAX,
	};
}

static void cut_at(struct time_span *named, const struct turnover *turnover)
{
	if (turnover->may_precede_dump)
		named->from = MAX(named->from, turnover->span.from);
	if (turnover->may_follow_dump)
		named->until = MIN(named->until, turnover->span.until);
}

// Whoever ran in `inner` has come through both.
static bool stands_for(const struct turnover *inner, const struct turnover *outer)
{
	return inner->span.from >= outer->span.from && inner->span.until <= outer->span.until &&
	       inner->may_precede_dump >= outer->may_precede_dump &&
	       inner->may_follow_dump >= outer->may_follow_dump;
}

static void add_turnover(struct map_times *times, struct turnover turnover)
{
	if (!turnover.may_follow_dump &&
	    (!turnover.may_precede_dump || turnover.span.from <= times->bounds.from))
		return;
	if (turnover.span.from >= turnover.span.until || times->count == MOST_TURNOVERS)
		cut_at(&times->bounds, &turnover);
	else if (!times->count || !stands_for(&times->turnovers[times->count - 1], &turnover))
		times->turnovers[times->count++] = turnover;
}

// A frame between the entries before the dump must be of code that a later freeing took, or that a
// collection has left to the sweeper. One after the dump must come after a freeing.
static struct time_span explained_time(const struct jvm_history *history, const freeing_list *all)
{
	struct time_span dump = history->dump;
	uint64_t dead = last_collection_before(history, dump.until), freed = UINT64_MAX;
	for (size_t i = 0; i < all->count; i++) {
		if (all->items[i].until <= dump.until)
			dead = MAX(dead, all->items[i].from);
		if (all->items[i].until > dump.from)
			freed = MIN(freed, all->items[i].until);
	}
	uint64_t last = last_before(history, SIGN_UNLISTED, dump.until);
	return (struct time_span){
		last > dead ? dump.until : 0,
		first_from(history, SIGN_UNLISTED, dump.until) < freed ? dump.from : UINT64_MAX,
	};
}

// A JVM that is seen to free code may do so again between sparse samples, at any time.
static struct time_span time_without_freeing(const struct jvm_history *history,
					     const freeing_list *all)
{
	bool frees_code = last_before(history, SIGN_UNLISTED, UINT64_MAX);
	for (size_t i = 0; i < all->count; i++)
		frees_code |= all->items[i].from > 0;
	return (struct time_span){ 0, frees_code ? 0 : UINT64_MAX };
}

static void add_turnovers(struct map_times *times, const struct jvm_history *history,
			  const freeing_list *all)
{
	uint64_t known_until = end_of_known_freeing(history, all);
	times->bounds = explained_time(history, all);
	// From the dump outwards, as there may not be room for all.
	size_t after =
		PARTITION_POINT(i, 0, all->count, all->items[i].until <= history->dump.until);
	for (size_t i = 0; i < all->count; i++)
		add_turnover(times, turnover_of(history, all->items[i < after ? after - 1 - i : i],
						known_until));
}

struct map_times map_times_of(struct jvm_history *history)
{
	struct map_times times = { .bounds = { 0, UINT64_MAX } };
	if (!history->signs.count)
		return times;
	qsort(history->signs.items, history->signs.count, sizeof(struct jvm_sign), compare_signs);
	if (history->was_told_to_keep_code && !last_before(history, SIGN_SWEEP, UINT64_MAX) &&
	    !last_before(history, SIGN_UNLISTED, history->dump.until))
		return times;
	freeing_list all = { 0 };
	if (find_freeings(history, &all))
		add_turnovers(&times, history, &all);
	else
		times.bounds = time_without_freeing(history, &all);
	g_free(all.items);
	return times;
}

uint64_t map_times_turnovers_at(const struct map_times *times, uint64_t time)
{
	uint64_t bits = 0;
	for (unsigned i = 0; i < times->count; i++)
		if (time >= times->turnovers[i].span.from && time < times->turnovers[i].span.until)
			bits |= UINT64_C(1) << i;
	return bits;
}

struct time_span map_times_of_method(const struct map_times *times, uint64_t turnovers)
{
	struct time_span named = times->bounds;
	for (unsigned i = 0; i < times->count; i++)
		if (!(turnovers >> i & 1))
			cut_at(&named, &times->turnovers[i]);
	return named;
}
