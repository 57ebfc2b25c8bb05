#include "symcache/dwarf/entry_walk.h"

#include <dwarf.h>

#include "symcache/common/dwarf_cursor.h"

// Producers number their abbreviations from 1, and dwz its shared ones into the ten thousands.
#define HIGHEST_ABBREVIATION ((uint64_t)1 << 20)
#define ONE_BYTE_CODES 128
#define SIZE_VARIES UINT32_MAX

// Skip `size` bytes, then a value of `form`; which is 0 in the last step of an entry.
struct step {
	uint32_t size, form;
};

// What an abbreviation says of its entries. Zeros if that is not known yet.
struct shape {
	uint32_t first_step;
	uint16_t tag;
	uint8_t visited_by; // A bit for each choice.
	bool is_known : 1, has_children : 1, has_name : 1, has_line : 1;
};

// How to pass an entry that is of a fixed size and of no interest, as most are.
struct hop {
	uint8_t size; // 0 if it is not such a one, or that is not known yet.
	int8_t depth_change;
};

// A visited entry whose children are being read.
struct open_entry {
	int64_t depth;
	uint64_t label;
};

struct walk {
	Dwarf *dwarf;
	struct entry_shapes *known;
	uint8_t address_size, offset_size, reference_size;
	bool big_endian;
	int64_t depth, lowest_depth; // The latter since the last visit.
	int64_t final_depth;
	VECTOR(struct open_entry) open_entries;
	struct hop hops[UINT8_MAX + 1]; // By first byte. Producers give common entries short codes.
};

static uint32_t size_of_form(const struct walk *walk, uint64_t form)
{
	// clang-format off
	switch (form) {
	case DW_FORM_flag_present: case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1: case DW_FORM_ref1: case DW_FORM_strx1: case DW_FORM_addrx1:
	case DW_FORM_flag:
		return 1;
	case DW_FORM_data2: case DW_FORM_ref2: case DW_FORM_strx2: case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3: case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4: case DW_FORM_ref4: case DW_FORM_strx4: case DW_FORM_addrx4:
	case DW_FORM_ref_sup4:
		return 4;
	case DW_FORM_data8: case DW_FORM_ref8: case DW_FORM_ref_sig8: case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return walk->address_size;
	case DW_FORM_ref_addr:
		return walk->reference_size;
	case DW_FORM_strp: case DW_FORM_line_strp: case DW_FORM_strp_sup: case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt: case DW_FORM_GNU_strp_alt:
		return walk->offset_size;
	default:
		return SIZE_VARIES;
	}
	// clang-format on
}

static void skip_value(const struct walk *walk, struct cursor *c, uint64_t form)
{
	if (form == DW_FORM_indirect)
		form = cursor_uleb128(c);
	// clang-format off
	switch (form) {
	case DW_FORM_udata: case DW_FORM_sdata: case DW_FORM_ref_udata: case DW_FORM_strx:
	case DW_FORM_addrx: case DW_FORM_loclistx: case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index: case DW_FORM_GNU_str_index:
		cursor_uleb128(c);
		break;
	case DW_FORM_string:
		cursor_string(c);
		break;
	case DW_FORM_exprloc: case DW_FORM_block:
		cursor_bytes(c, cursor_uleb128(c));
		break;
	case DW_FORM_block1:
		cursor_bytes(c, cursor_u8(c));
		break;
	case DW_FORM_block2: case DW_FORM_block4:
		cursor_bytes(c, cursor_unsigned(c, form == DW_FORM_block2 ? 2 : 4, walk->big_endian));
		break;
	default:
		c->overrun |= size_of_form(walk, form) == SIZE_VARIES;
		cursor_bytes(c, size_of_form(walk, form));
	}
	// clang-format on
}

// libdw reads the abbreviation, given an entry that uses it.
static struct shape read_shape(const struct walk *walk, Dwarf_Die *die)
{
	struct entry_shapes *known = walk->known;
	struct shape shape = { .first_step = (uint32_t)known->steps.count,
			       .tag = (uint16_t)dwarf_tag(die),
			       .is_known = true,
			       .has_children = dwarf_haschildren(die) };
	bool has_code = false;
	struct step step = { 0 };
	unsigned name, form;
	for (size_t i = 0; !dwarf_getabbrevattr(die->abbrev, i, &name, &form, NULL); i++) {
		has_code |= name == DW_AT_low_pc || name == DW_AT_ranges;
		shape.has_name |= name == DW_AT_name;
		shape.has_line |= name == DW_AT_decl_line;
		if (size_of_form(walk, form) != SIZE_VARIES) {
			step.size += size_of_form(walk, form);
			continue;
		}
		*VECTOR_PUSH(&known->steps) = (struct step){ step.size, form };
		step.size = 0;
	}
	for (enum entry_choice choice = 0; choice < ENTRY_CHOICE_COUNT; choice++)
		shape.visited_by |= entry_is_chosen(choice, shape.tag, has_code, shape.has_children)
				    << choice;
	*VECTOR_PUSH(&known->steps) = step;
	return shape;
}

