#include "workers/skipped_callers.h"

#include <stdlib.h>

#include "base/search.h"

// A function that is sampled at more addresses below one return address is really called there.
#define MOST_FRAMELESS_ADDRESSES 16
#define MOST_ADDRESSES_OF_EPILOGUE 3 // A check for a safepoint or of the arguments, and the return.
// With more samples in an epilogue, the function's body has some too, which show its true caller.
#define MOST_SAMPLES_WITHOUT_WITNESS 8

struct chain_link {
	const struct site *inner, *outer;
	uint64_t count;
};

void chain_links_init(struct chain_links *links)
{
	*links = (struct chain_links){ 0 };
	hash_index_init(&links->index, 0);
}

void chain_links_deinit(struct chain_links *links)
{
	hash_index_deinit(&links->index);
	g_free(links->all.items);
}

struct link_key {
	const struct chain_link *all, *wanted;
};

static bool link_matches(const void *data, uint32_t item)
{
	const struct link_key *key = data;
	return key->all[item].inner == key->wanted->inner &&
	       key->all[item].outer == key->wanted->outer;
}

static void add_link(struct chain_links *links, struct chain_link link)
{
	uint32_t hash = hash_u64((uintptr_t)link.inner * 31 + (uintptr_t)link.outer);
	uint32_t item = hash_index_find(&links->index, hash, link_matches,
					&(struct link_key){ links->all.items, &link });
	if (item != HASH_INDEX_ABSENT) {
		links->all.items[item].count += link.count;
		return;
	}
	hash_index_add(&links->index, hash);
	*VECTOR_PUSH(&links->all) = link;
}

void chain_links_add_stack(struct chain_links *links, const struct stack *stack)
{
	for (uint32_t i = 1; i < stack->recorded_depth; i++) {
		const struct site *inner = stack->sites[i - 1], *outer = stack->sites[i];
		if (outer->is_return_address && (inner->module->kind == MODULE_ANONYMOUS ||
						 outer->module->kind == MODULE_ANONYMOUS))
			add_link(links, (struct chain_link){ inner, outer, 1 });
	}
}

void chain_links_add_all(struct chain_links *links, const struct chain_links *others)
{
	for (size_t i = 0; i < others->all.count; i++)
		add_link(links, others->all.items[i]);
}

struct function_id {
	uintptr_t module;
	uint64_t start;
};

// A link, with the functions at its ends.
struct call {
	struct function_id callee, caller;
	struct chain_link link;
	bool is_by_interpreter;
};

struct calls {
	struct call *all; // By callee, then by caller, then by return address.
	size_t count;
	// By the id of a return address: how many functions were seen below it.
	VECTOR(uint32_t) callee_counts;
};

static int compare_functions(struct function_id a, struct function_id b)
{
	return COMPARE(a.module, b.module) ?: COMPARE(a.start, b.start);
}

static int compare_calls(const void *left, const void *right)
{
	const struct call *a = left, *b = right;
	return compare_functions(a->callee, b->callee) ?: compare_functions(a->caller, b->caller) ?: COMPARE(a->link.outer->id, b->link.outer->id);
}

// Code without a name counts as a function for each address.
static struct function_id function_of(struct symcache *cache, const struct site *site)
{
	struct function_extent function = symcache_function_extent(cache, site);
	return (struct function_id){ (uintptr_t)site->module,
				     function.size ? function.offset : site->offset };
}

// It stands for any function that is not compiled yet, the callee among them.
static bool is_interpreter(struct symcache *cache, const struct site *site)
{
	const char *name = site_names_symbol(symcache_names(cache, site));
	return name && (strcmp(name, "Interpreter") == 0 || strstr(name, "InterpreterEntry"));
}

static struct calls sort_calls(struct symcache *cache, const struct chain_links *links)
{
	struct calls calls = { g_new(struct call, links->all.count), .count = links->all.count };
	for (size_t i = 0; i < calls.count; i++) {
		struct chain_link link = links->all.items[i];
		calls.all[i] = (struct call){ function_of(cache, link.inner),
					      function_of(cache, link.outer), link,
					      is_interpreter(cache, link.outer) };
	}
	if (calls.count)
		qsort(calls.all, calls.count, sizeof(*calls.all), compare_calls);
	for (size_t i = 0; i < calls.count; i++)
		if (!i || compare_calls(&calls.all[i - 1], &calls.all[i]) != 0)
			++*VECTOR_REACH(&calls.callee_counts, calls.all[i].link.outer->id);
	return calls;
}

