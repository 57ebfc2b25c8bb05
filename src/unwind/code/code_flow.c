#include "unwind/code/code_flow.h"

#include <elf.h>

#define MOST_INSTRUCTIONS 4000 // For one search.
#define LONGEST_FUNCTION 65536 // That is decoded from end to end.
#define MOST_STORES 4
#define ENTRY_CODE_SIZE 128 // An entry point's code is short and straight.

static const struct unwind_rule no_rule = { .kind = RULE_NO_CFI };
static const struct unwind_rule too_intricate = { .kind = RULE_GENERAL };

// What a register held when the search began, plus an offset; or the word at that address.
struct value {
	enum tracked origin; // UNTRACKED: anything.
	int64_t offset;
	bool is_loaded;
	bool is_zero; // Says more of an UNTRACKED one.
};

struct path {
	uint64_t at;
	struct value registers[TRACKED_COUNT];
	struct store {
		struct value address, value;
	} stores[MOST_STORES];
	unsigned store_count;
	int64_t highest_call; // The largest offset that the stack pointer had at a call.
	bool has_had_frame;
	bool needs_sp; // It is given up once the stack pointer is not known.
	// V8 pops the return address to push or drop arguments, and then pushes it again.
	bool has_risen;		// Its stack pointer has been above where it began.
	bool has_popped_record; // And just above the frame record, with the frame pointer restored.
};

// Says what the rule is if `path`, which is about to run `next`, has reached the goal.
typedef struct unwind_rule goal(const struct code_query *query, const struct path *path,
				const struct instruction *next);

struct unwind_rule frame_record_rule(const struct arch *arch, enum rule_kind kind)
{
	return (struct unwind_rule){ .kind = kind,
				     .cfa_offset = 2 * arch->word_size,
				     .fp_offset = (int16_t)(-2 * arch->word_size),
				     .ra_offset = (int16_t)-arch->word_size };
}

static bool is_same(struct value a, struct value b)
{
	return a.origin != UNTRACKED && a.origin == b.origin && a.offset == b.offset &&
	       a.is_loaded == b.is_loaded;
}

static bool is_untouched(const struct path *path, enum tracked name)
{
	return is_same(path->registers[name], (struct value){ .origin = name });
}

static bool is_relative(struct value value, enum tracked origin)
{
	return value.origin == origin && !value.is_loaded;
}

static struct value load(const struct path *path, struct value address)
{
	for (unsigned i = path->store_count; i-- > 0;)
		if (is_same(path->stores[i].address, address))
			return path->stores[i].value;
	address.is_loaded = true;
	return address;
}

// What has been popped may be overwritten by anything.
static void forget_popped(struct path *path, struct value old_sp)
{
	struct value sp = path->registers[TRACKED_SP];
	unsigned kept = 0;
	for (unsigned i = 0; i < path->store_count; i++) {
		struct value address = path->stores[i].address;
		if (!is_relative(sp, address.origin) || !is_relative(old_sp, address.origin) ||
		    address.offset >= sp.offset || address.offset < old_sp.offset)
			path->stores[kept++] = path->stores[i];
	}
	path->store_count = kept;
}

static void apply(struct path *path, const struct effect *effect)
{
	struct value sum = { .origin = UNTRACKED };
	if (effect->base != UNTRACKED && !path->registers[effect->base].is_loaded) {
		sum.origin = path->registers[effect->base].origin;
		sum.offset = path->registers[effect->base].offset + effect->offset;
	}
	sum.is_zero = effect->kind == EFFECT_ZERO;
	struct value *subject = &path->registers[effect->subject];
	if (effect->kind != EFFECT_STORE)
		*subject = effect->kind == EFFECT_LOAD ? load(path, sum) : sum;
	else if (sum.origin != UNTRACKED && path->store_count < MOST_STORES)
		path->stores[path->store_count++] = (struct store){ sum, *subject };
}

// A function leaves the stack and frame pointers as it found them.
static void apply_call(struct path *path)
{
	path->registers[TRACKED_LINK] = (struct value){ .origin = UNTRACKED };
	if (is_relative(path->registers[TRACKED_SP], TRACKED_SP))
		path->highest_call = MAX(path->highest_call, path->registers[TRACKED_SP].offset);
}

static struct instruction decode_at(const struct code_query *query, uint64_t offset)
{
	uint8_t code[LONGEST_INSTRUCTION];
	size_t size = sizeof(code);
	if (query->reads_generated_code && offset < query->function_end)
		size = MIN(size, query->function_end - offset);
	if (!(query->reads_generated_code ? symcache_instructions : symcache_read)(
		    query->cache, query->module, offset, code, size))
		return (struct instruction){ .flow = FLOW_UNKNOWN };
	return query->arch->decode((struct bytes){ code, size });
}

