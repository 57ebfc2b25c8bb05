#include "unwind/chains/hidden_callers.h"

#include "base/code/frame_kind.h"
#include "unwind/chains/call_search.h"
#include "unwind/chains/signal_handlers.h"

#define LONGEST_CALL 8
#define MOST_CANDIDATES 16
#define GO_FUNCTION_ALIGNMENT 32

// What belongs between a function without a frame and the next return address, innermost first.
struct decision {
	const struct function *callee; // NULL stands for all whose extent is unknown.
	const struct site *next;
	bool has_gap;
	enum chain_step step;
	bool has_route;		      // The code shows calls that lead from `next` to the callee.
	bool excludes_generated_code; // The call before `next` cannot have led straight to any.
	bool calls_main;
	bool is_by_v8; // `next` is in a builtin. The code that those call has a frame at its calls.
	// Sites are copied here, as reading them would miss the CPU's caches.
	bool is_beside_next; // The caller is in the module of `next`; else in that of the callee.
	struct cached_site caller; // Its `site` is NULL if it is not known.
};

void hidden_callers_init(struct hidden_callers *hidden, struct function_table *functions)
{
	*hidden = (struct hidden_callers){ .functions = functions };
	hash_index_init(&hidden->index, 0);
}

void hidden_callers_deinit(struct hidden_callers *hidden)
{
	hash_index_deinit(&hidden->index);
	g_free(hidden->decisions.items);
}

enum call_before {
	CALL_ABSENT,
	CALL_INDIRECT,
	CALL_KNOWN,
};

// Instructions cannot be decoded backwards. A call that leads to a function's start, through a slot
// of the GOT, or into the callee, as to Go's duffcopy, is no accident; any other may be.
static enum call_before find_call_before(struct function_table *table, const struct arch *arch,
					 const struct module *module, uint64_t offset,
					 const struct function *callee, struct transfer *ret)
{
	struct symcache *cache = table->cache->shared;
	uint8_t code[LONGEST_CALL];
	enum call_before found = CALL_ABSENT;
	if (offset % arch->instruction_alignment ||
	    !symcache_read(cache, module, offset - sizeof(code), code, sizeof(code)))
		return found;
	for (size_t size = MAX(2, arch->instruction_alignment); size <= sizeof(code);
	     size += arch->instruction_alignment) {
		struct instruction call =
			arch->decode((struct bytes){ code + sizeof(code) - size, size });
		if (call.flow != FLOW_CALL || call.size != size)
			continue;
		transfer_read(cache, module, offset - size, &call, ret);
		const struct function *target =
			call.distance ? function_at(table, module, ret->target.offset) : NULL;
		if (call.distance
			    ? target && (target->start == ret->target.offset || target == callee)
			    : !ret->is_indirect)
			return CALL_KNOWN;
		found = CALL_INDIRECT;
	}
	return found;
}

// The functions that may own the frame: the one that was called, and all that it jumps on to.
struct candidates {
	struct function *items[MOST_CANDIDATES];
	size_t count;
	bool has_unknown;
	bool has_import; // A function of a third module, which may have called back.
};

static bool is_candidate(const struct candidates *candidates, const struct function *function)
{
	for (size_t i = 0; i < candidates->count; i++)
		if (candidates->items[i] == function)
			return true;
	return false;
}

static void add_candidate(struct function_table *table, struct candidates *candidates,
			  const struct module *module, const struct transfer *transfer,
			  const struct function *callee)
{
	struct function *function =
		transfer->is_indirect ? NULL : call_target(table, module, transfer->target, callee);
	if (is_candidate(candidates, function))
		return;
	if (function && candidates->count < MOST_CANDIDATES)
		candidates->items[candidates->count++] = function;
	else if (function || !transfer->target.name || module != callee->module)
		candidates->has_unknown = true;
	else
		candidates->has_import = true;
}

static struct candidates find_candidates(struct function_table *table, const struct module *module,
					 const struct transfer *call, const struct function *callee)
{
	struct candidates candidates = { 0 };
	add_candidate(table, &candidates, module, call, callee);
	for (size_t i = 0; i < candidates.count; i++) {
		struct function *function = candidates.items[i];
		function_decode(table, function);
		candidates.has_unknown |= !function->code->is_understood;
		for (uint32_t at = 0; at < function->code->transfer_count; at++)
			if (!function->code->transfers[at].is_call)
				add_candidate(table, &candidates, function->module,
					      &function->code->transfers[at], callee);
	}
	return candidates;
}

