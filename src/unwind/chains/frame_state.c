#include "unwind/chains/frame_state.h"

#include "base/code/frame_kind.h"
#include "unwind/chains/generated_frame.h"
#include "unwind/code/code_flow.h"

#define CALL_SIZE 5	   // Of a direct call on x86-64.
#define LONGEST_EPILOGUE 8 // In instructions.

// Whether the code runs straight on to a return, and has no frame pointer to restore on the way.
static bool is_past_frame(struct symcache *cache, const struct arch *arch, const struct site *site)
{
	uint8_t code[LONGEST_INSTRUCTION];
	uint64_t at = site->offset;
	for (unsigned i = 0; i < LONGEST_EPILOGUE && !site->is_return_address; i++) {
		if (!symcache_read(cache, site->module, at, code, sizeof(code)))
			break;
		struct instruction next = arch->decode((struct bytes){ code, sizeof(code) });
		if (instruction_writes(&next, TRACKED_FP) || next.flow != FLOW_NEXT)
			return next.flow == FLOW_RETURN;
		at += next.size;
	}
	return false;
}

// A function's cold part runs in the frame that its hot part has made.
static bool is_before_frame(struct function_table *table, const struct site *site)
{
	struct function *function = function_of_site(table, site, site->id);
	if (!function)
		return false;
	function_decode(table, function);
	if (function->code->prologue != function->start)
		return site->offset <= function->code->prologue;
	const char *name =
		symcache_data_symbol(table->cache->shared, site->module, function->start, 0).name;
	return function->code->is_understood && name && !strstr(name, ".cold");
}

static bool code_is_frameless(struct function_table *table, const struct arch *arch,
			      const struct site *site)
{
	struct symcache *cache = table->cache->shared;
	struct function_extent function = symcache_function_extent(cache, site);
	struct unwind_rule rule = code_flow_rule(&(struct code_query){
		.arch = arch,
		.cache = cache,
		.module = site->module,
		.offset = site->offset,
		.is_return_address = site->is_return_address,
		.function_start = function.offset,
		.function_end = function.offset + function.size,
	});
	if (rule.kind == RULE_FROM_FP || rule.kind == RULE_OUTERMOST)
		return false;
	return (rule.kind == RULE_FROM_SP && !rule.fp_offset) || is_past_frame(cache, arch, site) ||
	       is_before_frame(table, site);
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
		return starts_signal_return(cache, site->module, site->offset) ||
		       code_is_frameless(table, arch, site);
	// Where gcc realigns the stack, its table does not note that the register is restored.
	return table_says_frameless(cache, arch, site) ||
	       (kind == RULE_GENERAL && is_past_frame(cache->shared, arch, site)) ||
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

// Around a call of duffcopy or duffzero, Go makes a frame record for the callee, of which the call
// writes the other half.
static bool is_around_duff_call(struct site_cache *cache, const struct site *site)
{
	static const uint8_t set[] = { 0x48, 0x8d, 0x6c, 0x24, 0xf0 }; // lea -16(%rsp),%rbp
	uint8_t code[sizeof(set) + CALL_SIZE];
	return !site->is_return_address && is_go_module(cache, site->module) &&
	       symcache_read(cache->shared, site->module, site->offset - sizeof(code), code,
			     sizeof(code)) &&
	       (memcmp(code, set, sizeof(set)) == 0 ||
		memcmp(code + CALL_SIZE, set, sizeof(set)) == 0);
}

static bool is_in_missing_file(struct symcache *cache, const struct site *site)
{
	if (site->module->kind != MODULE_FILE || site->module->in_kernel)
		return false;
	enum rule_kind kind = symcache_rule(cache, site).kind;
	return kind == RULE_FILE_MISSING || kind == RULE_BUILD_ID_DIFFERS;
}

enum frame_state frame_state_at(struct function_table *table, const struct site *site)
{
	if (frame_kind_of(site->module) == FRAME_GENERATED)
		return generated_code_is_frameless(table->cache, site) ? FRAME_ABSENT : FRAME_KEPT;
	if (is_in_missing_file(table->cache->shared, site))
		return FRAME_BELIEVED;
	if (!is_frameless(table, site))
		return is_around_duff_call(table->cache, site) ? FRAME_DOUBLED : FRAME_KEPT;
	return may_reuse_frame_pointer(table, site) ? FRAME_POINTER_REUSED : FRAME_ABSENT;
}