static struct instruction fetch(const struct code_query *query, uint64_t offset)
{
	if (!query->decoded || query->reads_generated_code)
		return decode_at(query, offset);
	struct decoded_slot *slot = &query->decoded[offset / 2 % DECODED_SLOTS];
	if (slot->module != query->module || slot->offset != offset || slot->arch != query->arch)
		*slot = (struct decoded_slot){ query->module, query->arch, offset,
					       decode_at(query, offset) };
	return slot->instruction;
}

static void note_depth(struct path *path, int64_t word_size)
{
	struct value sp = path->registers[TRACKED_SP];
	path->has_had_frame |= !is_untouched(path, TRACKED_SP);
	path->has_risen |= is_relative(sp, TRACKED_SP) && sp.offset > 0;
	path->has_popped_record |=
		is_relative(sp, TRACKED_FP) && sp.offset == 2 * word_size &&
		is_same(path->registers[TRACKED_FP],
			(struct value){ .origin = TRACKED_FP, .is_loaded = true });
}

// Runs one instruction, and adds the paths that lead on from it to `open`.
static void advance(const struct code_query *query, struct path path,
		    const struct instruction *next, GArray *open)
{
	struct value old_sp = path.registers[TRACKED_SP];
	for (size_t i = 0; i < next->effect_count; i++)
		apply(&path, &next->effects[i]);
	forget_popped(&path, old_sp);
	if (path.needs_sp && !is_relative(path.registers[TRACKED_SP], TRACKED_SP))
		return;
	note_depth(&path, query->arch->word_size);
	if (next->flow == FLOW_CALL)
		apply_call(&path);
	if (instruction_jumps_directly(next)) {
		struct path taken = path;
		taken.at += next->distance;
		g_array_append_val(open, taken);
	}
	path.at += next->size;
	// A function may end in a call that never returns.
	if (instruction_goes_on(next) &&
	    (next->flow != FLOW_CALL || path.at != query->function_end))
		g_array_append_val(open, path);
}

static struct path path_from(uint64_t offset)
{
	struct path path = { .at = offset, .highest_call = INT64_MIN };
	for (enum tracked name = 0; name < TRACKED_COUNT; name++)
		path.registers[name].origin = name;
	return path;
}

// Depth first, and through each instruction once. `stranded`, if given, gets the paths that end at
// an indirect jump.
static struct unwind_rule search(const struct code_query *query, struct path start, goal *reached,
				 GArray *stranded)
{
	g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(struct path));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_array_append_val(open, start);
	struct unwind_rule failure = no_rule;
	while (open->len && g_hash_table_size(seen) < MOST_INSTRUCTIONS) {
		struct path path = g_array_index(open, struct path, open->len - 1);
		g_array_set_size(open, open->len - 1);
		if (!g_hash_table_add(seen, GSIZE_TO_POINTER(path.at)))
			continue;
		struct instruction next = fetch(query, path.at);
		struct unwind_rule rule = reached(query, &path, &next);
		if (rule.kind < RULE_GENERAL)
			return rule;
		if (rule.kind == RULE_GENERAL)
			failure = too_intricate;
		// Other paths may yet reach this return in a state that makes sense.
		if (next.flow == FLOW_RETURN)
			g_hash_table_remove(seen, GSIZE_TO_POINTER(path.at));
		if (next.flow == FLOW_INDIRECT && stranded)
			g_array_append_val(stranded, path);
		advance(query, path, &next, open);
	}
	return failure;
}

static bool set_slot(int16_t *slot, int64_t offset_from_cfa)
{
	*slot = (int16_t)offset_from_cfa;
	return offset_from_cfa < 0 && offset_from_cfa >= INT16_MIN;
}

// At a return: the slot that a register was restored from, or 0 if it needs none.
static bool find_restored_slot(const struct path *path, enum tracked name, struct value cfa,
			       int16_t *slot)
{
	struct value value = path->registers[name];
	return is_untouched(path, name) || (value.is_loaded && value.origin == cfa.origin &&
					    set_slot(slot, value.offset - cfa.offset));
}

