#include "symcache/dwarf/entry_walk.h"

#include <dwarf.h>

#include "base/vector.h"
#include "symcache/common/dwarf_cursor.h"

// Producers number their abbreviations from 1, and dwz its shared ones into the ten thousands.
#define HIGHEST_ABBREVIATION ((uint64_t)1 << 20)
#define SIZE_VARIES UINT32_MAX

// Skip `size` bytes, then a value of `form`; which is 0 in the last step of an entry.
struct step {
	uint32_t size, form;
};

// What an abbreviation says of its entries.
struct shape {
	struct step first; // Most have no other, and so need not wait for a further load.
	uint32_t first_step;
	uint16_t tag;
	bool is_known : 1, has_children : 1, is_visited : 1, has_name : 1, has_line : 1;
};

struct walk {
	Dwarf *dwarf;
	enum entry_choice choice;
	uint8_t address_size, offset_size, reference_size;
	bool big_endian;
	VECTOR(struct shape) shapes; // By abbreviation code.
	VECTOR(struct step) steps;
	VECTOR(uint64_t) labels; // One for each entry whose children are being read.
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
static bool learn_shape(struct walk *walk, Dwarf_Off entry, struct shape *shape)
{
	Dwarf_Die die;
	if (!dwarf_offdie(walk->dwarf, entry, &die) || dwarf_haschildren(&die) < 0)
		return false;
	*shape = (struct shape){
		.first_step = (uint32_t)walk->steps.count,
		.tag = (uint16_t)dwarf_tag(&die),
		.is_known = true,
		.has_children = dwarf_haschildren(&die),
	};
	bool has_code = false;
	struct step step = { 0 };
	unsigned name, form;
	for (size_t i = 0; !dwarf_getabbrevattr(die.abbrev, i, &name, &form, NULL); i++) {
		has_code |= name == DW_AT_low_pc || name == DW_AT_ranges;
		shape->has_name |= name == DW_AT_name;
		shape->has_line |= name == DW_AT_decl_line;
		if (size_of_form(walk, form) != SIZE_VARIES) {
			step.size += size_of_form(walk, form);
			continue;
		}
		*VECTOR_PUSH(&walk->steps) = (struct step){ step.size, form };
		step.size = 0;
	}
	*VECTOR_PUSH(&walk->steps) = step;
	shape->first = walk->steps.items[shape->first_step];
	shape->is_visited =
		entry_is_chosen(walk->choice, shape->tag, has_code, shape->has_children);
	return true;
}

static const struct shape *shape_of(struct walk *walk, uint64_t code, Dwarf_Off entry)
{
	if (G_LIKELY(code < walk->shapes.count && walk->shapes.items[code].is_known))
		return &walk->shapes.items[code];
	if (code > HIGHEST_ABBREVIATION)
		return NULL;
	struct shape *shape = VECTOR_REACH(&walk->shapes, code);
	return learn_shape(walk, entry, shape) ? shape : NULL;
}

static void skip_entry(const struct walk *walk, struct cursor *c, const struct shape *shape)
{
	struct step step = shape->first;
	for (uint32_t at = shape->first_step;; step = walk->steps.items[++at]) {
		cursor_bytes(c, step.size);
		if (!step.form)
			return;
		skip_value(walk, c, step.form);
	}
}

// Gives the bytes of the unit's entries; none if its header claims more than the section has.
static struct cursor begin(struct walk *walk, Dwarf_Die *unit)
{
	walk->dwarf = dwarf_cu_getdwarf(unit->cu);
	walk->big_endian = is_big_endian(walk->dwarf);
	Dwarf_Off first = dwarf_dieoffset(unit), end;
	Dwarf_Half version;
	Dwarf_Die last;
	if (dwarf_next_unit(walk->dwarf, first - dwarf_cuoffset(unit), &end, NULL, &version, NULL,
			    &walk->address_size, &walk->offset_size, NULL, NULL) ||
	    end <= first || !dwarf_offdie(walk->dwarf, end - 1, &last))
		return (struct cursor){ .overrun = true };
	walk->reference_size = version == 2 ? walk->address_size : walk->offset_size;
	return cursor_over(unit->addr, end - first);
}

bool entry_walk(Dwarf_Die *unit, enum entry_choice choice, entry_visitor *visit, void *context,
		uint64_t unit_label)
{
	struct walk walk = { .choice = choice };
	struct cursor c = begin(&walk, unit);
	Dwarf_Off end = dwarf_dieoffset(unit) + cursor_left(&c);
	uint64_t label = unit_label;
	while (cursor_left(&c) && !c.overrun) {
		Dwarf_Off offset = end - cursor_left(&c);
		uint64_t code = cursor_uleb128(&c);
		if (!code) { // The end of a list of children, or padding.
			label = walk.labels.count ? walk.labels.items[--walk.labels.count] : label;
			continue;
		}
		const struct shape *shape = shape_of(&walk, code, offset);
		if (!shape) {
			c.overrun = true;
			break;
		}
		skip_entry(&walk, &c, shape);
		uint64_t own_label = label;
		if (shape->is_visited)
			own_label = visit(context,
					  (struct walked_entry){ offset, shape->tag,
								 shape->has_name, shape->has_line },
					  label);
		if (shape->has_children) {
			*VECTOR_PUSH(&walk.labels) = label;
			label = own_label;
		}
	}
	g_free(walk.shapes.items);
	g_free(walk.steps.items);
	g_free(walk.labels.items);
	return !c.overrun;
}
