#include "symcache/operand_search.h"

// A search that needs more finds nothing.
#define MOST_STEPS 2048
#define MOST_TRANSFERS 8

#define NOTHING ((struct typed_place){ 0 })

struct search_state {
	const struct typed_function *function;
	unsigned steps, transfers;
};

static const struct linked_instruction *instruction_at(const struct search_state *search,
						       uint32_t index)
{
	return &search->function->code.all.items[index];
}

// `offset` is from the start of the variable's piece.
static struct typed_place in_variable(const struct typed_function *function,
				      const struct variable *variable, uint64_t offset,
				      uint8_t stride)
{
	if (offset >= variable->piece_size)
		return NOTHING;
	return type_table_in_variable(
		function->types, variable->type,
		(struct data_place){ variable->piece_offset + offset, stride });
}

static struct typed_place in_statics(const struct typed_function *function, uint64_t address,
				     struct memory_operand operand)
{
	const struct variables *statics = function->statics;
	// Only the last one that starts before the place can hold it.
	const struct variable *nearest = NULL;
	for (size_t i = 0; i < statics->by_base[NO_BASE].count; i++) {
		const struct variable *variable = &statics->by_base[NO_BASE].items[i];
		if (variable->displacement <= operand.displacement &&
		    (!nearest || variable->displacement > nearest->displacement))
			nearest = variable;
	}
	struct typed_place found =
		nearest ? in_variable(function, nearest,
				      operand.displacement - nearest->displacement, operand.stride)
			: NOTHING;
	if (found.layout)
		return found;
	struct data_symbol symbol = image_data_symbol(function->image, address + function->shift,
						      (int64_t)(operand.displacement - address));
	Dwarf_Die type;
	if (!symbol.name ||
	    !variables_find_declared(statics, function->demangler, symbol.name, &type))
		return NOTHING;
	return type_table_in_variable(function->types, type,
				      (struct data_place){ symbol.displacement, operand.stride });
}

// Among the variables that lie in memory. Two that claim one slot leave it unknown.
static struct typed_place in_locals(const struct typed_function *function, uint64_t address,
				    struct memory_operand operand)
{
	struct typed_place found = NOTHING;
	for (size_t i = 0; i < function->locals.by_base[operand.base].count; i++) {
		struct variable *variable = &function->locals.by_base[operand.base].items[i];
		if (!variable->is_in_memory || !variable_is_live(variable, address))
			continue;
		struct typed_place next =
			in_variable(function, variable,
				    operand.displacement - variable->displacement, operand.stride);
		if (found.layout && next.layout && found.access.type != next.access.type)
			return NOTHING;
		found = found.layout ? found : next;
	}
	return found;
}

// gcc counts from the canonical frame address, and clang from the register.
static struct typed_place in_frame(const struct typed_function *function, uint64_t address,
				   struct memory_operand operand, struct unwind_rule rule)
{
	struct typed_place found = in_locals(function, address, operand);
	if (found.layout ||
	    rule.kind != (operand.base == DATA_STACK_POINTER ? RULE_FROM_SP : RULE_FROM_FP))
		return found;
	operand.base = FROM_CFA;
	operand.displacement -= (uint64_t)rule.cfa_offset;
	return in_locals(function, address, operand);
}

// Several variables may be right at once, as `this` is for a class and for its base. The one that
// holds all others wins. If none does, they are casts, of which the code may use any.
static struct typed_place widest_of(const struct typed_place *all, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		size_t held = 0;
		while (held < count && typed_place_holds(all[i], all[held]))
			held++;
		if (held == count)
			return all[i];
	}
	return NOTHING;
}

// Among the pointers whose value is in the base register. False if none of them tells anything.
static bool behind_locals(const struct typed_function *function, uint64_t address,
			  struct memory_operand operand, struct typed_place *ret)
{
	VECTOR(struct typed_place) all = { 0 };
	for (size_t i = 0; i < function->locals.by_base[operand.base].count; i++) {
		struct variable *variable = &function->locals.by_base[operand.base].items[i];
		if (variable->is_in_memory || !variable_is_live(variable, address))
			continue;
		const struct data_place place = { operand.displacement - variable->displacement,
						  operand.stride };
		struct typed_place found = type_table_behind_pointer(
			function->types, in_variable(function, variable, 0, 0), place);
		if (found.layout)
			*VECTOR_PUSH(&all) = found;
	}
	*ret = widest_of(all.items, all.count);
	g_free(all.items);
	return all.count;
}

static struct typed_place find_operand(struct search_state *search, uint32_t index,
				       struct memory_operand operand);