static bool may_own_frame(const struct candidates *candidates)
{
	for (size_t i = 0; i < candidates->count; i++)
		if (candidates->items[i]->code->keeps_frame)
			return true;
	return candidates->has_unknown;
}

// In code without frames, such a return address is more likely left from a call that has ended.
static bool may_be_callback(struct function_table *table, const struct candidates *candidates,
			    const struct site *next)
{
	return candidates->has_import &&
	       symcache_rule(table->cache->shared, next).kind == RULE_FROM_FP;
}

struct owner {
	const struct function *function;
	struct routes routes;
};

// Of a function, which the compiler has set apart as it seldom runs.
static bool is_cold_fragment(const struct function *function)
{
	return function->code->prologue == function->start;
}

// For a callee that no call leads to, as a signal's handler. NULL unless there is just one.
static const struct function *only_frame_maker(const struct candidates *candidates)
{
	const struct function *found = NULL;
	for (size_t i = 0; i < candidates->count; i++) {
		const struct function *function = candidates->items[i];
		if (!function->code->keeps_frame || is_cold_fragment(function))
			continue;
		if (found)
			return NULL;
		found = function;
	}
	return found;
}

// How many of the candidates can have led to the callee. `ret` gets the last.
static size_t count_owners(struct function_table *table, const struct candidates *candidates,
			   const struct function *callee, struct owner *ret, bool *has_route)
{
	size_t count = 0;
	for (size_t i = 0; i < candidates->count; i++) {
		struct function *function = candidates->items[i];
		if (!function->code->keeps_frame)
			continue;
		struct routes routes = call_search(table, function, callee);
		bool is_likely = !is_cold_fragment(function) &&
				 (routes.indirect_calls || routes.may_have_other_routes);
		if (routes.direct_calls || routes.has_hidden_route || is_likely) {
			*ret = (struct owner){ function, routes };
			*has_route |= routes.direct_calls || routes.has_hidden_route;
			count++;
		}
	}
	return count;
}

// An indirect call may have led to any function without a frame, and that to the callee. But such
// a function would have been compiled with it, and Go compiles none.
static bool calls_directly(struct function_table *table, const struct owner *owner,
			   const struct function *callee)
{
	const struct routes *routes = &owner->routes;
	if (routes->direct_calls)
		return !routes->has_hidden_route;
	if (!routes->indirect_calls || owner->function->module != callee->module ||
	    routes->has_hidden_route || routes->may_have_other_routes)
		return false;
	struct site_cache *cache = table->cache;
	return is_go_module(cache, callee->module) ||
	       (function_lies_among_frames(table, callee) &&
		!may_be_signal_handler(cache->shared, arch_of_module(cache, callee->module),
				       callee->module, callee->start));
}

// libgcc has a callee write the handler's registers over those that its own frame has saved.
static bool is_called_to_switch(struct function_table *table, const struct candidates *candidates,
				const struct function *callee)
{
	for (size_t i = 0; i < candidates->count; i++) {
		const struct function *function = candidates->items[i];
		for (uint32_t at = 0;
		     function->module == callee->module && at < function->code->transfer_count;
		     at++) {
			const struct transfer *call = &function->code->transfers[at];
			if (!call->is_call || call->is_indirect || call->target.name ||
			    call->target.offset != callee->start)
				continue;
			struct cached_site *site =
				site_cache_at(table->cache, function->module, call->next, true);
			if (site_cache_rule(table->cache, site).kind == RULE_SWITCHES_STACK)
				return true;
		}
	}
	return false;
}

// After the one call that can have led to the callee; 0 if there are several.
static uint64_t only_return_offset(const struct routes *routes)
{
	if (routes->direct_calls)
		return routes->direct_calls == 1 ? routes->return_offset : 0;
	return routes->indirect_calls == 1 ? routes->indirect_return_offset : 0;
}

