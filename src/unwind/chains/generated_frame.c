#include "unwind/chains/generated_frame.h"

#include <elf.h>
#include <fnmatch.h>

#include "base/code/marks.h"
#include "base/code/tiers.h"
#include "unwind/code/code_flow.h"

// In instructions.
#define LONGEST_PROLOGUE 64
#define LONGEST_EPILOGUE 12
#define LONGEST_V8_PROLOGUE_BYTES 16 // It first checks that the code is still valid.

static struct instruction fetch(const struct code_query *query, uint64_t offset)
{
	uint8_t code[LONGEST_INSTRUCTION];
	size_t size = MIN(sizeof(code), query->function_end - offset);
	if (offset >= query->function_end ||
	    !symcache_instructions(query->cache, query->module, offset, code, size))
		return (struct instruction){ .flow = FLOW_UNKNOWN };
	return query->arch->decode((struct bytes){ code, size });
}

// A compiled method makes its frame at its start, or never. V8's baseline code calls a builtin for
// that.
static bool is_before_frame(const struct code_query *query, enum managed_kind managed)
{
	uint64_t at = query->function_start;
	for (unsigned i = 0; i < LONGEST_PROLOGUE && at < query->offset; i++) {
		struct instruction next = fetch(query, at);
		const struct effect *effect = instruction_writes(&next, TRACKED_FP);
		if (!next.size || (managed && next.flow == FLOW_CALL) ||
		    (effect && effect->kind == EFFECT_SET && effect->base == TRACKED_SP))
			return false;
		at += next.size;
	}
	return !managed || at >= query->offset;
}

// Whether the code runs on to a return, and has no frame pointer to restore on the way.
static bool is_after_frame(const struct code_query *query)
{
	uint64_t at = query->offset;
	for (unsigned i = 0; i < LONGEST_EPILOGUE; i++) {
		struct instruction next = fetch(query, at);
		if (instruction_writes(&next, TRACKED_FP) ||
		    (next.flow != FLOW_NEXT && next.flow != FLOW_BRANCH))
			return next.flow == FLOW_RETURN;
		at += next.size;
	}
	return false;
}

static bool flow_is_frameless(const struct code_query *query)
{
	struct unwind_rule rule = code_flow_rule(query);
	return rule.kind == RULE_FROM_SP && (!rule.fp_offset || query->arch->link == NO_REGISTER);
}

static bool instructions_say_frameless(const struct code_query *query, enum managed_kind managed)
{
	// A builtin makes a frame only on the paths that need one.
	if (managed == MANAGED_OTHER) {
		struct unwind_rule rule = code_flow_rule(query);
		return rule.kind == RULE_FROM_SP && !rule.fp_offset;
	}
	// The JVM's methods set the register only if it is told to.
	if (is_before_frame(query, managed == MANAGED_JVM_METHOD ? NOT_MANAGED : managed) ||
	    (!query->is_return_address && is_after_frame(query)))
		return true;
	// Other compilers may branch around the frame, or give it up for a jump.
	return !managed && flow_is_frameless(query);
}

// On x86-64. See jvm_frame.c for the prologues, which start at 0 or after a check of the receiver.
static bool may_be_in_jvm_prologue(uint64_t offset)
{
	uint64_t step = offset % 16;
	return offset <= 12 ||
	       (offset < 48 && (step == 0 || step == 7 || step == 8 || step == 12 || step == 15));
}

static bool has_tier(struct symcache *cache, const struct site *site, const char *tier)
{
	const char *name = site_names_symbol(symcache_names(cache, site));
	return name && g_strcmp0(tier_of_name(name), tier) == 0;
}

static bool map_says_frameless(const struct code_query *query, const struct site *site,
			       enum managed_kind managed)
{
	uint64_t offset = query->offset - query->function_start;
	// Any of .NET's optimized methods may have none, even if it calls.
	if (!managed && has_tier(query->cache, site, "optimized"))
		return true;
	if (query->is_return_address)
		return false;
	if (managed == MANAGED_JVM_METHOD && query->arch->elf_machine == EM_X86_64)
		return may_be_in_jvm_prologue(offset);
	// An interpreted function's code is a trampoline, most of which makes and leaves the frame.
	if (managed == MANAGED_V8_FUNCTION)
		return offset <= LONGEST_V8_PROLOGUE_BYTES ||
		       has_tier(query->cache, site, "interpreted");
	return offset <= 1;
}

// Where copies of a function have lain with different starts, any address may be in a prologue.
static bool has_unknown_start(struct symcache *cache, const struct site *site)
{
	if (site->module->kind != MODULE_ANONYMOUS || site->is_return_address)
		return false;
	const char *name = site_names_symbol(symcache_names(cache, site));
	return name && strcmp(name, AMBIGUOUS_NAME) != 0;
}

