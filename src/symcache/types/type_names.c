#include "symcache/types/type_names.h"

#include <glib.h>

bool entry_type(Dwarf_Die *die, Dwarf_Die *ret)
{
	Dwarf_Attribute attribute;
	if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), ret))
		return false;
	// A type in a unit of its own leaves a stub where it is used.
	return !dwarf_attr(ret, DW_AT_signature, &attribute) || dwarf_formref_die(&attribute, ret);
}

static bool is_qualifier(int tag)
{
	return tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

bool type_peeled(Dwarf_Die type, Dwarf_Die *ret)
{
	*ret = type;
	for (int left = MOST_TYPE_LINKS; left; left--) {
		int tag = dwarf_tag(ret);
		if (tag != DW_TAG_typedef && !is_qualifier(tag))
			return true;
		if (!entry_type(ret, ret))
			break;
	}
	return false;
}

static const char *keyword_of(int tag)
{
	return tag == DW_TAG_structure_type	? "struct "
	       : tag == DW_TAG_class_type	? "class "
	       : tag == DW_TAG_union_type	? "union "
	       : tag == DW_TAG_enumeration_type ? "enum "
	       : tag == DW_TAG_subroutine_type	? "(function_type)"
						: "";
}

char *type_name(Dwarf_Die type, const char *scope)
{
	g_autoptr(GString) suffix = g_string_new(NULL);
	for (int left = MOST_TYPE_LINKS; left; left--) {
		int tag = dwarf_tag(&type);
		if (tag_points(tag))
			g_string_prepend(suffix, tag == DW_TAG_pointer_type ? "*" : "&");
		else if (tag == DW_TAG_array_type)
			g_string_prepend(suffix, "[]");
		else if (!is_qualifier(tag))
			return g_strconcat(keyword_of(tag), scope ?: "", scope ? "::" : "",
					   dwarf_diename(&type) ?: "", suffix->str, NULL);
		if (!entry_type(&type, &type))
			break;
	}
	return g_strconcat("void", suffix->str, NULL);
}