static void name_caller(struct function_table *table, const struct transfer *call,
			const struct function *callee, struct decision *decision)
{
	struct candidates candidates = find_candidates(table, decision->next->module, call, callee);
	struct owner owner = { 0 };
	decision->has_route = is_candidate(&candidates, callee);
	size_t owners = count_owners(table, &candidates, callee, &owner, &decision->has_route);
	if (is_called_to_switch(table, &candidates, callee))
		decision->step = STEP_SWITCHING;
	else if (decision->has_route)
		decision->step = STEP_PROVEN;
	else if (!may_own_frame(&candidates))
		decision->step = may_be_callback(table, &candidates, decision->next) ? STEP_POSSIBLE
										     : STEP_FALSE;
	// An unwinder that knows more than frame pointers has left nothing out.
	if (!owners && is_candidate(&candidates, callee))
		decision->has_gap = false;
	else if (!owners)
		owner.function = only_frame_maker(&candidates);
	if (!owner.function || owners > 1 || candidates.has_unknown)
		return;
	// A signal may have come in a function without a frame.
	if (calls_directly(table, &owner, callee) &&
	    !starts_signal_return(table->cache, callee->module, callee->start))
		decision->has_gap = false;
	uint64_t only_call = decision->has_gap ? 0 : only_return_offset(&owner.routes);
	decision->is_beside_next = owner.function->module == decision->next->module;
	decision->caller =
		*site_cache_at(table->cache, owner.function->module,
			       only_call ?: owner.function->code->prologue, only_call != 0);
}

// Data points to no code, to a function's start, or into code that uses the register for data, as
// an interpreter does for its table of labels.
static bool may_be_data(struct function_table *table, const struct site *site)
{
	struct function *function = function_at(table, site->module, site->offset);
	if (!function || function->start == site->offset)
		return true;
	function_decode(table, function);
	return function->code->fp_written != UINT64_MAX &&
	       function->code->prologue == function->start;
}

static const char *name_of_caller(struct symcache *cache, const struct site *site)
{
	return symcache_data_symbol(cache, site->module, site->offset - 1, 0).name ?: "";
}

// A JIT's entry stubs go on to any code by jumps alone.
static bool may_lead_anywhere(struct function_table *table, const struct module *module,
			      const struct transfer *call)
{
	// Imports are looked for in this function's module, which is all that is asked of it.
	const struct function wanted = { .module = module };
	struct candidates candidates = find_candidates(table, module, call, &wanted);
	for (size_t i = 0; i < candidates.count; i++)
		if (candidates.items[i]->code->may_jump_anywhere)
			return true;
	return false;
}

static struct decision decide(struct function_table *table, const struct function *callee,
			      const struct site *next)
{
	bool is_one_module = callee && callee->module == next->module;
	struct decision decision = { .next = next,
				     .has_gap = true,
				     .step = is_one_module ? STEP_PROVEN : STEP_POSSIBLE };
	const struct arch *arch = arch_of_module(table->cache, next->module);
	if (!arch)
		return decision;
	const char *caller = callee ? "" : name_of_caller(table->cache->shared, next);
	decision.is_by_v8 = g_str_has_prefix(caller, "Builtins_");
	decision.calls_main = strstr(caller, "libc_start_");
	struct transfer call, later;
	enum call_before before =
		find_call_before(table, arch, next->module, next->offset, callee, &call);
	if (before == CALL_KNOWN) {
		if (callee)
			name_caller(table, &call, callee, &decision);
		else
			decision.excludes_generated_code =
				!may_lead_anywhere(table, next->module, &call);
		return decision;
	}
	// No call leads to a signal's handler, but it is there all the same.
	if (symcache_rule(table->cache->shared, next).kind == RULE_GENERAL) {
		const struct cfi_row *row = symcache_cfi_row(table->cache->shared, next);
		if (row && row->is_signal_frame)
			return decision;
	}
	// Chains that were converted from stack copies are whole. They hold return addresses
	// minus 1.
	enum call_before converted =
		find_call_before(table, arch, next->module, next->offset + 1, callee, &later);
	if (converted == CALL_KNOWN || (before == CALL_ABSENT && converted == CALL_INDIRECT))
		return (struct decision){ .next = next, .step = STEP_PROVEN, .has_route = true };
	// Go makes up return addresses, as that of a goroutine's function.
	if (before != CALL_ABSENT || is_go_module(table->cache, next->module))
		return decision;
	// Other unwinders may give any address in the caller.
	bool is_caller = !may_be_data(table, next);
	return (struct decision){ .next = next, .step = is_caller ? STEP_PROVEN : STEP_FALSE };
}

// Before Go 1.21, systemstack() has no frame. If it hides a goroutine's first function, no call
// tells which. But then that function has made the closure that runs, and lies just before it.
static struct decision decide_by_closure(struct function_table *table,
					 const struct function *closure,
					 const struct function *callee, struct decision decision)
{
	struct function *maker = NULL;
	for (uint64_t back = 1; !maker && back <= GO_FUNCTION_ALIGNMENT; back++)
		maker = function_at(table, closure->module, closure->start - back);
	if (!takes_address_of(table, maker, closure))
		return decision;
	struct routes routes = call_search(table, maker, callee);
	if (!routes.direct_calls)
		return decision;
	uint64_t only_call = only_return_offset(&routes);
	decision.has_gap = false;
	decision.caller = *site_cache_at(table->cache, maker->module,
					 only_call ?: maker->code->prologue, only_call != 0);
	return decision;
}

