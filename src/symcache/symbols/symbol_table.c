#include "symcache/symbols/symbol_table.h"

#include <string.h>

#include "base/pages.h"

void symbol_table_deinit(struct symbol_table *table)
{
	range_map_deinit(&table->map);
	g_free(table->symbols.items);
	g_free(table->units.items);
	arena_deinit(&table->names);
}

void symbol_table_reserve(struct symbol_table *table, size_t more)
{
	if (!table->symbols.capacity && more) { // A kernel's take megabytes.
		table->map.ranges.items = pages_alloc(more * sizeof(struct range));
		table->symbols.items = pages_alloc(more * sizeof(struct table_symbol));
		table->map.ranges.capacity = table->symbols.capacity = more;
	}
	VECTOR_RESERVE(&table->map.ranges, table->symbols.count + more);
	VECTOR_RESERVE(&table->symbols, table->symbols.count + more);
}

void symbol_table_add(struct symbol_table *table, const char *name, uint64_t start, uint64_t end,
		      struct symbol_traits traits)
{
	range_map_add(&table->map, start, end, (uint32_t)table->symbols.count);
	*VECTOR_PUSH(&table->symbols) =
		(struct table_symbol){ name, traits,
				       traits.is_local ? (uint32_t)table->units.count : 0 };
}

void symbol_table_add_unit(struct symbol_table *table, const char *name)
{
	*VECTOR_PUSH(&table->units) = name;
}

// As in perf, of the unsized aliases in one ELF table only the last gets a size.
static void end_unsized_symbols(struct symbol_table *table)
{
	uint64_t next_start = UINT64_MAX;
	const struct range *after = NULL;
	bool after_is_dynamic = false;
	for (size_t i = table->map.ranges.count; i--;) {
		struct range *range = &table->map.ranges.items[i];
		struct symbol_traits traits = table->symbols.items[range->item].traits;
		bool is_alias = after && after->start == range->start;
		if (after && !is_alias)
			next_start = after->start;
		if (traits.is_unsized)
			range->end = is_alias && after_is_dynamic == traits.is_dynamic
					     ? range->start
					     : MIN(range->end, next_start);
		after = range;
		after_is_dynamic = traits.is_dynamic;
	}
}

void symbol_table_finish(struct symbol_table *table)
{
	range_map_sort(&table->map);
	end_unsized_symbols(table);
	range_map_finish(&table->map);
}

static int rank(struct symbol_traits traits)
{
	return 4 * !traits.is_untyped + 2 * !traits.is_weak + traits.is_global;
}

// perf's choice between two names for one address.
static bool earlier_alias_wins(const struct table_symbol *earlier, const struct table_symbol *later,
			       struct demangler *demangler)
{
	int order = COMPARE(rank(earlier->traits), rank(later->traits));
	if (order)
		return order > 0;
	const char *a = demangle(demangler, earlier->name), *b = demangle(demangler, later->name);
	order = COMPARE(strspn(b, "_"), strspn(a, "_"));
	if (!order)
		order = COMPARE(strlen(a), strlen(b));
	if (order)
		return order > 0;
	return !g_str_has_prefix(a, "SyS") && !g_str_has_prefix(a, "compat_SyS");
}

struct symbol symbol_table_find(const struct symbol_table *table, struct demangler *demangler,
				uint64_t address)
{
	const struct table_symbol *symbols = table->symbols.items;
	const struct range *best = range_map_find(&table->map, address);
	if (!best)
		return (struct symbol){ 0 };
	// Of nested symbols, the innermost wins.
	for (const struct range *other = best;
	     (other = range_map_next(&table->map, other, address)) && other->start == best->start;)
		if (earlier_alias_wins(&symbols[other->item], &symbols[best->item], demangler))
			best = other;
	uint32_t unit = symbols[best->item].unit;
	struct symbol_traits traits = symbols[best->item].traits;
	return (struct symbol){ .name = symbols[best->item].name,
				.unit = unit ? &table->units.items[unit - 1] : NULL,
				.start = best->start,
				.size = best->end - best->start,
				.is_label = traits.is_unsized && !traits.is_variable,
				.is_dynamic = traits.is_dynamic };
}

bool symbol_table_next_alias(const struct symbol_table *table, const struct symbol *symbol,
			     struct alias *alias)
{
	const struct range *range = alias->range;
	do {
		range = range ? range_map_next(&table->map, range, symbol->start)
			      : range_map_find(&table->map, symbol->start);
		if (!range || range->start != symbol->start)
			return false;
	} while (range->end - range->start != symbol->size);
	const struct table_symbol *found = &table->symbols.items[range->item];
	*alias = (struct alias){ found->name, found->traits, range };
	return true;
}

bool symbol_table_address_of(const struct symbol_table *table, const char *name, uint64_t *address)
{
	for (size_t i = 0; i < table->map.ranges.count; i++) {
		const struct range *range = &table->map.ranges.items[i];
		if (!strcmp(table->symbols.items[range->item].name, name)) {
			*address = range->start;
			return true;
		}
	}
	return false;
}
