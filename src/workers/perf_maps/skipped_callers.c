#include "workers/perf_maps/skipped_callers.h"

#include <stdlib.h>

#include "base/code/tiers.h"
#include "base/search.h"
#include "unwind/chains/generated_frame.h"

// In bytes. The shortest way from a call to the loss of the frame, and from a return to a call's
// end.
#define AFTER_CALL 3
#define BEFORE_CALL 4
#define LONGEST_PROLOGUE 48
// Each call passes a prologue too, so only a loop has that many samples and nearly all there are.
#define LEAST_SAMPLES_OF_LOOP 32
#define MOST_PERCENT_OUTSIDE_LOOP 6
// With more samples in an epilogue, the function's body has some too, which show its true caller.
#define MOST_SAMPLES_WITHOUT_WITNESS 8

// What the samples of a function must be like to lie in more than its epilogues.
struct code_shape {
	uint64_t body_start;
	unsigned epilogue_size, epilogue_instructions; // From the loss of the frame on.
	unsigned
		most_epilogues; // That are sampled below one return address. 0 if nothing is known.
};

// A link, with the functions at its ends. All tiers of a function have one number.
struct call {
	struct chain_link link;
	uint32_t callee, caller;
	uint64_t callee_start;
	uint64_t samples; // In this copy of the callee, below this return address.
	struct code_shape shape;
	bool has_frame; // For sure.
	bool is_by_interpreter;
};

struct pair {
	uint32_t key, function;
};

typedef VECTOR(struct pair) pair_list; // Sorted before it is searched.

struct evidence {
	struct call *calls; // By return address, and then by the address below it.
	size_t count;
	pair_list callees;   // By the id of a return address.
	pair_list callers;   // By function.
	pair_list recursive; // Each with itself.
	const struct chain_links *links;
	GHashTable *samples; // By the start of a function, in whichever process.
	GArray *returns;     // The struct code_address that calls return to.
};

// V8's optimizing compiler makes one epilogue. The others make one for each return statement.
static struct code_shape shape_of(const char *name, enum managed_kind managed)
{
	const char *tier = name ? tier_of_name(name) : NULL;
	if (managed == MANAGED_V8_FUNCTION)
		return (struct code_shape){ 0, 22, 8, g_strcmp0(tier, "optimized") ? 2 : 1 };
	if (managed == MANAGED_JVM_METHOD || tier)
		return (struct code_shape){ LONGEST_PROLOGUE, 14, 3, 2 };
	return (struct code_shape){ 0 };
}

// Code without a name counts as a function for each address.
static uint32_t number_of(GHashTable *numbers, const struct site *site, const char *name)
{
	g_autofree char *untiered = name ? name_without_tier(name) : NULL;
	char *key = name ? g_strdup_printf("%p %s", (const void *)site->module, untiered ?: name)
			 : g_strdup_printf("%u", site->id);
	uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key))
				  ?: g_hash_table_size(numbers) + 1;
	g_hash_table_insert(numbers, key, GUINT_TO_POINTER(number));
	return number;
}

static struct call call_of(struct symcache *cache, GHashTable *numbers, struct chain_link link)
{
	const char *callee = site_names_symbol(symcache_names(cache, link.inner)),
		   *caller = site_names_symbol(symcache_names(cache, link.outer));
	struct function_extent extent = symcache_function_extent(cache, link.inner);
	return (struct call){
		.link = link,
		.callee = number_of(numbers, link.inner, callee),
		.caller = number_of(numbers, link.outer, caller),
		.callee_start = extent.offset,
		.shape = shape_of(callee, extent.managed),
		.has_frame = link.inner->is_return_address || !code_has_epilogue(cache, link.inner),
		.is_by_interpreter = caller && strstr(caller, "Interpreter"),
	};
}

static int compare_calls(const void *left, const void *right)
{
	const struct call *a = left, *b = right;
	return COMPARE(a->link.outer->id, b->link.outer->id) ?: COMPARE(a->callee, b->callee) ?: COMPARE(a->link.inner->offset, b->link.inner->offset);
}

static int compare_pairs(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;
	return COMPARE(a->key, b->key) ?: COMPARE(a->function, b->function);
}

static int compare_addresses(const void *left, const void *right)
{
	const struct code_address *a = left, *b = right;
	return COMPARE(a->pid, b->pid) ?: COMPARE(a->address, b->address);
}

static void sort_pairs(pair_list *pairs)
{
	if (pairs->count)
		qsort(pairs->items, pairs->count, sizeof(struct pair), compare_pairs);
}

struct pair_range {
	const struct pair *items;
	size_t count;
};

static struct pair_range pairs_with(const pair_list *pairs, uint32_t key)
{
	size_t first = PARTITION_POINT(i, 0, pairs->count, pairs->items[i].key < key),
	       end = PARTITION_POINT(i, first, pairs->count, pairs->items[i].key == key);
	return (struct pair_range){ end > first ? &pairs->items[first] : NULL, end - first };
}