static struct unwind_rule at_return(const struct code_query *query, const struct path *path,
				    const struct instruction *next)
{
	struct value cfa = path->registers[TRACKED_SP];
	bool is_from_sp = is_relative(cfa, TRACKED_SP);
	if (next->flow != FLOW_RETURN)
		return no_rule;
	if (!is_from_sp && !is_relative(cfa, TRACKED_FP))
		return path->has_popped_record && arch_call_size(query->arch)
			       ? frame_record_rule(query->arch, RULE_FROM_FP)
			       : too_intricate;
	// Past a call that never returns lies another function, which returns at that call's level.
	bool is_own = path->at >= query->function_start && path->at < query->function_end;
	if (is_from_sp && (cfa.offset < 0 || (!is_own && cfa.offset <= path->highest_call)))
		return too_intricate;

	int16_t pushed = (int16_t)arch_call_size(query->arch);
	cfa.offset += pushed;
	struct unwind_rule rule = { .kind = is_from_sp ? RULE_FROM_SP : RULE_FROM_FP,
				    .cfa_offset = (int32_t)cfa.offset,
				    .ra_offset = (int16_t)-pushed };
	bool fits = rule.cfa_offset == cfa.offset &&
		    find_restored_slot(path, TRACKED_FP, cfa, &rule.fp_offset) &&
		    (pushed || find_restored_slot(path, TRACKED_LINK, cfa, &rule.ra_offset));
	return fits ? rule : too_intricate;
}

// Inside a function: the slot that a register was saved in, or 0 if it needs none. The slot counts
// even if this path has not changed the register, as another, round a loop, may have.
static bool find_saved_slot(const struct path *path, enum tracked name, int64_t cfa, int16_t *slot)
{
	for (unsigned i = 0; i < path->store_count; i++) {
		const struct store *store = &path->stores[i];
		if (is_relative(store->address, TRACKED_SP) &&
		    is_same(store->value, (struct value){ .origin = name }))
			return set_slot(slot, store->address.offset - cfa);
	}
	return is_untouched(path, name);
}

static struct unwind_rule rule_at_address(const struct code_query *query, const struct path *before,
					  const struct instruction *next, bool may_use_fp)
{
	if (before->at + (query->is_return_address ? next->size : 0) != query->offset)
		return no_rule;
	struct path path = *before;
	if (query->is_return_address)
		apply_call(&path);

	int16_t pushed = (int16_t)arch_call_size(query->arch);
	struct value fp = path.registers[TRACKED_FP];
	struct unwind_rule rule = { .ra_offset = (int16_t)-pushed };
	// To clear the frame pointer without saving it is how a thread's first function marks
	// itself.
	if (!find_saved_slot(&path, TRACKED_FP, pushed, &rule.fp_offset))
		return fp.is_zero ? (struct unwind_rule){ .kind = RULE_OUTERMOST } : too_intricate;
	bool is_from_fp =
		may_use_fp && is_relative(fp, TRACKED_SP) && fp.offset == pushed + rule.fp_offset;
	if (is_from_fp && pushed && path.has_risen)
		return frame_record_rule(query->arch, RULE_FROM_FP);
	struct value base = is_from_fp ? fp : path.registers[TRACKED_SP];
	rule.kind = is_from_fp ? RULE_FROM_FP : RULE_FROM_SP;
	rule.cfa_offset = (int32_t)(pushed - base.offset);
	bool fits = is_relative(base, TRACKED_SP) && rule.cfa_offset == pushed - base.offset &&
		    (pushed || find_saved_slot(&path, TRACKED_LINK, 0, &rule.ra_offset));
	return fits ? rule : too_intricate;
}

static struct unwind_rule at_address(const struct code_query *query, const struct path *path,
				     const struct instruction *next)
{
	return rule_at_address(query, path, next, true);
}

static struct unwind_rule at_address_from_sp(const struct code_query *query,
					     const struct path *path,
					     const struct instruction *next)
{
	return rule_at_address(query, path, next, false);
}

// The frame in which the function's indirect jumps arrive. NULL unless they all agree on it.
static const struct path *frame_of_jumps(const GArray *stranded)
{
	const struct path *common = NULL;
	for (size_t i = 0; i < stranded->len; i++) {
		const struct path *path = &g_array_index(stranded, struct path, i);
		if (path->has_had_frame && is_untouched(path, TRACKED_SP))
			continue; // A tail call.
		if (common && !is_same(common->registers[TRACKED_SP], path->registers[TRACKED_SP]))
			return NULL;
		common = path;
	}
	return common;
}

// The last place before the address that only a jump leads to.
static uint64_t block_start(const struct code_query *query)
{
	uint64_t start = query->function_start;
	for (uint64_t at = start; at < query->offset;) {
		struct instruction next = fetch(query, at);
		if (next.flow == FLOW_UNKNOWN)
			return query->function_start;
		at += next.size;
		start = instruction_goes_on(&next) ? start : at;
	}
	return start;
}

