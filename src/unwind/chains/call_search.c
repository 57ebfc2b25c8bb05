#include "unwind/chains/call_search.h"

#define MOST_JUMPS 8	    // In a row.
#define MOST_HIDDEN_CALLS 3 // Likewise. Code without frames rarely spares the register for longer.
#define LARGEST_ADDRESS_TAKER 2048

// On x86-64 an address is four bytes, which count from their own end.
bool takes_address_of(struct function_table *table, const struct function *user,
		      const struct function *wanted)
{
	uint8_t code[LARGEST_ADDRESS_TAKER];
	if (!user || user->module != wanted->module || user->size > sizeof(code) ||
	    !symcache_read(table->cache->shared, user->module, user->start, code, user->size))
		return false;
	for (uint64_t end = 4; end <= user->size; end++)
		if (*(const unaligned_u32 *)(code + end - 4) ==
		    (uint32_t)(wanted->start - user->start - end))
			return true;
	return false;
}

struct function *call_target(struct function_table *table, const struct module *module,
			     struct link target, const struct function *wanted)
{
	const char *name = target.name;
	if (name && symcache_export(table->cache->shared, wanted->module, name, &target))
		module = wanted->module;
	else if (name && !symcache_export(table->cache->shared, module, name, &target))
		return NULL;
	if (!target.is_resolver)
		return function_at(table, module, target.offset);
	// A resolver takes the address of each function that it may choose.
	return takes_address_of(table, function_at(table, module, target.offset), wanted)
		       ? function_at(table, module, wanted->start)
		       : NULL;
}

struct known_routes {
	const struct function *callee;
	struct routes routes;
	const struct known_routes *next;
};

struct search {
	struct function_table *table;
	const struct function *callee;
	struct routes routes;
};

// Where a transfer leads, if the code says.
static struct function *follow(struct search *search, const struct function *from,
			       const struct transfer *transfer)
{
	if (transfer->is_indirect)
		return NULL;
	struct function *to =
		call_target(search->table, from->module, transfer->target, search->callee);
	search->routes.may_have_other_routes |= !to && from->module != search->callee->module;
	return to;
}

static bool jumps_to_callee(struct search *search, struct function *function, unsigned jumps)
{
	if (function == search->callee)
		return true;
	if (!function || jumps == MOST_JUMPS || function->last_search == search->table->searches)
		return false;
	function->last_search = search->table->searches;
	function_decode(search->table, function);
	for (uint32_t i = 0; i < function->code->transfer_count; i++)
		if (!function->code->transfers[i].is_call &&
		    jumps_to_callee(search, follow(search, function, &function->code->transfers[i]),
				    jumps + 1))
			return true;
	return false;
}

// A visit after fewer calls has seen all that this one would, unless it came after none: a stub of
// the callee is a hidden route only after a call.
static bool visit(struct search *search, struct function *function, unsigned calls)
{
	if (function->last_search != search->table->searches)
		function->searched_calls = 0;
	function->last_search = search->table->searches;
	unsigned covering = calls ? (2u << calls) - 2 : 1;
	bool is_new = !(function->searched_calls & covering);
	function->searched_calls |= 1u << calls;
	return is_new;
}

static bool is_call_in_frame(const struct transfer *transfer)
{
	return transfer->is_call && !transfer->precedes_frame;
}

// Go has calls without a frame only in its runtime, and those do not nest deeply.
static bool may_lead_anywhere(const struct search *search, const struct function *from,
			      const struct transfer *call)
{
	return call->is_indirect || !is_go_module(search->table->cache, from->module);
}

// Whether the callee can be reached from `function` by at least one call without a frame.
static bool hides_callee(struct search *search, struct function *function, unsigned calls,
			 unsigned jumps)
{
	if (calls && function == search->callee)
		return true;
	if (!function || jumps == MOST_JUMPS || !visit(search, function, calls))
		return false;
	function_decode(search->table, function);
	for (uint32_t i = 0; i < function->code->transfer_count; i++) {
		const struct transfer *transfer = &function->code->transfers[i];
		if ((is_call_in_frame(transfer) && function->code->keeps_frame) ||
		    (transfer->is_call && calls == MOST_HIDDEN_CALLS))
			continue;
		search->routes.may_have_other_routes |=
			transfer->is_call && may_lead_anywhere(search, function, transfer);
		if (hides_callee(search, follow(search, function, transfer),
				 calls + transfer->is_call, transfer->is_call ? 0 : jumps + 1))
			return true;
	}
	return false;
}

static struct routes find_routes(struct function_table *table, struct function *caller,
				 const struct function *callee)
{
	struct search search = { .table = table, .callee = callee };
	struct routes *routes = &search.routes;
	function_decode(table, caller);
	const struct transfer *end = caller->code->transfers + caller->code->transfer_count;
	for (const struct transfer *call = caller->code->transfers; call < end; call++) {
		if (!is_call_in_frame(call))
			continue;
		if (call->is_indirect) {
			routes->indirect_calls++;
			routes->indirect_return_offset = call->next;
		}
		table->searches++;
		if (jumps_to_callee(&search, follow(&search, caller, call), 0)) {
			routes->direct_calls++;
			routes->return_offset = call->next;
		}
	}
	table->searches++;
	for (const struct transfer *call = caller->code->transfers; call < end; call++)
		routes->has_hidden_route |=
			is_call_in_frame(call) &&
			hides_callee(&search, follow(&search, caller, call), 0, 0);
	return *routes;
}

struct routes call_search(struct function_table *table, struct function *caller,
			  const struct function *callee)
{
	for (const struct known_routes *known = caller->known_routes; known; known = known->next)
		if (known->callee == callee)
			return known->routes;
	struct known_routes found = { callee, find_routes(table, caller, callee),
				      caller->known_routes };
	caller->known_routes = arena_copy(&table->arena, &found, sizeof(found));
	return found.routes;
}