// A compiled function can be as large as an interpreter.
static bool is_code_blob(struct function_extent function)
{
	return function.size >= SMALLEST_CODE_BLOB && function.managed != MANAGED_JVM_METHOD &&
	       function.managed != MANAGED_V8_FUNCTION;
}

bool generated_code_is_frameless(struct site_cache *cache, const struct site *site)
{
	const struct arch *arch = arch_of(site->module->elf_machine);
	struct function_extent function = symcache_function_extent(cache->shared, site);
	if (!function.size)
		return has_unknown_start(cache->shared, site);
	bool is_sure_at_calls = function.managed && function.managed != MANAGED_JVM_METHOD;
	if (!arch || (is_sure_at_calls && site->is_return_address) || is_code_blob(function))
		return false;
	struct unwind_rule rule = symcache_rule(cache->shared, site);
	if (rule.kind <= RULE_FROM_FP)
		return rule.kind == RULE_FROM_SP && !rule.fp_offset;
	const struct code_query query = { .arch = arch,
					  .cache = cache->shared,
					  .module = site->module,
					  .offset = site->offset,
					  .is_return_address = site->is_return_address,
					  .function_start = function.offset,
					  .function_end = function.offset + function.size,
					  .reads_generated_code = true };
	return fetch(&query, function.offset).size
		       ? instructions_say_frameless(&query, function.managed)
		       : map_says_frameless(&query, site, function.managed);
}

// V8's baseline code jumps to a builtin for that.
bool code_has_epilogue(struct symcache *cache, const struct site *site)
{
	return symcache_function_extent(cache, site).managed != MANAGED_V8_FUNCTION ||
	       !has_tier(cache, site, "baseline");
}

// Whether the function's table or instructions have decided.
static bool is_described(struct symcache *cache, const struct site *site)
{
	struct function_extent function = symcache_function_extent(cache, site);
	uint8_t first;
	return symcache_rule(cache, site).kind <= RULE_FROM_FP ||
	       (function.size && !is_code_blob(function) && arch_of(site->module->elf_machine) &&
		symcache_instructions(cache, site->module, function.offset, &first, sizeof(first)));
}

static enum frame_habit habit_at(struct symcache *cache, struct map_checks *checks,
				 const struct site *site)
{
	const struct module *module = site->module;
	bool has_map = module->kind == MODULE_ANONYMOUS
			       ? symcache_module_file(cache, module).state == FILE_USED
			       : module->pid != 0;
	return checks->habit(checks, module, has_map);
}

static bool may_skip_caller(struct map_checks *checks, const struct site *site)
{
	return site->module->kind != MODULE_ANONYMOUS ||
	       checks->skips_caller(checks, site->module, site->offset);
}

static enum frame_state state_without_name(enum frame_habit habit, const struct site *site)
{
	if (habit == HABIT_UNKNOWN)
		return FRAME_BELIEVED;
	if (!site->is_return_address)
		return FRAME_ABSENT;
	if (habit == HABIT_DOUBTFUL)
		return FRAME_DOUBTFUL;
	return habit == HABIT_KEEPS_FRAMES ? FRAME_KEPT : FRAME_BELIEVED;
}

// Erlang writes "$module:function/2". It has a frame at its calls, and may be anywhere else
// without.
static enum frame_state state_of_other_compiler(struct symcache *cache, struct map_checks *checks,
						const struct site *site, const char *name)
{
	if (fnmatch("$*:*/[0-9]*", name, 0) == 0)
		return site->is_return_address ? FRAME_KEPT : FRAME_ABSENT;
	enum frame_habit habit = habit_at(cache, checks, site);
	if (site->is_return_address)
		return habit == HABIT_DOUBTFUL ? FRAME_DOUBTFUL : FRAME_BELIEVED;
	bool has_frame = habit == HABIT_UNKNOWN ||
			 (habit == HABIT_SHOWS_FRAMES && !may_skip_caller(checks, site));
	return has_frame ? FRAME_BELIEVED : FRAME_ABSENT;
}

enum frame_state generated_frame_check(struct symcache *cache, struct map_checks *checks,
				       const struct site *site)
{
	if (is_described(cache, site))
		return FRAME_KEPT;
	const char *name = site_names_symbol(symcache_names(cache, site));
	if (!name || strcmp(name, AMBIGUOUS_NAME) == 0)
		return state_without_name(habit_at(cache, checks, site), site);
	enum managed_kind managed = symcache_function_extent(cache, site).managed;
	if (!managed && !tier_of_name(name))
		return state_of_other_compiler(cache, checks, site, name);
	// One of the JVM's methods has a frame only if all of them do.
	if (managed == MANAGED_JVM_METHOD && habit_at(cache, checks, site) != HABIT_KEEPS_FRAMES)
		return FRAME_ABSENT;
	bool may_be_epilogue = !site->is_return_address && code_has_epilogue(cache, site);
	return may_be_epilogue && may_skip_caller(checks, site) ? FRAME_ABSENT : FRAME_KEPT;
}