enum testimony {
	FOR_FRAME,
	UNDECIDED,
	AGAINST_FRAME,
};

// Whether the return address of `call` is also seen to lead to the callee by way of another
// function.
static enum testimony seek_detour(struct calls calls, const struct call *call)
{
	enum testimony found = FOR_FRAME;
	size_t first = PARTITION_POINT(i, 0, calls.count,
				       compare_functions(calls.all[i].callee, call->callee) < 0);
	for (const struct call *last = calls.all + first;
	     last < calls.all + calls.count && compare_functions(last->callee, call->callee) == 0;
	     last++) {
		if (last > calls.all + first &&
		    compare_functions(last[-1].caller, last->caller) == 0)
			continue;
		struct call detour = *call;
		detour.callee = last->caller;
		if (!bsearch(&detour, calls.all, calls.count, sizeof(detour), compare_calls))
			continue;
		if (!last->is_by_interpreter && compare_functions(last->caller, call->callee) != 0)
			return AGAINST_FRAME;
		found = UNDECIDED;
	}
	return found;
}

// Of the samples in one function below one return address.
static enum testimony hear(struct calls calls, const struct call *first, const struct call *end)
{
	bool is_proven = end - first > MOST_FRAMELESS_ADDRESSES;
	uint64_t samples = 0;
	for (const struct call *call = first; call < end; call++) {
		is_proven |= call->link.inner->is_return_address;
		samples += call->link.count;
	}
	if (!is_proven && samples <= MOST_SAMPLES_WITHOUT_WITNESS &&
	    end - first <= MOST_ADDRESSES_OF_EPILOGUE &&
	    calls.callee_counts.items[first->link.outer->id] > 1)
		return AGAINST_FRAME;
	enum testimony testimony = seek_detour(calls, first);
	return is_proven ? MIN(testimony, UNDECIDED) : testimony;
}

struct votes {
	const struct site *site;
	uint64_t by_testimony[AGAINST_FRAME + 1];
};

typedef VECTOR(struct votes) votes_by_site_id;

static void count_votes(struct calls calls, votes_by_site_id *all)
{
	const struct call *end = calls.all;
	for (const struct call *call = end; call < calls.all + calls.count; call = end) {
		while (end < calls.all + calls.count && compare_calls(call, end) == 0)
			end++;
		if (call->link.inner->module->kind != MODULE_ANONYMOUS)
			continue;
		for (enum testimony testimony = hear(calls, call, end); call < end; call++) {
			struct votes *votes = VECTOR_REACH(all, call->link.inner->id);
			votes->site = call->link.inner;
			votes->by_testimony[testimony] += call->link.count;
		}
	}
}

static int compare_addresses(const void *left, const void *right)
{
	const struct code_address *a = left, *b = right;
	return COMPARE(a->pid, b->pid) ?: COMPARE(a->address, b->address);
}

GArray *skipped_callers_find(struct symcache *cache, const struct chain_links *links)
{
	struct calls calls = sort_calls(cache, links);
	votes_by_site_id all = { 0 };
	count_votes(calls, &all);
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct code_address));
	for (size_t id = 0; id < all.count; id++) {
		const struct votes *votes = &all.items[id];
		if (votes->by_testimony[AGAINST_FRAME] < MAX(1, votes->by_testimony[FOR_FRAME]))
			continue;
		struct code_address address = { votes->site->module->pid, votes->site->offset };
		g_array_append_val(found, address);
	}
	g_array_sort(found, compare_addresses);
	g_free(all.items);
	g_free(calls.all);
	g_free(calls.callee_counts.items);
	return found;
}

bool code_addresses_have(GArray *addresses, struct code_address wanted)
{
	return g_array_binary_search(addresses, &wanted, compare_addresses, NULL);
}
