#include "unwind/code/stack_switch.h"

#include "unwind/code/code_window.h"

#define URC_INSTALL_CONTEXT 7	       // In the C++ ABI: the search has found a handler to jump to.
#define MOST_SEARCHED_BLOCKS (1 << 19) // The first 256 MB of a file.

struct inquiry {
	struct symcache *cache;
	const struct module *module;
	const struct code_window *window; // Around the site.
	struct unwind_rule rule;	  // The site's.
};

// What instructions have overwritten, of the things that lead to the callers.
struct damage {
	bool fp, link;
	bool memory; // Which may be the frames that are being jumped to.
};

static const struct unwind_rule switching = { .kind = RULE_SWITCHES_STACK };

static const struct instruction *instruction_at(const struct inquiry *inquiry, size_t index)
{
	return &inquiry->window->items[index].is;
}

static struct unwind_rule rule_at(const struct inquiry *inquiry, size_t index)
{
	uint64_t offset = inquiry->window->items[index].offset;
	return symcache_rule(inquiry->cache,
			     symcache_site(inquiry->cache, inquiry->module, offset, false));
}

static bool is_call(const struct instruction *instruction)
{
	return instruction->flow == FLOW_CALL;
}

// Nothing runs on the new stack after an epilogue has gone back to its frame pointer.
static bool takes_sp_from_fp(const struct instruction *instruction)
{
	const struct effect *effect = instruction_writes(instruction, TRACKED_SP);
	return effect && effect->base == TRACKED_FP;
}

static bool ends_switch(const struct instruction *instruction)
{
	return is_call(instruction) || takes_sp_from_fp(instruction);
}

// libgcc jumps to a handler by filling its own frame with the handler's registers and return
// address. It begins to, in a callee, once it has seen that the search succeeded.
static bool is_installing_handler(const struct inquiry *inquiry)
{
	const struct code_window *window = inquiry->window;
	for (size_t test = 0; test + 2 < window->count; test++) {
		if (instruction_at(inquiry, test)->compared_with != URC_INSTALL_CONTEXT ||
		    !rule_at(inquiry, test).may_return_to_handler)
			continue;
		size_t branch = test + 1;
		while (branch + 1 < window->count &&
		       instruction_at(inquiry, branch)->flow == FLOW_NEXT)
			branch++;
		size_t success = instruction_at(inquiry, branch)->branches_if_equal
					 ? code_window_target(window, branch)
					 : branch + 1;
		if (code_window_reachable(window, success, NULL).items[window->middle])
			return true;
	}
	return false;
}

// Prologues and epilogues take these registers from the stack, and that does no damage.
static void add_damage(struct damage *damage, const struct instruction *instruction)
{
	const struct effect *fp = instruction_writes(instruction, TRACKED_FP);
	const struct effect *link = instruction_writes(instruction, TRACKED_LINK);
	damage->fp = fp ? fp->base != TRACKED_SP : damage->fp;
	damage->link = link ? link->base == UNTRACKED : damage->link;
	damage->memory |= instruction->stores_outside_frame;
}

static struct damage damage_before(const struct inquiry *inquiry, size_t index)
{
	struct damage damage = { 0 };
	for (size_t at = code_window_run_start(inquiry->window, index); at < index; at++)
		add_damage(&damage, instruction_at(inquiry, at));
	return damage;
}

// The return or indirect jump that the instruction at `load` leads to without a call, or `count`.
static size_t exit_after(const struct inquiry *inquiry, size_t load)
{
	struct reachable after = code_window_reachable(inquiry->window, load, ends_switch);
	size_t at = load;
	while (at < inquiry->window->count &&
	       !(after.items[at] && instruction_leaves(instruction_at(inquiry, at))))
		at++;
	return at;
}

static bool replaces_fp(const struct inquiry *inquiry, size_t load, size_t exit)
{
	for (size_t at = load; at < exit; at++)
		if (instruction_writes(instruction_at(inquiry, at), TRACKED_FP))
			return true;
	return damage_before(inquiry, load).fp;
}

// Whether the load of the stack pointer is part of a jump to other callers. Functions also load it
// to undo alloca() or a realignment. Then it comes from a register, and they leave as usual.
static bool is_switch(const struct inquiry *inquiry, size_t load)
{
	size_t exit = exit_after(inquiry, load);
	if (exit == inquiry->window->count)
		return false;
	enum rule_kind kind = rule_at(inquiry, load).kind;
	if (kind == RULE_FROM_SP)
		return true;
	bool leaves_as_usual = kind == RULE_NO_CFI
				       ? instruction_at(inquiry, exit)->flow == FLOW_RETURN &&
						 !damage_before(inquiry, load).link
				       : rule_at(inquiry, exit).kind == RULE_FROM_SP;
	return replaces_fp(inquiry, load, exit) &&
	       (instruction_at(inquiry, load)->new_sp == NEW_SP_FROM_MEMORY || !leaves_as_usual);
}