// Sets `*is_guess` if only an indirect jump, such as that of a `switch`, can lead to the address.
static struct unwind_rule search_from_start(const struct code_query *query, goal *reached,
					    bool *is_guess)
{
	if (query->function_start == query->function_end)
		return no_rule;
	g_autoptr(GArray) stranded = g_array_new(FALSE, FALSE, sizeof(struct path));
	struct unwind_rule rule =
		search(query, path_from(query->function_start), reached, stranded);
	const struct path *frame = frame_of_jumps(stranded);
	if (rule.kind != RULE_NO_CFI || !frame ||
	    query->offset - query->function_start > LONGEST_FUNCTION)
		return rule;
	struct path path = *frame;
	path.at = block_start(query);
	*is_guess = true;
	return search(query, path, reached, NULL);
}

// V8's builtins make room for missing arguments on one path, and move the return address along. So
// where that joins another path, the rule of the other holds.
static struct unwind_rule search_with_known_sp(const struct code_query *query)
{
	if (query->is_return_address || query->function_start == query->function_end)
		return too_intricate;
	struct path start = path_from(query->function_start);
	start.needs_sp = true;
	struct unwind_rule rule = search(query, start, at_address, NULL);
	return rule.kind == RULE_FROM_SP && !rule.fp_offset ? rule : too_intricate;
}

static struct unwind_rule search_to_return(const struct code_query *query)
{
	if (query->is_return_address && query->offset == query->function_end)
		return no_rule;
	struct path here = path_from(query->offset);
	if (query->is_return_address)
		apply_call(&here);
	return search(query, here, at_return, NULL);
}

// Whether the code is where the kernel starts the process. A dynamic loader's has no CFI.
static bool is_entry_code(const struct code_query *query)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;
	struct code_place place;
	if (query->module->kind != MODULE_FILE ||
	    !symcache_read(query->cache, query->module, 0, &header, sizeof(header)) ||
	    !symcache_place(query->cache, query->module, query->offset, &place))
		return false;
	uint64_t entry = query->arch->word_size == 8 ? header.wide.e_entry : header.narrow.e_entry;
	if (place.address - entry >= ENTRY_CODE_SIZE)
		return false;
	uint64_t at = query->offset - (place.address - entry);
	while (at < query->offset) {
		struct instruction next = fetch(query, at);
		if (!instruction_goes_on(&next))
			return false;
		at += next.size;
	}
	return true;
}

struct unwind_rule code_flow_rule(const struct code_query *query)
{
	bool is_guess = false;
	struct unwind_rule from_start = search_from_start(query, at_address, &is_guess);
	// A frame pointer holds even where callees pop their arguments.
	if (from_start.kind == RULE_FROM_FP && !is_guess)
		return from_start;

	// The way on is the surer one, as a symbol may be a mere label.
	struct unwind_rule to_return = search_to_return(query);
	if (to_return.kind < RULE_GENERAL)
		return to_return;
	if (is_entry_code(query))
		return (struct unwind_rule){ .kind = RULE_OUTERMOST };
	if (from_start.kind == RULE_GENERAL)
		return search_with_known_sp(query);
	return from_start.kind == RULE_NO_CFI ? to_return : from_start;
}

int32_t code_flow_fp_distance(const struct code_query *query)
{
	bool is_guess;
	struct unwind_rule rule = search_from_start(query, at_address_from_sp, &is_guess);
	if (rule.kind == RULE_NO_CFI)
		rule = search_to_return(query);
	return rule.kind == RULE_FROM_SP && rule.fp_offset ? rule.cfa_offset + rule.fp_offset
							   : FP_DISTANCE_UNKNOWN;
}

static struct unwind_rule at_tail_jump(const struct code_query *query G_GNUC_UNUSED,
				       const struct path *path, const struct instruction *next)
{
	bool jumps_on = next->jumps_indirectly && is_untouched(path, TRACKED_FP);
	return jumps_on ? (struct unwind_rule){ .kind = RULE_FROM_SP } : no_rule;
}

bool code_flow_may_jump_on(const struct code_query *query)
{
	return search(query, path_from(query->offset), at_tail_jump, NULL).kind == RULE_FROM_SP;
}

static struct unwind_rule at_thread_start(const struct code_query *query G_GNUC_UNUSED,
					  const struct path *path, const struct instruction *next)
{
	bool starts = next->flow == FLOW_CALL && path->registers[TRACKED_FP].is_zero &&
		      !path->store_count;
	return starts ? (struct unwind_rule){ .kind = RULE_OUTERMOST } : no_rule;
}

bool code_flow_may_start_thread(const struct code_query *query)
{
	return search(query, path_from(query->offset), at_thread_start, NULL).kind ==
	       RULE_OUTERMOST;
}
