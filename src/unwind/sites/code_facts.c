#include "unwind/sites/code_facts.h"

#include "unwind/code/first_frame.h"

#define LONGEST_CALL 8
#define LONGEST_PLT_PART 48
#define REACH 16 // How much code is looked at on each side of an address.

static void look_for_call(const struct arch *arch, const uint8_t *code, struct code_facts *facts)
{
	for (size_t size = 2; size <= LONGEST_CALL && !facts->follows_call; size++) {
		if (size % arch->instruction_alignment)
			continue;
		struct instruction before = arch->decode((struct bytes){ code - size, size });
		facts->follows_call = before.flow == FLOW_CALL && before.size == size;
		facts->follows_direct_call = facts->follows_call && before.distance;
		facts->callee_distance = (int32_t)(before.distance - before.size);
	}
	struct bytes call = arch->system_call.code;
	facts->follows_system_call = call.size && !memcmp(code - call.size, call.data, call.size);
}

// A handler returns to the start of the trampoline; a sample can be anywhere in it.
static void match_trampolines(const struct arch *arch, const uint8_t *code, bool is_return_address,
			      struct code_facts *facts)
{
	for (size_t i = 0; i < G_N_ELEMENTS(arch->signal_frames); i++) {
		const struct signal_frame *frame = &arch->signal_frames[i];
		size_t size = frame->trampoline.size;
		for (size_t into = 0; size && into <= (is_return_address ? 0 : size); into++) {
			if (memcmp(code - into, frame->trampoline.data, size) == 0) {
				facts->signal_frame = frame;
				facts->popped = into ? frame->popped : 0;
				return;
			}
		}
	}
}

// Go makes each goroutine's first function return here, into the middle of `nop; call; nop; trap`.
static bool is_goexit(const uint8_t *code)
{
	return code[-1] == 0x90 && code[0] == 0xe8 && code[5] == 0x90 && code[6] == 0xcc;
}

static struct code_query query_for(struct site_cache *cache, const struct arch *arch,
				   const struct site *site)
{
	return (struct code_query){ .arch = arch,
				    .cache = cache->shared,
				    .module = site->module,
				    .offset = site->offset,
				    .is_return_address = site->is_return_address };
}

static struct code_query query_in_function(struct site_cache *cache, const struct arch *arch,
					   const struct site *site)
{
	struct code_query query = query_for(cache, arch, site);
	struct function_extent function = symcache_function_extent(cache->shared, site);
	cache->decoded = cache->decoded ?: g_new0(struct decoded_slot, DECODED_SLOTS);
	query.decoded = cache->decoded;
	query.function_start = function.offset;
	query.function_end = function.offset + function.size;
	return query;
}

static void read_facts(struct site_cache *cache, const struct arch *arch, const struct site *site,
		       struct code_facts *facts)
{
	uint8_t around[2 * REACH], *code = around + REACH;
	*facts = (struct code_facts){
		.arch = arch,
		.is_readable = symcache_read(cache->shared, site->module, site->offset - REACH,
					     around, sizeof(around)),
	};
	if (!facts->is_readable)
		return;
	struct code_query query = query_for(cache, arch, site);
	look_for_call(arch, code, facts);
	match_trampolines(arch, code, site->is_return_address, facts);
	facts->ends_fiber =
		site->is_return_address &&
		(facts->follows_call ? symcache_rule(cache->shared, site).caller == CALLER_GONE
				     : is_goexit(code) || first_frame_ends_fiber(&query));
	if (facts->ends_fiber)
		facts->rule.kind = RULE_OUTERMOST;
}

static struct code_facts *find_facts(struct site_cache *cache, struct code_context *context,
				     const struct arch *arch, uint64_t pc, bool is_return_address)
{
	if (!site_cache_is_mapped(cache, context, pc - is_return_address))
		return NULL;
	const struct cached_site *site = site_cache_find(cache, context, pc, is_return_address);
	struct code_facts **facts = VECTOR_REACH(&cache->facts, site->id);
	if (!*facts || (*facts)->arch != arch) {
		*facts = ARENA_NEW(&cache->arena, struct code_facts, 1);
		read_facts(cache, arch, site->site, *facts);
	}
	return *facts;
}

const struct code_facts *code_facts_at(struct site_cache *cache, struct code_context *context,
				       const struct arch *arch, uint64_t pc, bool is_return_address)
{
	return find_facts(cache, context, arch, pc, is_return_address);
}