static bool has_function(struct pair_range range, uint32_t function)
{
	size_t at = PARTITION_POINT(i, 0, range.count, range.items[i].function < function);
	return at < range.count && range.items[at].function == function;
}

// Whether one of the callees is among the callers, and is at neither end of the call.
static bool has_detour(const struct call *call, struct pair_range callees,
		       struct pair_range callers)
{
	bool are_fewer = callees.count < callers.count;
	struct pair_range fewer = are_fewer ? callees : callers,
			  more = are_fewer ? callers : callees;
	for (size_t i = 0; i < fewer.count; i++) {
		uint32_t function = fewer.items[i].function;
		if (function != call->callee && function != call->caller &&
		    has_function(more, function))
			return true;
	}
	return false;
}

static struct code_address address_of(const struct site *site)
{
	return (struct code_address){ site->module->pid, site->offset };
}

static bool is_beside_call(const struct evidence *evidence, const struct site *site)
{
	struct code_address wanted = address_of(site);
	uint64_t last = wanted.address + BEFORE_CALL;
	wanted.address -= AFTER_CALL;
	const struct code_address *all = (const void *)evidence->returns->data;
	size_t count = evidence->returns->len,
	       at = PARTITION_POINT(i, 0, count, compare_addresses(&all[i], &wanted) < 0);
	return at < count && all[at].pid == wanted.pid && all[at].address <= last;
}

// These take the calls of one copy of a function below one return address.
static bool are_beyond_epilogues(const struct call *first, const struct call *end)
{
	const struct code_shape *shape = &first->shape;
	unsigned epilogues = 0, instructions = 0;
	uint64_t covered = 0;
	for (const struct call *call = first; call < end; call++) {
		uint64_t address = call->link.inner->offset;
		if (address - first->callee_start < shape->body_start)
			continue;
		if (address >= covered) {
			covered = address + shape->epilogue_size;
			instructions = 0;
			epilogues++;
		}
		if (++instructions > shape->epilogue_instructions ||
		    epilogues > shape->most_epilogues)
			return true;
	}
	return false;
}

static bool are_in_loop(const struct evidence *evidence, const struct call *first,
			const struct call *end)
{
	uint64_t there = 0, all = GPOINTER_TO_SIZE(g_hash_table_lookup(
				    evidence->samples, GSIZE_TO_POINTER(first->callee_start)));
	for (const struct call *call = first; call < end; call++)
		if (call->link.inner->id < evidence->links->leaves.count)
			there += evidence->links->leaves.items[call->link.inner->id].count;
	return there >= LEAST_SAMPLES_OF_LOOP &&
	       100 * there >= (100 - MOST_PERCENT_OUTSIDE_LOOP) * all;
}

static bool has_witness(const struct evidence *evidence, const struct call *first,
			const struct call *end)
{
	for (const struct call *call = first; call < end; call++)
		if (call->has_frame || is_beside_call(evidence, call->link.inner))
			return true;
	return first->shape.most_epilogues &&
	       (are_beyond_epilogues(first, end) || are_in_loop(evidence, first, end));
}

static void add_up_samples(struct call *first, const struct call *end)
{
	uint64_t samples = 0;
	for (const struct call *call = first; call < end; call++)
		samples += call->link.count;
	for (struct call *call = first; call < end; call++)
		call->samples = samples;
}

static void find_witnesses(struct evidence *evidence)
{
	struct call *end = evidence->calls, *all_end = end + evidence->count;
	for (struct call *call = end; call < all_end; call = end) {
		while (end < all_end && end->link.outer == call->link.outer &&
		       end->callee == call->callee && end->callee_start == call->callee_start)
			end++;
		add_up_samples(call, end);
		if (call->callee == call->caller)
			*VECTOR_PUSH(&evidence->recursive) =
				(struct pair){ call->callee, call->callee };
		if (!has_witness(evidence, call, end))
			continue;
		*VECTOR_PUSH(&evidence->callees) =
			(struct pair){ call->link.outer->id, call->callee };
		*VECTOR_PUSH(&evidence->callers) = (struct pair){ call->callee, call->caller };
	}
	sort_pairs(&evidence->callees);
	sort_pairs(&evidence->callers);
	sort_pairs(&evidence->recursive);
}

static GHashTable *samples_by_function(struct symcache *cache, const struct chain_links *links)
{
	GHashTable *samples = g_hash_table_new(NULL, NULL);
	for (size_t id = 0; id < links->leaves.count; id++) {
		struct sampled_site leaf = links->leaves.items[id];
		if (!leaf.site)
			continue;
		void *start = GSIZE_TO_POINTER(symcache_function_extent(cache, leaf.site).offset);
		size_t sum = GPOINTER_TO_SIZE(g_hash_table_lookup(samples, start)) + leaf.count;
		g_hash_table_insert(samples, start, GSIZE_TO_POINTER(sum));
	}
	return samples;
}

