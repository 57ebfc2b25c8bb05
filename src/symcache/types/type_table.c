#include "symcache/types/type_table.h"

#include <inttypes.h>

#include "base/lasting_text.h"
#include "base/scope.h"
#include "symcache/dwarf/scopes.h"
#include "symcache/types/type_names.h"

#define MOST_MEMBERS 10000 // Beyond that, members are not taken apart.

struct laid_out_type {
	struct data_type type;
	const struct data_type *shared; // The first with this layout.
	VECTOR(struct data_member) members;
	VECTOR(Dwarf_Die) entries; // Of each member's type, peeled.
};

struct type_table {
	GHashTable *by_entry;  // Owns the types.
	GHashTable *by_layout; // Each unit that uses a type describes it again.
	GHashTable *scopes;    // By unit.
};

static void destroy_type(void *item)
{
	struct laid_out_type *type = item;
	g_free(type->members.items);
	g_free(type->entries.items);
	g_free(type);
}

static void destroy_scopes(void *scopes)
{
	scopes_deinit(scopes);
	g_free(scopes);
}

struct type_table *type_table_create(void)
{
	struct type_table *table = g_new(struct type_table, 1);
	*table = (struct type_table){
		g_hash_table_new_full(NULL, NULL, NULL, destroy_type),
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		g_hash_table_new_full(NULL, NULL, NULL, destroy_scopes),
	};
	return table;
}

void type_table_destroy(struct type_table *table)
{
	g_hash_table_unref(table->by_entry);
	g_hash_table_unref(table->by_layout);
	g_hash_table_unref(table->scopes);
	g_free(table);
}

// 0 if it is only declared.
static uint64_t size_of(Dwarf_Die *type)
{
	Dwarf_Word size;
	return dwarf_aggregate_size(type, &size) ? 0 : size;
}

static bool number_of(Dwarf_Die *die, unsigned name, Dwarf_Word *ret)
{
	Dwarf_Attribute attribute;
	return !dwarf_formudata(dwarf_attr(die, name, &attribute), ret);
}

// False if only the running program knows, as for a virtual base class.
static bool place_member(Dwarf_Die *die, struct data_member *member)
{
	Dwarf_Word offset = 0, bits = 0, first_bit = 0;
	if (dwarf_hasattr(die, DW_AT_data_member_location) &&
	    !number_of(die, DW_AT_data_member_location, &offset))
		return false;
	if (number_of(die, DW_AT_bit_size, &bits)) {
		// Before DWARF 5, bits count from the top of a word.
		if (number_of(die, DW_AT_bit_offset, &first_bit))
			first_bit = 8 * member->size - first_bit - bits;
		else
			number_of(die, DW_AT_data_bit_offset, &first_bit);
		member->bits = (uint32_t)bits;
		member->size = (first_bit % 8 + bits + 7) / 8;
	}
	member->offset += offset + first_bit / 8;
	return true;
}

