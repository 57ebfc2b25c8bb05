#include "symcache/types/variables.h"

#include "symcache/dwarf/inline_index.h"
#include "symcache/types/type_names.h"

#define DEEPEST_SCOPE 256
#define UNKNOWN_BASE (-1)

struct reading {
	struct variables *variables;
	bool is_of_unit;
	int frame_base;
};

static int register_in(const Dwarf_Op *op, unsigned first_atom)
{
	unsigned number = op->atom - first_atom;
	return number < DATA_REGISTER_COUNT ? (int)number : UNKNOWN_BASE;
}

// Returns the base of the address that the operation gives.
static int read_address(const struct reading *reading, Dwarf_Attribute *location,
			const Dwarf_Op *op, uint64_t *displacement)
{
	Dwarf_Attribute indexed;
	*displacement = op->number;
	if (op->atom == DW_OP_addrx || op->atom == DW_OP_GNU_addr_index)
		return dwarf_getlocation_attr(location, op, &indexed) ||
				       dwarf_formaddr(&indexed, displacement)
			       ? UNKNOWN_BASE
			       : NO_BASE;
	return op->atom == DW_OP_addr	 ? NO_BASE
	       : op->atom == DW_OP_fbreg ? reading->frame_base
					 : register_in(op, DW_OP_breg0);
}

static void add_piece(const struct reading *reading, Dwarf_Attribute *location, const Dwarf_Op *ops,
		      size_t count, struct variable variable)
{
	int base = count == 1 ? register_in(ops, DW_OP_reg0) : UNKNOWN_BASE;
	if (base == UNKNOWN_BASE &&
	    (count == 1 || (count == 2 && ops[1].atom == DW_OP_stack_value))) {
		base = read_address(reading, location, ops, &variable.displacement);
		variable.is_in_memory = count == 1;
	}
	// The linker leaves what it has discarded at address 0.
	bool is_static = base == NO_BASE && variable.is_in_memory && variable.displacement;
	if (reading->is_of_unit ? is_static : base != UNKNOWN_BASE && base != NO_BASE)
		*VECTOR_PUSH(&reading->variables->by_base[base]) = variable;
}

static void add_pieces(const struct reading *reading, Dwarf_Attribute *location,
		       const Dwarf_Op *ops, size_t count, struct variable variable)
{
	size_t first = 0;
	for (size_t i = 0; i < count && ops[i].atom != DW_OP_bit_piece; i++) {
		if (ops[i].atom != DW_OP_piece)
			continue;
		variable.piece_size = ops[i].number;
		add_piece(reading, location, ops + first, i - first, variable);
		variable.piece_offset += variable.piece_size;
		first = i + 1;
	}
	if (!first)
		add_piece(reading, location, ops, count, variable);
}

static void add_variable(const struct reading *reading, Dwarf_Die *die, Dwarf_Die *scope)
{
	struct variable variable = { .scope = *scope, .piece_size = UINT64_MAX };
	Dwarf_Attribute location;
	if (!dwarf_attr(die, DW_AT_location, &location)) {
		if (reading->is_of_unit && dwarf_hasattr(die, DW_AT_external))
			*VECTOR_PUSH(&reading->variables->declared) = *die;
		return;
	}
	bool is_list = location.form == DW_FORM_sec_offset || location.form == DW_FORM_loclistx;
	if ((reading->is_of_unit && is_list) || !entry_type(die, &variable.type))
		return;
	Dwarf_Addr base;
	Dwarf_Op *ops;
	size_t count;
	for (ptrdiff_t at = 0; (at = dwarf_getlocations(&location, at, &base, &variable.start,
							&variable.end, &ops, &count)) > 0;)
		add_pieces(reading, &location, ops, count, variable);
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_SCOPE bounds it.
static void read_scope(const struct reading *reading, Dwarf_Die *scope, unsigned depth)
{
	Dwarf_Die die;
	for (int end = dwarf_child(scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		bool is_inner =
			tag == DW_TAG_lexical_block ||
			(reading->is_of_unit ? tag == DW_TAG_namespace || tag == DW_TAG_subprogram
					     : tag == DW_TAG_inlined_subroutine);
		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			add_variable(reading, &die, scope);
		else if (is_inner && depth < DEEPEST_SCOPE)
			read_scope(reading, &die, depth + 1);
	}
}

static int frame_base_of(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
	if (!dwarf_attr(function, DW_AT_frame_base, &attribute) ||
	    dwarf_getlocation(&attribute, &ops, &count) || count != 1)
		return UNKNOWN_BASE;
	return ops->atom == DW_OP_call_frame_cfa ? FROM_CFA : register_in(ops, DW_OP_reg0);
}

void variables_read_function(struct variables *variables, Dwarf_Die *function)
{
	read_scope(&(struct reading){ variables, false, frame_base_of(function) }, function, 0);
}

void variables_read_unit(struct variables *variables, Dwarf_Die *unit)
{
	read_scope(&(struct reading){ variables, true, UNKNOWN_BASE }, unit, 0);
}

void variables_deinit(struct variables *variables)
{
	for (size_t i = 0; i < G_N_ELEMENTS(variables->by_base); i++)
		g_free(variables->by_base[i].items);
	g_free(variables->declared.items);
}

bool variable_is_live(struct variable *variable, uint64_t address)
{
	return variable->end == UINT64_MAX ? dwarf_haspc(&variable->scope, address) > 0
					   : address >= variable->start && address < variable->end;
}

bool variables_find_declared(const struct variables *variables, struct demangler *demangler,
			     const char *name, Dwarf_Die *ret)
{
	for (size_t i = 0; i < variables->declared.count; i++) {
		Dwarf_Die die = variables->declared.items[i];
		const char *symbol = function_entry_name(die);
		if (symbol && strcmp(demangle(demangler, symbol), name) == 0)
			return entry_type(&die, ret);
	}
	return false;
}
