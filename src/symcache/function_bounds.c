#include "symcache/function_bounds.h"

#include "symcache/cfi/plain_rules.h"

void function_bounds_deinit(struct function_bounds *bounds)
{
	range_map_deinit(&bounds->list);
}

struct symbol function_bounds_at(struct function_bounds *bounds, const struct elf_file *binary,
				 uint64_t elf_addr)
{
	struct symbol function = { 0 };
	if (binary->eh_frame_hdr_addr) {
		plain_rule_extent(binary, elf_addr, &function.start, &function.size);
		return function;
	}
	if (once_begin(&bounds->listed)) {
		plain_rule_list_extents(binary, &bounds->list);
		once_end(&bounds->listed);
	}
	const struct range *range = range_map_find(&bounds->list, elf_addr);
	return range ? (struct symbol){ .start = range->start, .size = range->end - range->start }
		     : function;
}

uint64_t function_bounds_next_edge(struct function_bounds *bounds, const struct elf_file *binary,
				   uint64_t elf_addr)
{
	struct symbol function = function_bounds_at(bounds, binary, elf_addr);
	if (!binary->eh_frame_hdr_addr)
		return range_map_next_edge(&bounds->list, elf_addr);
	uint64_t end = function.start + function.size;
	bool holds_no_other = function.size &&
			      function_bounds_at(bounds, binary, end - 1).start == function.start;
	return holds_no_other ? end : elf_addr + 1;
}

struct symbol function_bounds_find_symbol(struct function_bounds *bounds,
					  const struct elf_file *binary,
					  const struct symbol_table *symbols,
					  struct demangler *demangler, uint64_t elf_addr)
{
	const struct symbol none = { 0 };
	struct symbol symbol = symbol_table_find(symbols, demangler, elf_addr);
	if (symbol.name && !symbol.is_label)
		return symbol;
	struct symbol function = function_bounds_at(bounds, binary, elf_addr);
	if (!function.size)
		return symbol.name && function_bounds_at(bounds, binary, symbol.start).size
			       ? none
			       : symbol;
	// The size of an export is a guess from its first instructions, which may fall short.
	if (!symbol.name)
		symbol = symbol_table_find(symbols, demangler, function.start);
	if (!symbol.is_label || symbol.start < function.start)
		return none;
	uint64_t rest = function.start + function.size - symbol.start;
	symbol.size = symbol.is_dynamic ? rest : MIN(symbol.size, rest);
	return elf_addr - symbol.start < symbol.size ? symbol : none;
}