// Whether the site's rule fails even while the stack pointer is still the old one.
static bool fails_before_load(const struct inquiry *inquiry)
{
	struct damage damage = damage_before(inquiry, inquiry->window->middle);
	struct unwind_rule rule = inquiry->rule;
	switch (rule.kind) {
	case RULE_FROM_SP:
		return (damage.fp && !rule.fp_offset) || (damage.link && !rule.ra_offset);
	case RULE_FROM_FP:
		return damage.fp;
	case RULE_NO_CFI:
		return damage.fp || damage.link || damage.memory;
	default:
		return true; // It tells of the place that is being jumped to.
	}
}

// For a site that can run after the instruction at `load`.
static struct unwind_rule rule_after_load(const struct inquiry *inquiry, size_t load)
{
	const struct code_window *window = inquiry->window;
	struct unwind_rule rule = inquiry->rule;
	if (code_window_reachable(window, load, ends_switch).items[window->middle] &&
	    is_switch(inquiry, load))
		return switching;
	rule.has_moved_sp = rule.kind == RULE_FROM_FP;
	if (rule.kind != RULE_FROM_SP || rule_at(inquiry, load).kind != RULE_FROM_SP)
		return rule;
	// The table has missed the load. Code that can only end on its new stack is the first
	// there.
	if (code_window_is_dead_end(window, load))
		return (struct unwind_rule){ .kind = RULE_OUTERMOST };
	return is_call(instruction_at(inquiry, window->middle))
		       ? (struct unwind_rule){ .kind = RULE_ON_OTHER_STACK }
		       : switching;
}

static struct unwind_rule rule_near_loads(struct inquiry *inquiry)
{
	const struct code_window *window = inquiry->window;
	struct reachable ahead = code_window_reachable(window, window->middle, ends_switch);
	enum rule_kind kind = inquiry->rule.kind;
	for (size_t load = 0; load < window->count && inquiry->rule.kind == kind; load++) {
		if (instruction_at(inquiry, load)->new_sp == NEW_SP_NONE)
			continue;
		if (ahead.items[load] && fails_before_load(inquiry) && is_switch(inquiry, load))
			return switching;
		// Such code is returned to, not called: it has no return address to begin with.
		if (load == window->middle && kind == RULE_FROM_SP &&
		    code_window_is_dead_end(window, load))
			return switching;
		if (code_window_reachable(window, load + 1, takes_sp_from_fp).items[window->middle])
			inquiry->rule = rule_after_load(inquiry, load);
	}
	return inquiry->rule;
}

static bool may_load_sp(struct symcache *cache, const struct arch *arch,
			const struct module *module, uint64_t start, bool if_unreadable)
{
	uint8_t code[SP_SEARCH_SIZE + SP_SEARCH_SLACK];
	return symcache_read(cache, module, start, code, sizeof(code)) ? arch->may_load_sp(code)
								       : if_unreadable;
}

// Few sites are near such an instruction, and only those are worth decoding.
static bool may_be_near_load(struct symcache *cache, const struct arch *arch,
			     struct searched_code *searched, const struct module *module,
			     uint64_t offset)
{
	enum {
		UNREAD,
		CLEAR,
		SUSPECT
	};
	uint64_t start = offset - MIN(offset, SP_SEARCH_SIZE / 2);
	start -= start % arch->instruction_alignment;
	uint64_t first = start / SP_SEARCH_SIZE;
	bool is_suspect = first >= MOST_SEARCHED_BLOCKS;
	for (uint64_t block = first; !is_suspect && block <= first + 1; block++) {
		uint8_t *known = VECTOR_REACH(&searched->blocks, block);
		if (*known == UNREAD)
			*known = may_load_sp(cache, arch, module, block * SP_SEARCH_SIZE, true)
					 ? SUSPECT
					 : CLEAR;
		is_suspect = *known == SUSPECT;
	}
	return is_suspect && may_load_sp(cache, arch, module, start, false);
}

struct unwind_rule stack_switch_correct_rule(struct symcache *cache, const struct arch *arch,
					     struct searched_code *searched,
					     const struct site *site, struct unwind_rule rule)
{
	uint64_t offset = site->offset - site->is_return_address;
	if (rule.kind == RULE_OUTERMOST || rule.kind > RULE_NO_CFI ||
	    (!rule.may_return_to_handler &&
	     !may_be_near_load(cache, arch, searched, site->module, offset)))
		return rule;
	size_t reach = (rule.may_return_to_handler ? CODE_WINDOW_MOST_BYTES : SP_SEARCH_SIZE) / 2;
	SCOPED(code_window_destroy)
	struct code_window *window = code_window_create(cache, arch, site->module, offset, reach);
	if (!window)
		return rule;
	struct inquiry inquiry = { cache, site->module, window, rule };
	return is_installing_handler(&inquiry) ? switching : rule_near_loads(&inquiry);
}