static struct evidence gather(struct symcache *cache, const struct chain_links *links)
{
	struct evidence evidence = {
		.calls = g_new(struct call, links->all.count + 1),
		.count = links->all.count,
		.links = links,
		.samples = samples_by_function(cache, links),
		.returns = g_array_new(FALSE, FALSE, sizeof(struct code_address)),
	};
	g_autoptr(GHashTable) numbers =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (size_t i = 0; i < evidence.count; i++) {
		evidence.calls[i] = call_of(cache, numbers, links->all.items[i]);
		struct code_address outer = address_of(links->all.items[i].outer);
		g_array_append_val(evidence.returns, outer);
	}
	g_array_sort(evidence.returns, compare_addresses);
	qsort(evidence.calls, evidence.count, sizeof(struct call), compare_calls);
	find_witnesses(&evidence);
	return evidence;
}

static void evidence_deinit(struct evidence *evidence)
{
	g_free(evidence->calls);
	g_free(evidence->callees.items);
	g_free(evidence->callers.items);
	g_free(evidence->recursive.items);
	g_hash_table_unref(evidence->samples);
	g_array_unref(evidence->returns);
}

enum testimony {
	FOR_FRAME,
	SAME_CALLS, // Any frame that is skipped would only repeat one beside it.
	UNDECIDED,
	AGAINST_FRAME,
};

static bool is_recursive(const struct evidence *evidence, uint32_t function)
{
	return pairs_with(&evidence->recursive, function).count;
}

static bool has_only(struct pair_range range, uint32_t function)
{
	return range.count && range.items[0].function == function &&
	       range.items[range.count - 1].function == function;
}

// For a call that is seen to lead to the function, and not by way of a third. Where a frame may
// repeat, it takes enough samples for any third to have shown. An interpreter's call leads to too
// many for that, so the function must have no other caller.
static enum testimony hear_known_call(const struct evidence *evidence, const struct call *call,
				      struct pair_range callees, struct pair_range callers)
{
	if (call->caller != call->callee && has_function(callees, call->caller))
		return call->samples >= LEAST_SAMPLES_OF_LOOP && has_only(callers, call->caller)
			       ? SAME_CALLS
			       : UNDECIDED;
	if (is_recursive(evidence, call->callee))
		return call->samples > MOST_SAMPLES_WITHOUT_WITNESS ? SAME_CALLS : UNDECIDED;
	return FOR_FRAME;
}

static enum testimony hear(const struct evidence *evidence, const struct call *call)
{
	if (is_beside_call(evidence, call->link.inner))
		return FOR_FRAME;
	struct pair_range callees = pairs_with(&evidence->callees, call->link.outer->id),
			  callers = pairs_with(&evidence->callers, call->callee);
	if (has_function(callees, call->callee))
		return has_detour(call, callees, callers)
			       ? UNDECIDED
			       : hear_known_call(evidence, call, callees, callers);
	if (is_recursive(evidence, call->callee))
		return UNDECIDED;
	if (callees.count)
		return AGAINST_FRAME;
	// Where nothing is known of a call, another by the same function will do. An interpreter
	// stands for too many functions for that.
	bool is_known_call = call->shape.most_epilogues && !call->is_by_interpreter &&
			     has_function(callers, call->caller);
	return is_known_call ? FOR_FRAME : UNDECIDED;
}

struct votes {
	uint64_t samples[AGAINST_FRAME + 1];
};

// An address has its frame or lacks it, whoever calls. So some of its samples can speak for all.
static bool needs_no_gap(struct votes votes)
{
	if (votes.samples[AGAINST_FRAME])
		return votes.samples[FOR_FRAME] > votes.samples[AGAINST_FRAME];
	return votes.samples[FOR_FRAME] || (votes.samples[SAME_CALLS] && !votes.samples[UNDECIDED]);
}

GArray *framed_addresses_find(struct symcache *cache, const struct chain_links *links)
{
	struct evidence evidence = gather(cache, links);
	struct votes *votes = g_new0(struct votes, links->leaves.count + 1);
	for (const struct call *call = evidence.calls; call < evidence.calls + evidence.count;
	     call++) {
		uint32_t id = call->link.inner->id;
		if (id < links->leaves.count && links->leaves.items[id].site)
			votes[id].samples[hear(&evidence, call)] += call->link.count;
	}
	evidence_deinit(&evidence);
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct code_address));
	for (size_t id = 0; id < links->leaves.count; id++) {
		const struct site *site = links->leaves.items[id].site;
		if (site && needs_no_gap(votes[id]))
			g_array_append_vals(found, (struct code_address[]){ address_of(site) }, 1);
	}
	g_free(votes);
	g_array_sort(found, compare_addresses);
	return found;
}

bool code_addresses_have(GArray *addresses, struct code_address wanted)
{
	return g_array_binary_search(addresses, &wanted, compare_addresses, NULL);
}