static const struct shape *shape_of(const struct walk *walk, uint64_t code, Dwarf_Off entry)
{
	struct entry_shapes *known = walk->known;
	if (G_LIKELY(code < known->shapes.count && known->shapes.items[code].is_known))
		return &known->shapes.items[code];
	Dwarf_Die die;
	if (!code || code > HIGHEST_ABBREVIATION || !dwarf_offdie(walk->dwarf, entry, &die) ||
	    dwarf_haschildren(&die) < 0)
		return NULL;
	struct shape *shape = VECTOR_REACH(&known->shapes, code);
	*shape = read_shape(walk, &die);
	return shape;
}

static void skip_entry(const struct walk *walk, struct cursor *c, const struct shape *shape)
{
	for (const struct step *step = &walk->known->steps.items[shape->first_step];; step++) {
		cursor_bytes(c, step->size);
		if (!step->form)
			return;
		skip_value(walk, c, step->form);
	}
}

static void learn_hop(struct walk *walk, uint64_t code, const struct shape *shape)
{
	struct step step = walk->known->steps.items[shape->first_step];
	if (code < ONE_BYTE_CODES && !step.form && step.size < UINT8_MAX)
		walk->hops[code] = (struct hop){ (uint8_t)(1 + step.size), shape->has_children };
}

// Two loads for each entry, and no branch on its children, which no CPU could predict.
static void hop_along(struct walk *walk, struct cursor *c)
{
	size_t size = cursor_left(c), at = 0;
	int64_t depth = walk->depth, lowest = MIN(walk->lowest_depth, depth);
	while (at < size && depth > walk->final_depth && walk->hops[c->pos[at]].size) {
		const struct hop *hop = &walk->hops[c->pos[at]];
		at += hop->size;
		depth += hop->depth_change;
		lowest = MIN(lowest, depth);
	}
	cursor_bytes(c, at);
	walk->depth = depth;
	walk->lowest_depth = lowest;
}

static uint64_t outer_label(struct walk *walk)
{
	struct open_entry *open = walk->open_entries.items;
	while (open[walk->open_entries.count - 1].depth >= walk->lowest_depth)
		walk->open_entries.count--;
	walk->lowest_depth = INT64_MAX;
	return open[walk->open_entries.count - 1].label;
}

// Gives the bytes from `top` to the end of its unit; none if its header claims more than the
// section has.
static struct cursor begin(struct walk *walk, Dwarf_Die *top)
{
	walk->dwarf = dwarf_cu_getdwarf(top->cu);
	walk->big_endian = is_big_endian(walk->dwarf);
	Dwarf_Off first = dwarf_dieoffset(top), end;
	Dwarf_Half version;
	Dwarf_Die last;
	if (dwarf_next_unit(walk->dwarf, first - dwarf_cuoffset(top), &end, NULL, &version, NULL,
			    &walk->address_size, &walk->offset_size, NULL, NULL) ||
	    end <= first || !dwarf_offdie(walk->dwarf, end - 1, &last))
		return (struct cursor){ .overrun = true };
	walk->reference_size = version == 2 ? walk->address_size : walk->offset_size;
	return cursor_over(top->addr, end - first);
}

bool entry_walk(Dwarf_Die *top, struct entry_shapes *known, enum entry_choice choice,
		entry_visitor *visit, void *context, uint64_t top_label)
{
	struct walk walk = { .known = known };
	walk.final_depth = dwarf_tag(top) == DW_TAG_subprogram ? 0 : INT64_MIN;
	*VECTOR_PUSH(&walk.open_entries) = (struct open_entry){ INT64_MIN, top_label };
	walk.hops[0] = (struct hop){ 1, -1 }; // The end of a list of children, or padding.
	struct cursor c = begin(&walk, top);
	Dwarf_Off end = dwarf_dieoffset(top) + cursor_left(&c);
	while (cursor_left(&c) && !c.overrun) {
		Dwarf_Off offset = end - cursor_left(&c);
		uint64_t code = cursor_uleb128(&c);
		const struct shape *shape = shape_of(&walk, code, offset);
		if (!shape) {
			c.overrun = true;
			break;
		}
		if (shape->visited_by & 1 << choice) {
			struct walked_entry entry = { offset, shape->tag, shape->has_name,
						      shape->has_line };
			uint64_t label = visit(context, entry, outer_label(&walk));
			*VECTOR_PUSH(&walk.open_entries) = (struct open_entry){ walk.depth, label };
		} else {
			learn_hop(&walk, code, shape);
		}
		skip_entry(&walk, &c, shape);
		walk.depth += shape->has_children;
		hop_along(&walk, &c);
		if (walk.depth <= walk.final_depth)
			break;
	}
	g_free(walk.open_entries.items);
	return !c.overrun;
}
