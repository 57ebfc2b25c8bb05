#include "symcache/dwarf/scopes.h"

#include <dwarf.h>
#include <stdlib.h>

#include "base/scope.h"
#include "base/search.h"
#include "symcache/dwarf/entry_walk.h"
#include "symcache/dwarf/inline_index.h"

#define MOST_SCOPES_IN_A_PATH 32
#define LONGEST_SCOPE_NAME 256
#define CALL_OPERATOR "operator()"

static uint64_t add_scope(void *context, struct walked_entry entry, uint64_t outer)
{
	struct scopes *scopes = context;
	*VECTOR_PUSH(&scopes->all) = (struct scope){
		.entry = entry.offset,
		.outer = (uint32_t)outer,
		.is_function = entry.tag == DW_TAG_subprogram,
		.has_name = entry.has_name || entry.tag == DW_TAG_namespace,
		.has_line = entry.has_line,
	};
	return scopes->all.count - 1;
}

static const struct scope *scope_at(const struct scopes *scopes, Dwarf_Die *die)
{
	Dwarf_Off entry = dwarf_dieoffset(die);
	size_t at = PARTITION_POINT(i, 0, scopes->all.count, scopes->all.items[i].entry < entry);
	return at < scopes->all.count && scopes->all.items[at].entry == entry
		       ? &scopes->all.items[at]
		       : NULL;
}

static const struct scope *outer_of(const struct scopes *scopes, const struct scope *scope)
{
	return scope && scope->outer != NO_SCOPE ? &scopes->all.items[scope->outer] : NULL;
}

static void prepend(GString *path, const char *name)
{
	size_t length = g_str_has_prefix(name, "operator<") ? strlen(name) : strcspn(name, "<");
	if (path->len)
		g_string_prepend(path, "::");
	g_string_prepend_len(path, name, (gssize)MIN(length, LONGEST_SCOPE_NAME));
}

static char *finish(GString *path)
{
	return g_string_free(path, !path->len);
}

// Lines and columns in one number, which sorts as the source does.
static uint64_t position_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word line = 0, column = 0;
	dwarf_formudata(entry_attribute(*die, DW_AT_decl_line, &attribute), &line);
	dwarf_formudata(entry_attribute(*die, DW_AT_decl_column, &attribute), &column);
	return line << 32 | (uint32_t)column;
}

// `scope` and all around it. Until lambdas have their numbers, they go by their positions.
static char *path_of(const struct scopes *scopes, Dwarf *dwarf, const struct scope *scope,
		     bool has_numbers)
{
	GString *path = g_string_new(NULL);
	Dwarf_Die die;
	for (int left = MOST_SCOPES_IN_A_PATH;
	     scope && left && dwarf_offdie(dwarf, scope->entry, &die); left--) {
		if (scope->is_function) { // A method's body lies outside its class.
			Dwarf_CU *unit = die.cu;
			die = entry_declaration(die);
			scope = die.cu == unit ? scope_at(scopes, &die) : NULL;
		}
		const struct scope *outer = outer_of(scopes, scope);
		const char *name = entry_plain_name(&die);
		if (scope && scope->lambda) {
			g_autofree char *lambda =
				g_strdup_printf("{lambda#%" G_GUINT64_FORMAT "}",
						has_numbers ? scope->lambda : position_of(&die));
			prepend(path, lambda);
		} else if (name && !(outer && outer->lambda)) {
			prepend(path, name);
		}
		scope = outer;
	}
	return finish(path);
}

// A lambda is a class without a name that has a function. Debug data that has no classes (-g1)
// leaves only its call operator, with no line.
static bool is_lambda(const struct scopes *scopes, Dwarf *dwarf, uint32_t index)
{
	const struct scope *scope = &scopes->all.items[index], *outer = outer_of(scopes, scope);
	if (!scope->is_function)
		return !scope->has_name && index + 1 < scopes->all.count &&
		       scope[1].outer == index && scope[1].is_function;
	Dwarf_Die die;
	return scope->has_name && !scope->has_line && (!outer || outer->is_function) &&
	       dwarf_offdie(dwarf, scope->entry, &die) &&
	       g_str_has_prefix(entry_plain_name(&die) ?: "", CALL_OPERATOR);
}

struct lambda {
	char *outer;
	uint64_t position;
	struct scope *scope;
};

static int compare_lambdas(const void *left, const void *right)
{
	const struct lambda *a = left, *b = right;
	return g_strcmp0(a->outer, b->outer) ?: COMPARE(a->position, b->position);
}

// The instances of a template share their lambdas' numbers, and overloads do not.
static void number_lambdas(struct scopes *scopes, Dwarf *dwarf)
{
	VECTOR(struct lambda) lambdas = { 0 };
	Dwarf_Die die;
	for (uint32_t i = 0; i < scopes->all.count; i++) {
		struct scope *scope = &scopes->all.items[i];
		if (!is_lambda(scopes, dwarf, i) || !dwarf_offdie(dwarf, scope->entry, &die))
			continue;
		scope->lambda = 1;
		*VECTOR_PUSH(&lambdas) = (struct lambda){ NULL, position_of(&die) ?: i, scope };
	}
	struct lambda *all = lambdas.items;
	for (size_t i = 0; i < lambdas.count; i++)
		all[i].outer = path_of(scopes, dwarf, outer_of(scopes, all[i].scope), false);
	if (lambdas.count)
		qsort(all, lambdas.count, sizeof(*all), compare_lambdas);
	for (size_t i = 1; i < lambdas.count; i++)
		if (g_strcmp0(all[i].outer, all[i - 1].outer) == 0)
			all[i].scope->lambda =
				all[i - 1].scope->lambda + (all[i].position != all[i - 1].position);
	for (size_t i = 0; i < lambdas.count; i++)
		g_free(all[i].outer);
	g_free(all);
}

void scopes_read(struct scopes *scopes, Dwarf_Die *unit)
{
	struct entry_shapes known = { 0 };
	entry_walk(unit, &known, ENTRIES_OF_SCOPES, add_scope, scopes, NO_SCOPE);
	entry_shapes_deinit(&known);
	if (dwarf_srclang(unit) != DW_LANG_Rust)
		number_lambdas(scopes, dwarf_cu_getdwarf(unit->cu));
}

void scopes_deinit(struct scopes *scopes)
{
	g_free(scopes->all.items);
}

char *scopes_around(const struct scopes *scopes, Dwarf_Die *function)
{
	const struct scope *scope = scope_at(scopes, function);
	return path_of(scopes, dwarf_cu_getdwarf(function->cu),
		       scope && scope->lambda ? scope : outer_of(scopes, scope), true);
}

char *scopes_closures(const struct scopes *scopes, Dwarf_Die *function)
{
	GString *path = g_string_new(NULL);
	const struct scope *scope = scope_at(scopes, function);
	Dwarf_Die die;
	for (int left = MOST_SCOPES_IN_A_PATH;
	     scope && left && dwarf_offdie(dwarf_cu_getdwarf(function->cu), scope->entry, &die);
	     left--, scope = outer_of(scopes, scope)) {
		const char *name = entry_plain_name(&die) ?: "";
		if (name[0] == '{' && !g_str_has_prefix(name, "{impl#"))
			prepend(path, name);
	}
	return finish(path);
}

bool scopes_outer_entry(const struct scopes *scopes, Dwarf_Die *function, Dwarf_Die *ret)
{
	const struct scope *outer = outer_of(scopes, scope_at(scopes, function));
	return outer && dwarf_offdie(dwarf_cu_getdwarf(function->cu), outer->entry, ret);
}
