#include "symcache/identical_code.h"

// Walks the functions that have the same extent as the one that would be shown, that one included.
#define FOR_EACH_FUNCTION(function, code)                                                          \
	for (struct alias function = { 0 };                                                        \
	     symbol_table_next_alias((code)->table, &(code)->symbol, &function);)                  \
		if (function.traits.is_function)

// Without a version, or what compilers add to a copy: "f" of "f@@V2" and of "f.constprop.0".
static size_t stem_length(const char *symbol)
{
	return strcspn(symbol, ".@");
}

static bool have_one_stem(const char *a, const char *b)
{
	return stem_length(a) == stem_length(b) && !strncmp(a, b, stem_length(a));
}

// As the two symbols of a constructor do, or two instances of a generic function in Rust.
static bool name_one_function(const struct shared_code *code, const char *a, const char *b)
{
	if (!strcmp(demangle(code->demangler, a), demangle(code->demangler, b)))
		return true;
	if (!is_mangled(a) || !is_mangled(b))
		return have_one_stem(a, b);
	g_autofree char *first = demangle_signature(a), *second = demangle_signature(b);
	return !strcmp(first, second);
}

// How libraries name what lies behind their aliases: "__libc_free", "_IO_puts".
static bool is_reserved(const char *name)
{
	return name[0] == '_' && (name[1] == '_' || g_ascii_isupper(name[1])) && !is_mangled(name);
}

// Names of which it matters only whether there are two.
struct names {
	const char *first;
	bool are_several;
};

static void note(struct names *names, const struct shared_code *code, const char *name)
{
	names->first = names->first ?: name;
	if (!names->are_several && name != names->first)
		names->are_several = !name_one_function(code, names->first, name);
}

enum twins twins_by_symbols(const struct shared_code *code)
{
	struct names mangled = { 0 }, ordinary = { 0 }, strong = { 0 };
	bool has_reserved = false, has_local = false;
	FOR_EACH_FUNCTION (function, code) {
		has_reserved |= is_reserved(function.name);
		has_local |= !function.traits.is_global && !function.traits.is_weak;
		if (is_mangled(function.name))
			note(&mangled, code, function.name);
		if (!is_reserved(function.name))
			note(&ordinary, code, function.name);
		if (!is_reserved(function.name) && !function.traits.is_weak)
			note(&strong, code, function.name);
	}
	// C++ and Rust hardly use aliases, and rustc leaves no trace of a twin in the debug data.
	if (mangled.are_several)
		return TWINS_YES;
	// This spares a flat report the debug data of the C library.
	if (!ordinary.are_several || (has_reserved && !code->linker_can_fold))
		return TWINS_NO;
	// gcc folds only functions that are local, since others must have addresses of their own.
	return strong.are_several && (code->linker_can_fold || has_local) ? TWINS_LIKELY
									  : TWINS_UNLIKELY;
}

static struct names defined_names(const struct shared_code *code,
				  const struct definitions *definitions)
{
	struct names defined = { 0 };
	FOR_EACH_FUNCTION (function, code) {
		g_autofree char *stem = g_strndup(function.name, stem_length(function.name));
		if (is_mangled(stem) || definitions_have(definitions, stem))
			note(&defined, code, function.name);
	}
	return defined;
}

// A twin has a definition of its own, and an alias has none.
bool twins_by_debug_data(const struct shared_code *code, enum twins doubt, struct debug_unit *unit)
{
	if (!unit)
		return doubt == TWINS_LIKELY;
	const struct definitions *definitions = debug_unit_definitions(unit);
	if (definitions->has_assembly)
		return false;
	struct names defined = defined_names(code, definitions);
	if (!defined.are_several && code->linker_can_fold) {
		definitions = debug_unit_all_definitions(unit);
		defined = definitions ? defined_names(code, definitions) : (struct names){ 0 };
	}
	return defined.first ? defined.are_several : doubt == TWINS_LIKELY;
}

// gcc gives a C++ function that is local only its plain name.
static bool symbol_is_of(const struct shared_code *code, const char *symbol, const char *name)
{
	if (is_mangled(name) || !is_mangled(symbol))
		return name_one_function(code, symbol, name);
	g_autofree char *signature = demangle_signature(symbol);
	for (const char *at = signature; *name && (at = strstr(at, name)); at++)
		if ((at == signature || strchr(": ", at[-1])) && at[strlen(name)] == '(')
			return true;
	return false;
}

const char *twin_described(const struct shared_code *code, struct debug_unit *unit)
{
	const char *name = NULL;
	size_t count = debug_unit_functions_at(unit, code->symbol.start, &name);
	if (!count)
		return code->symbol.name;
	// gold leaves the entries of all twins at the address.
	if (count > 1 || !name)
		return NULL;
	FOR_EACH_FUNCTION (function, code)
		if (symbol_is_of(code, function.name, name))
			return function.name;
	return NULL;
}