struct decision_key {
	const struct decision *decisions;
	const struct function *callee;
	const struct site *next;
};

static bool decision_matches(const void *data, uint32_t item)
{
	const struct decision_key *key = data;
	return key->decisions[item].callee == key->callee && key->decisions[item].next == key->next;
}

static uint32_t hash_pair(const struct function *callee, const struct site *next)
{
	return hash_u64((uintptr_t)callee * 31 + (uintptr_t)next);
}

static inline const struct decision *recall(const struct hidden_callers *hidden,
					    const struct function *callee, const struct site *next)
{
	struct decision_key key = { hidden->decisions.items, callee, next };
	uint32_t item =
		hash_index_find(&hidden->index, hash_pair(callee, next), decision_matches, &key);
	return item == HASH_INDEX_ABSENT ? NULL : &hidden->decisions.items[item];
}

static const struct decision *remember(struct hidden_callers *hidden, const struct function *callee,
				       struct decision decision)
{
	decision.callee = callee;
	hash_index_add(&hidden->index, hash_pair(callee, decision.next));
	struct decision *kept = VECTOR_PUSH(&hidden->decisions);
	*kept = decision;
	return kept;
}

static inline const struct decision *
decision_for(struct hidden_callers *hidden, const struct function *callee, const struct site *next)
{
	return recall(hidden, callee, next)
		       ?: remember(hidden, callee, decide(hidden->functions, callee, next));
}

bool hidden_callers_suspects_any(struct hidden_callers *hidden, const struct site *callee,
				 const struct cached_site *next)
{
	if (next->module->kind != MODULE_FILE || next->frame == FRAME_BELIEVED)
		return false;
	const struct decision *decision = decision_for(hidden, NULL, next->site);
	if (frame_kind_of(callee->module) == FRAME_GENERATED)
		return decision->excludes_generated_code;
	return !decision->calls_main || strstr(callee->module->short_name, ".so");
}

// For a `callee` that has left its stack. The result is kept under the function that it has called,
// and its own start, which is no return address.
static const struct decision *look_past_switch(struct hidden_callers *hidden,
					       const struct frames *frames,
					       const struct function *callee,
					       const struct decision *plain)
{
	struct function_table *table = hidden->functions;
	if (frames->depth < 2 || !callee || plain->caller.site ||
	    symcache_rule(table->cache->shared, plain->next).kind != RULE_OUTERMOST)
		return plain;
	uint32_t inner = frames->depth - 2;
	const struct function *closure =
		function_of_site(table, frames->sites[inner], frames->site_ids[inner]);
	if (!closure)
		return plain;
	const struct site *left =
		site_cache_at(table->cache, callee->module, callee->start, false)->site;
	const struct decision *known = recall(hidden, closure, left);
	if (known)
		return known;
	struct decision decision = decide_by_closure(table, closure, callee, *plain);
	decision.next = left;
	return remember(hidden, closure, decision);
}

enum chain_step hidden_callers_push(struct hidden_callers *hidden, enum frame_state state,
				    const struct cached_site *cached_next, uint64_t next_bias,
				    struct frames *frames)
{
	if (cached_next->module->kind == MODULE_UNKNOWN)
		return STEP_FALSE;
	const struct site *next = cached_next->site;
	uint32_t last = frames->depth - 1;
	const struct function *callee =
		function_of_site(hidden->functions, frames->sites[last], frames->site_ids[last]);
	const struct decision *decision = decision_for(hidden, callee, next);
	if (G_UNLIKELY(state == FRAME_LEFT_BEHIND))
		decision = look_past_switch(hidden, frames, callee, decision);
	if (decision->step >= STEP_FALSE)
		return decision->step;
	if (state == FRAME_DOUBTFUL && decision->is_by_v8)
		return STEP_PROVEN;
	if (state == FRAME_POINTER_REUSED && !decision->has_route)
		return STEP_FALSE;
	if (decision->has_gap)
		frames_push_gap(frames, hidden->functions->cache);
	if (!decision->caller.site)
		return decision->step;
	uint64_t bias = decision->is_beside_next
				? next_bias
				: frames->addresses[last] - frames->sites[last]->offset;
	frames_push(frames, bias + decision->caller.offset, &decision->caller, false);
	return decision->step;
}
