#include "unwind/chains/frame_state.h"

#include "base/code/frame_kind.h"
#include "unwind/chains/generated_frame.h"
#include "unwind/code/code_flow.h"

// Code without a table counts only where it has not even saved the frame pointer.
static bool code_is_frameless(struct symcache *cache, const struct arch *arch,
			      const struct site *site)
{
	struct function_extent function = symcache_function_extent(cache, site);
	struct unwind_rule rule = code_flow_rule(&(struct code_query){
		.arch = arch,
		.cache = cache,
		.module = site->module,
		.offset = site->offset,
		.function_start = function.offset,
		.function_end = function.offset + function.size,
	});
	return rule.kind == RULE_FROM_SP && !rule.fp_offset;
}

// A table that counts from the stack pointer does not say when the frame pointer is set and
// restored.
static bool is_at_edge_of_frame(struct function_table *table, const struct arch *arch,
				const struct site *site)
{
	struct function *function = function_of_site(table, site, site->id);
	uint8_t code[3 * LONGEST_INSTRUCTION];
	if (!function ||
	    !symcache_read(table->cache->shared, site->module, site->offset, code, sizeof(code)))
		return false;
	function_decode(table, function);
	struct instruction first = arch->decode((struct bytes){ code, LONGEST_INSTRUCTION });
	struct instruction second =
		arch->decode((struct bytes){ code + first.size, LONGEST_INSTRUCTION });
	// Go pads returns with a nop.
	if (second.flow == FLOW_NEXT && !second.effect_count)
		second = arch->decode(
			(struct bytes){ code + first.size + second.size, LONGEST_INSTRUCTION });
	return site->offset <= function->code->prologue ||
	       (second.flow == FLOW_RETURN && instruction_writes(&first, TRACKED_SP) &&
		!instruction_writes(&first, TRACKED_FP));
}

static bool is_frameless(struct function_table *table, const struct site *site)
{
	struct site_cache *cache = table->cache;
	const struct arch *arch = arch_of_module(cache, site->module);
	if (!arch)
		return false;
	enum rule_kind kind = symcache_rule(cache->shared, site).kind;
	if (kind == RULE_NO_CFI)
		return !site->is_return_address && code_is_frameless(cache->shared, arch, site);
	return table_says_frameless(cache, arch, site) ||
	       (kind == RULE_FROM_SP && !site->is_return_address &&
		is_at_edge_of_frame(table, arch, site));
}

// Of a function without a frame there, which saves the register only to use it.
static bool may_reuse_frame_pointer(struct function_table *table, const struct site *site)
{
	struct unwind_rule rule = symcache_rule(table->cache->shared, site);
	bool is_on_stack = rule.fp_offset && rule.cfa_offset + rule.fp_offset >= 0;
	if (rule.kind != RULE_FROM_SP || !is_on_stack)
		return false;
	struct function *function = function_of_site(table, site, site->id);
	if (!function)
		return true;
	function_decode(table, function);
	return site->offset >= function->code->fp_written;
}

enum frame_state frame_state_at(struct function_table *table, const struct site *site)
{
	if (frame_kind_of(site->module) == FRAME_GENERATED)
		return generated_code_is_frameless(table->cache, site) ? FRAME_ABSENT : FRAME_KEPT;
	if (!is_frameless(table, site))
		return FRAME_KEPT;
	return may_reuse_frame_pointer(table, site) ? FRAME_POINTER_REUSED : FRAME_ABSENT;
}