static bool is_data_member(Dwarf_Die *die)
{
	return (dwarf_tag(die) == DW_TAG_member || dwarf_tag(die) == DW_TAG_inheritance) &&
	       !dwarf_hasattr(die, DW_AT_declaration);
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_MEMBER bounds it.
static void add_member(struct laid_out_type *whole, struct data_member member, Dwarf_Die type)
{
	size_t index = whole->members.count;
	*VECTOR_PUSH(&whole->members) = member;
	*VECTOR_PUSH(&whole->entries) = type;
	Dwarf_Die child, declared, peeled;
	if (!tag_has_members(dwarf_tag(&type)) || member.depth == DEEPEST_MEMBER ||
	    index >= MOST_MEMBERS)
		return;
	for (int end = dwarf_child(&type, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (!is_data_member(&child) || !entry_type(&child, &declared) ||
		    !type_peeled(declared, &peeled))
			continue;
		g_autofree char *name = type_name(declared, NULL);
		struct data_member inner = { lasting_text(name), dwarf_diename(&child) ?: "",
					     member.offset, size_of(&peeled),
					     .depth = member.depth + 1 };
		if (place_member(&child, &inner))
			add_member(whole, inner, peeled);
	}
	whole->members.items[index].has_members = whole->members.count > index + 1;
}

static bool is_in_c(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);
	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

// Outside C, a typedef such as `value_type` stands for many types, and so does a name without its
// scope.
static char *whole_name(struct type_table *table, Dwarf_Die type, Dwarf_Die peeled)
{
	Dwarf_Die unit;
	if (!dwarf_diecu(&peeled, &unit, NULL, NULL) || dwarf_srclang(&unit) < 0 ||
	    is_in_c(&unit) || (!dwarf_diename(&peeled) && !tag_points(dwarf_tag(&peeled))))
		return type_name(type, NULL);
	struct scopes *scopes = g_hash_table_lookup(table->scopes, unit.addr);
	if (!scopes) {
		scopes = g_new0(struct scopes, 1);
		scopes_read(scopes, &unit);
		g_hash_table_insert(table->scopes, unit.addr, scopes);
	}
	g_autofree char *scope = scopes_around(scopes, &peeled);
	return type_name(peeled, scope);
}

static char *layout_text(const struct laid_out_type *type)
{
	GString *text = g_string_new(NULL);
	for (size_t i = 0; i < type->members.count; i++) {
		const struct data_member *member = &type->members.items[i];
		g_string_append_printf(text, "%u %p %s:%u %" PRIx64 " %" PRIx64 "\n", member->depth,
				       (const void *)member->type_name, member->name, member->bits,
				       member->offset, member->size);
	}
	return g_string_free(text, FALSE);
}

static struct laid_out_type *lay_out(struct type_table *table, Dwarf_Die entry, Dwarf_Die peeled)
{
	struct laid_out_type *type = g_new0(struct laid_out_type, 1);
	g_autofree char *name = whole_name(table, entry, peeled);
	const struct data_member whole = { lasting_text(name), "", .size = size_of(&peeled) };
	add_member(type, whole, peeled);
	type->type = (struct data_type){ whole.type_name, whole.size, type->members.items,
					 type->members.count };
	return type;
}

static const struct laid_out_type *type_of(struct type_table *table, Dwarf_Die entry,
					   Dwarf_Die peeled)
{
	struct laid_out_type *type = g_hash_table_lookup(table->by_entry, entry.addr);
	if (type)
		return type;
	type = lay_out(table, entry, peeled);
	g_autofree char *layout = layout_text(type);
	const struct laid_out_type *first = g_hash_table_lookup(table->by_layout, layout);
	if (!first)
		g_hash_table_insert(table->by_layout, TAKE(layout), type);
	type->shared = first ? &first->type : &type->type;
	g_hash_table_insert(table->by_entry, entry.addr, type);
	return type;
}

// Of an array of any rank, or else the type itself.
static bool element_of(Dwarf_Die *type, Dwarf_Die *peeled)
{
	for (int left = MOST_TYPE_LINKS; left && type_peeled(*type, peeled); left--) {
		if (dwarf_tag(peeled) != DW_TAG_array_type)
			return true;
		if (!entry_type(peeled, type))
			break;
	}
	return false;
}

// 0 unless the stride is a whole number of elements.
static uint64_t element_size_for(Dwarf_Die type, uint8_t stride)
{
	Dwarf_Die element;
	uint64_t size = element_of(&type, &element) ? size_of(&element) : 0;
	return size && stride % size == 0 ? size : 0;
}

// A compiler moves the constant of `second[i - 1]` into the displacement, which then points at the
// end of what lies before. So an index counts only from an array's first element.
static bool stays_in_member(const struct laid_out_type *type, struct data_place place)
{
	for (size_t i = 0; i < type->members.count; i++) {
		Dwarf_Die *entry = &type->entries.items[i];
		if (dwarf_tag(entry) == DW_TAG_array_type &&
		    data_member_holds(&type->members.items[i], place.offset) &&
		    place.offset - type->members.items[i].offset <
			    element_size_for(*entry, place.stride))
			return true;
	}
	return false;
}

// `may_repeat`: more of the type may follow, as behind a pointer.
static struct typed_place find_place(struct type_table *table, Dwarf_Die entry,
				     struct data_place place, bool may_repeat)
{
	Dwarf_Die whole, element;
	if (!type_peeled(entry, &whole) || place.offset >= size_of(&whole) ||
	    !element_of(&entry, &element) || !size_of(&element))
		return (struct typed_place){ 0 };
	const struct laid_out_type *type = type_of(table, entry, element);
	may_repeat |= dwarf_tag(&whole) == DW_TAG_array_type;
	if (place.stride && place.offset >= type->type.size) // As for a member.
		return (struct typed_place){ 0 };
	place.offset %= type->type.size;
	if (place.stride && !(may_repeat && element_size_for(element, place.stride)) &&
	    !stays_in_member(type, place))
		return (struct typed_place){ 0 };
	return (struct typed_place){ { type->shared, .offset = place.offset }, type };
}

struct typed_place type_table_in_variable(struct type_table *table, Dwarf_Die type,
					  struct data_place place)
{
	return find_place(table, type, place, false);
}

// The index of the innermost member there; -1 if there is none, or if a union has several.
static ptrdiff_t only_member_at(const struct laid_out_type *type, uint64_t offset)
{
	ptrdiff_t found = -1;
	for (size_t i = 0; i < type->members.count; i++) {
		const struct data_member *member = &type->members.items[i];
		// An empty class of C++ has one byte, which it shares.
		bool is_empty =
			member->size == 1 && tag_has_members(dwarf_tag(&type->entries.items[i]));
		if (member->has_members || is_empty || !data_member_holds(member, offset))
			continue;
		if (found >= 0)
			return -1;
		found = (ptrdiff_t)i;
	}
	return found;
}

struct typed_place type_table_behind_pointer(struct type_table *table, struct typed_place holder,
					     struct data_place place)
{
	for (int left = MOST_TYPE_LINKS; left && holder.layout; left--) {
		ptrdiff_t index = only_member_at(holder.layout, holder.access.offset);
		if (index < 0)
			break;
		Dwarf_Die type = holder.layout->entries.items[index];
		uint64_t offset = holder.access.offset - holder.layout->members.items[index].offset;
		if (tag_points(dwarf_tag(&type)) && !offset && entry_type(&type, &type))
			return find_place(table, type, place, true);
		if (dwarf_tag(&type) != DW_TAG_array_type)
			break;
		holder = find_place(table, type, (struct data_place){ .offset = offset }, false);
	}
	return (struct typed_place){ 0 };
}

bool typed_place_holds(struct typed_place outer, struct typed_place inner)
{
	const struct data_type *whole = outer.access.type, *part = inner.access.type;
	if (whole == part)
		return outer.access.offset == inner.access.offset;
	if (!part->members->has_members && (whole->members->has_members || part->size == 1))
		return true;
	const struct laid_out_type *layout = outer.layout;
	for (size_t i = 0; i < layout->members.count; i++) {
		Dwarf_Die type = layout->entries.items[i], element;
		if (data_member_holds(&layout->members.items[i], outer.access.offset) &&
		    element_of(&type, &element) &&
		    element.addr == inner.layout->entries.items->addr)
			return true;
	}
	return false;
}
