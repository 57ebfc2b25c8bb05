#include "symcache/symbol_declaration.h"

#include "symcache/common/shared_table.h"

struct unread_symbol {
	struct shared_entry entry;
	struct declaration declaration;
	struct declaration by_symbols; // For lack of debug data.
	struct image *image;
	uint64_t address;
};

static const struct declaration *read_symbol(const struct declaration *declaration)
{
	const struct unread_symbol *unread =
		caa_container_of(declaration, struct unread_symbol, declaration);
	struct debug_unit *unit = image_unit_at(unread->image, unread->address);
	return (unit ? debug_unit_declaration(unit, unread->address) : NULL) ?: &unread->by_symbols;
}

// gcc's clones of a function of the C++ library are local to each unit, but all of one function.
// That is so unless its arguments hold something local, which these signs of the mangling tell.
static bool is_of_cxx_library(const char *name)
{
	static const char *const signs_of_locals[] = { "_GLOBAL__N", "Z", "Ul", "Ut", "$_" };
	if (!g_str_has_prefix(name, "_ZNSt") && !g_str_has_prefix(name, "_ZNKSt") &&
	    !g_str_has_prefix(name, "_ZSt"))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(signs_of_locals); i++)
		if (strstr(name + strlen("_Z"), signs_of_locals[i]))
			return false;
	for (const char *at = name; (at = strchr(at, 'L'));)
		if (g_ascii_isdigit(*++at))
			return false;
	return true;
}

// Link-time optimisation makes static functions global, with a suffix.
static bool may_have_namesakes(const struct symbol *symbol)
{
	if (is_rust_name(symbol->name))
		return is_rust_closure(symbol->name);
	return (symbol->unit || strstr(symbol->name, ".llvm.")) && !is_of_cxx_library(symbol->name);
}

const struct declaration *symbol_declaration(struct symcache_context *context, struct image *image,
					     const struct symbol *symbol)
{
	if (!may_have_namesakes(symbol))
		return &declared_by_name;
	struct shared_key key = { .object = image, .number = symbol->start };
	struct unread_symbol *unread = shared_table_find(context->unread_declarations, key);
	if (unread)
		return &unread->declaration;

	// Within one unit a name is one function's, or that of overloads; but not in Rust.
	const char *file = symbol->unit && **symbol->unit && !is_rust_name(symbol->name)
				   ? *symbol->unit
				   : NULL;
	unread = g_new(struct unread_symbol, 1);
	*unread = (struct unread_symbol){
		.declaration = { .file = file, .read = read_symbol, .source_key = symbol->unit },
		.by_symbols.file = file,
		.image = image,
		.address = symbol->start,
	};
	unread = shared_table_add(context->unread_declarations, key, &unread->entry);
	return &unread->declaration;
}