// makecontext() and its like make a new stack's first function return to the start of another.
static bool is_made_up_return(struct site_cache *cache, const struct site *site,
			      const struct code_facts *facts)
{
	if (!site->is_return_address || !facts->is_readable || facts->follows_call)
		return false;
	struct unwind_rule rule = symcache_rule(
		cache->shared, symcache_site(cache->shared, site->module, site->offset, false));
	return rule.kind == RULE_OUTERMOST ||
	       (rule.kind == RULE_FROM_SP && !rule.fp_offset &&
		rule.cfa_offset == (int32_t)arch_call_size(facts->arch));
}

// Other code may call through a register in the same way, but not before it has made a frame.
static bool find_retpoline_rule(const struct code_query *query, struct unwind_rule *rule)
{
	const struct arch *arch = query->arch;
	uint8_t around[2 * REACH];
	if (!arch->retpoline_frame_size || query->is_return_address ||
	    query->offset - query->function_start >= LONGEST_PLT_PART ||
	    !symcache_read(query->cache, query->module, query->offset - REACH, around,
			   sizeof(around)))
		return false;
	unsigned size = arch->retpoline_frame_size(around + REACH);
	*rule = (struct unwind_rule){ .kind = RULE_FROM_SP,
				      .cfa_offset = (int32_t)size,
				      .ra_offset = (int16_t)-arch->word_size };
	return size == 2 * arch->word_size ||
	       (size && query->offset - query->function_start < LONGEST_CALL);
}

static void infer_rule(struct site_cache *cache, const struct arch *arch, const struct site *site,
		       struct code_facts *facts)
{
	if (is_made_up_return(cache, site, facts)) {
		facts->rule.kind = RULE_OUTERMOST;
		return;
	}
	struct code_query query = query_in_function(cache, arch, site);
	if (find_retpoline_rule(&query, &facts->rule))
		return;
	facts->rule = code_flow_rule(&query);
	if (facts->rule.kind >= RULE_GENERAL && first_frame_starts_thread(&query))
		facts->rule.kind = RULE_OUTERMOST;
	facts->may_start_thread = facts->rule.kind == RULE_FROM_SP && !facts->rule.fp_offset &&
				  !site->is_return_address && code_flow_may_start_thread(&query);
	facts->has_symbol = query.function_start != query.function_end;
	if (!facts->is_readable)
		facts->managed = symcache_function_extent(cache->shared, site).managed;
	facts->bytes_before = facts->has_symbol ? site->offset - query.function_start : 0;
	facts->bytes_after = facts->has_symbol ? query.function_end - site->offset : 0;
}

const struct code_facts *code_facts_with_rule(struct site_cache *cache,
					      struct code_context *context, const struct arch *arch,
					      uint64_t pc, bool is_return_address)
{
	struct code_facts *facts = find_facts(cache, context, arch, pc, is_return_address);
	if (facts && !facts->rule.kind)
		infer_rule(cache, arch,
			   site_cache_find(cache, context, pc, is_return_address)->site, facts);
	return facts;
}

struct unwind_rule code_facts_generated_rule(struct site_cache *cache, struct code_context *context,
					     const struct arch *arch, uint64_t pc,
					     bool is_return_address)
{
	struct code_facts *facts = find_facts(cache, context, arch, pc, is_return_address);
	if (facts->generated_rule.kind)
		return facts->generated_rule;
	struct code_query query = query_in_function(
		cache, arch, site_cache_find(cache, context, pc, is_return_address)->site);
	query.reads_generated_code = true;
	bool is_one_function = query.module->kind == MODULE_FUNCTION &&
			       query.function_end - query.function_start < SMALLEST_CODE_BLOB;
	facts->generated_rule = is_one_function ? code_flow_rule(&query)
						: (struct unwind_rule){ .kind = RULE_NO_CFI };
	return facts->generated_rule;
}

const struct code_facts *code_facts_of_call(struct site_cache *cache, struct code_context *context,
					    const struct arch *arch, uint64_t return_address)
{
	struct code_facts *facts = find_facts(cache, context, arch, return_address, true);
	if (facts->knows_call)
		return facts;
	const struct site *site = site_cache_find(cache, context, return_address, true)->site;
	struct code_query caller = query_in_function(cache, arch, site);
	struct code_query callee = query_for(cache, arch, site);
	callee.offset += facts->callee_distance;
	facts->fp_distance = code_flow_fp_distance(&caller);
	facts->callee_may_jump_on = facts->follows_direct_call && code_flow_may_jump_on(&callee);
	facts->knows_call = true;
	return facts;
}