// NOLINTBEGIN(misc-no-recursion): MOST_TRANSFERS bounds it.

// For an operand whose base was last written by that instruction.
static struct typed_place through_transfer(struct search_state *search, uint32_t index,
					   struct memory_operand operand)
{
	const struct data_instruction *writer = &instruction_at(search, index)->decoded;
	if (writer->transfer == TRANSFER_UNKNOWN || search->transfers == MOST_TRANSFERS)
		return NOTHING;
	struct memory_operand source = writer->operand;
	if (writer->transfer == TRANSFER_ADDRESS) {
		uint8_t strides = source.stride | operand.stride;
		source.stride = strides & -strides; // They are powers of two.
		source.displacement += operand.displacement;
	}
	search->transfers++;
	struct typed_place found = find_operand(search, index, source);
	search->transfers--;
	if (writer->transfer == TRANSFER_ADDRESS)
		return found;
	return type_table_behind_pointer(
		search->function->types, found,
		(struct data_place){ operand.displacement, operand.stride });
}

// The search for one register's value.
struct back_walk {
	struct search_state *search;
	struct memory_operand operand;
	GHashTable *seen;
	GQueue waiting; // Instructions before which the register has that value.
	struct typed_place found;
	bool has_failed;
};

static void end_way(struct back_walk *walk, struct typed_place found)
{
	const struct data_access *known = &walk->found.access;
	walk->has_failed |=
		!found.layout || (known->type && (known->type != found.access.type ||
						  known->offset != found.access.offset));
	walk->found = found;
}

static void step_back_to(struct back_walk *walk, uint32_t index)
{
	if (walk->has_failed || !g_hash_table_add(walk->seen, GUINT_TO_POINTER(index)))
		return;
	if (instruction_at(walk->search, index)->decoded.written >> walk->operand.base & 1)
		end_way(walk, through_transfer(walk->search, index, walk->operand));
	else
		g_queue_push_tail(&walk->waiting, GUINT_TO_POINTER(index));
}

static void look_before(struct back_walk *walk, uint32_t index)
{
	const struct linked_instruction *at = instruction_at(walk->search, index);
	struct typed_place found;
	bool has_variable =
		behind_locals(walk->search->function, at->decoded.address, walk->operand, &found);
	bool is_fallen_into = index && at[-1].decoded.goes_on;
	// Callers, tables of jumps and exceptions lead here from code that is not known.
	bool is_entry = !index || (!is_fallen_into && at->first_jump == NO_INSTRUCTION);
	if (has_variable || is_entry || ++walk->search->steps > MOST_STEPS) {
		end_way(walk, found);
		return;
	}
	if (is_fallen_into)
		step_back_to(walk, index - 1);
	for (uint32_t jump = at->first_jump; jump != NO_INSTRUCTION;
	     jump = instruction_at(walk->search, jump)->next_jump)
		step_back_to(walk, jump);
}

static struct typed_place follow_register(struct search_state *search, uint32_t index,
					  struct memory_operand operand)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	struct back_walk walk = { search, operand, .seen = seen };
	look_before(&walk, index);
	while (!walk.has_failed && walk.waiting.length)
		look_before(&walk, GPOINTER_TO_UINT(g_queue_pop_head(&walk.waiting)));
	g_queue_clear(&walk.waiting);
	return walk.has_failed ? NOTHING : walk.found;
}

static struct typed_place find_operand(struct search_state *search, uint32_t index,
				       struct memory_operand operand)
{
	const struct typed_function *function = search->function;
	uint64_t address = instruction_at(search, index)->decoded.address;
	if (operand.base == NO_BASE)
		return in_statics(function, address, operand);
	struct unwind_rule rule = { 0 };
	if (operand.base == DATA_STACK_POINTER || operand.base == DATA_FRAME_POINTER)
		rule = image_rule(function->image, address + function->shift);
	// A slot of the frame may have held something else before, so there is no going back.
	if (operand.base == DATA_STACK_POINTER || rule.kind == RULE_FROM_FP ||
	    rule.kind == RULE_GENERAL)
		return in_frame(function, address, operand, rule);
	// A variable that is a copy of a member may be said to lie in it, so members come first.
	struct typed_place found = follow_register(search, index, operand);
	return found.layout ? found : in_locals(function, address, operand);
}

// NOLINTEND(misc-no-recursion)

struct typed_place operand_search(const struct typed_function *function, uint32_t index)
{
	struct search_state search = { .function = function };
	return find_operand(&search, index, instruction_at(&search, index)->decoded.operand);
}
