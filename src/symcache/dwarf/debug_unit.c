#include "symcache/dwarf/debug_unit.h"

#include <dwarf.h>

#include "base/code/marks.h"
#include "base/files/consulted_files.h"
#include "symcache/common/shared_table.h"
#include "symcache/dwarf/lazy_reads.h"
#include "symcache/dwarf/split_files.h"

#define MOST_BYTES_READ_WHOLE ((size_t)32 << 20)

bool debug_unit_find_root(const struct debug_unit *unit, Dwarf *dwarf, Dwarf_Die *root)
{
	Dwarf_Die die;
	if (!dwarf_offdie(dwarf, unit->entry, &die))
		return false;
	need_unit_of(&die);
	*root = die;
	if (!unit->is_skeleton)
		return true;
	need_skeleton(&die);
	if (consulted_files_are_noted())
		note_consulted_split_files(unit->info->path, &die);
	return package_find_unit(dwarf_pool_package(unit->info->pool), &die, root) ||
	       (!dwarf_cu_info(die.cu, NULL, NULL, NULL, root, NULL, NULL, NULL) && root->addr);
}

static struct debug_lack read_functions(struct debug_unit *unit, Dwarf *dwarf)
{
	Dwarf_Die die;
	if (debug_unit_find_root(unit, dwarf, &die))
		return function_list_read(&unit->list, &die) ? (struct debug_lack){ 0 }
							     : debug_info_note_damage(unit->info);
	return dwarf_offdie(dwarf, unit->entry, &die)
		       ? note_missing_split_unit(&unit->info->context->problems, unit->info->path,
						 &die)
		       : debug_info_note_damage(unit->info);
}

void debug_unit_load(struct debug_unit *unit)
{
	if (!once_begin(&unit->once))
		return;
	const struct symcache_options *options = &unit->info->context->options;
	Dwarf *dwarf = dwarf_pool_borrow(unit->info->pool);
	Dwarf_Die die;
	if (options->inlines)
		unit->lack = read_functions(unit, dwarf);
	unit->lines.rows.keeps_discriminators = unit->info->keeps_discriminators;
	if (options->lines && dwarf_offdie(dwarf, unit->entry, &die) &&
	    !line_table_read(&unit->lines, &die, dwarf_pool_line_sections(unit->info->pool, false)))
		unit->lack = debug_info_note_damage(unit->info);
	dwarf_pool_return(unit->info->pool, dwarf);
	once_end(&unit->once);
}

struct debug_lack debug_info_lack(const struct debug_info *info, struct debug_unit *unit)
{
	struct debug_lack shared = dwarf_pool_lack(info->pool);
	if (!unit) {
		bool is_damaged = info->has_unreadable_units || shared.kind == LACKS_SOUND_DWARF;
		return (struct debug_lack){ .kind = is_damaged ? LACKS_SOUND_DWARF : LACKS_UNIT };
	}
	debug_unit_load(unit);
	return shared.kind ? shared : unit->lack;
}

// A handle on a unit's entries, which is borrowed only if something is left to read.
struct lazy_handle {
	struct debug_unit *unit;
	Dwarf *borrowed, *entries;
};

static Dwarf *entries_of(struct lazy_handle *lazy_handle)
{
	if (!lazy_handle->borrowed) {
		lazy_handle->borrowed = dwarf_pool_borrow(lazy_handle->unit->info->pool);
		Dwarf_Die root;
		if (debug_unit_find_root(lazy_handle->unit, lazy_handle->borrowed, &root))
			lazy_handle->entries = dwarf_cu_getdwarf(root.cu);
	}
	return lazy_handle->entries;
}

static const struct declaration *declaration_at(struct debug_unit *unit, Dwarf_Off entry)
{
	struct lazy_handle lazy_handle = { .unit = unit };
	const struct declaration *declaration = &declared_by_name;
	Dwarf_Die die;
	if (dwarf_offdie(entries_of(&lazy_handle), entry, &die))
		declaration =
			declaration_of_entry(unit->info->declarations, lazy_handle.borrowed, die);
	dwarf_pool_return(unit->info->pool, lazy_handle.borrowed);
	return declaration;
}

struct unread_call {
	struct shared_entry entry;
	struct declaration declaration;
	struct debug_unit *unit;
	Dwarf_Off call;
};

static const struct declaration *read_call(const struct declaration *declaration)
{
	const struct unread_call *unread =
		caa_container_of(declaration, struct unread_call, declaration);
	return declaration_at(unread->unit, unread->call);
}

static const struct declaration *
call_declaration(struct debug_unit *unit, const struct inlined_call *call, const void *callee)
{
	if (!call->name || (is_rust_name(call->name) && !is_rust_closure(call->name)))
		return &declared_by_name;
	struct shared_table *table = unit->info->context->unread_declarations;
	struct shared_key key = { .object = callee };
	struct unread_call *unread = shared_table_find(table, key);
	if (!unread) {
		unread = g_new(struct unread_call, 1);
		*unread = (struct unread_call){ .declaration.read = read_call,
						.unit = unit,
						.call = call->entry };
		unread = shared_table_add(table, key, &unread->entry);
	}
	return &unread->declaration;
}

const struct declaration *debug_unit_declaration(struct debug_unit *unit, uint64_t elf_addr)
{
	const struct function_list *list = &unit->late_list;
	if (unit->info->context->options.inlines) {
		debug_unit_load(unit);
		list = &unit->list;
	} else if (once_begin(&unit->late_list_read)) {
		Dwarf *dwarf = dwarf_pool_borrow(unit->info->pool);
		Dwarf_Die root;
		if (debug_unit_find_root(unit, dwarf, &root))
			function_list_read(&unit->late_list, &root);
		dwarf_pool_return(unit->info->pool, dwarf);
		once_end(&unit->late_list_read);
	}
	uint32_t function = range_map_highest_item(&list->map, elf_addr + unit->info->bias);
	return function == RANGE_MAP_ABSENT
		       ? NULL
		       : declaration_at(unit, list->functions.items[function].entry);
}

static uint32_t read_start_line(struct lazy_handle *lazy_handle, Dwarf_Off entry)
{
	Dwarf_Die die;
	if (!lazy_handle->unit->info->context->options.lines ||
	    !dwarf_offdie(entries_of(lazy_handle), entry, &die))
		return 0;
	return function_entry_line(die);
}

static uint32_t start_line_of(struct lazy_handle *lazy_handle, struct debug_function *function)
{
	if (once_begin(&function->start_read)) {
		function->start_line = read_start_line(lazy_handle, function->entry);
		once_end(&function->start_read);
	}
	return function->start_line;
}

static void read_calls(struct lazy_handle *lazy_handle, struct debug_function *function)
{
	if (once_begin(&function->calls_read)) {
		debug_function_read_calls(function, &lazy_handle->unit->list,
					  entries_of(lazy_handle));
		once_end(&function->calls_read);
	}
}

// RANGE_MAP_ABSENT if the address is in the function's own code.
static uint32_t innermost_call(struct lazy_handle *lazy_handle, struct debug_function *function,
			       uint64_t elf_addr)
{
	read_calls(lazy_handle, function);
	return range_map_highest_item(&function->map, elf_addr);
}

// `frame` holds the place of the address, and is left with that of the outermost call.
static void add_inlined_frames(struct lazy_handle *lazy_handle, struct debug_function *function,
			       uint64_t elf_addr, struct source_frame *frame,
			       struct source_frames *frames)
{
	for (uint32_t at = innermost_call(lazy_handle, function, elf_addr);
	     at != RANGE_MAP_ABSENT;) {
		struct inlined_call *call = &function->calls.items[at];
		if (once_begin(&call->described)) {
			const void *callee = inlined_call_describe(call, entries_of(lazy_handle));
			call->declaration = call_declaration(lazy_handle->unit, call, callee);
			call->start_line = read_start_line(lazy_handle, call->entry);
			once_end(&call->described);
		}
		frame->name =
			call->name
				? demangle_dwarf_name(lazy_handle->unit->info->context->demangler,
						      call->name)
				: NAMELESS_INLINE;
		frame->declaration = call->declaration;
		frame->start_line = call->start_line;
		*VECTOR_PUSH(&frames->list) = *frame;
		*frame = line_table_place(&lazy_handle->unit->lines, call->file, call->line);
		at = call->caller;
	}
}

void debug_unit_describe(struct debug_unit *unit, uint64_t elf_addr, bool with_inlines,
			 struct source_frames *frames)
{
	debug_unit_load(unit);
	elf_addr += unit->info->bias;
	struct source_frame frame = line_table_find(&unit->lines, elf_addr);
	uint32_t function = range_map_highest_item(&unit->list.map, elf_addr);
	struct lazy_handle lazy_handle = { .unit = unit };
	if (with_inlines && function != RANGE_MAP_ABSENT)
		add_inlined_frames(&lazy_handle, &unit->list.functions.items[function], elf_addr,
				   &frame, frames);
	if (function != RANGE_MAP_ABSENT)
		frame.start_line =
			start_line_of(&lazy_handle, &unit->list.functions.items[function]);
	if (lazy_handle.borrowed)
		dwarf_pool_return(unit->info->pool, lazy_handle.borrowed);
	*VECTOR_PUSH(&frames->list) = frame;
}

static const struct compiler_facts *facts_of(struct lazy_handle *lazy_handle,
					     struct debug_function *function)
{
	if (!once_begin(&function->facts_read))
		return function->facts;
	read_calls(lazy_handle, function);
	size_t count = function->calls.count;
	function->facts = g_new0(struct compiler_facts, count + 1);
	for (size_t i = 0; i <= count; i++) {
		Dwarf_Off entry = i < count ? function->calls.items[i].entry : function->entry;
		Dwarf_Die die;
		if (!dwarf_offdie(entries_of(lazy_handle), entry, &die))
			continue;
		function->facts[i] = function_entry_facts(die);
		function->facts[i].start_line =
			declaration_line_of_entry(lazy_handle->unit->info->declarations, die);
	}
	once_end(&function->facts_read);
	return function->facts;
}

void debug_unit_compiler_frames(struct debug_unit *unit, uint64_t elf_addr,
				struct compiler_frames *frames)
{
	debug_unit_load(unit);
	elf_addr += unit->info->bias;
	uint32_t number = range_map_highest_item(&unit->list.map, elf_addr);
	const struct line_row *row = line_rows_find(&unit->lines.rows, elf_addr);
	if (number == RANGE_MAP_ABSENT || !row)
		return;
	struct debug_function *function = &unit->list.functions.items[number];
	struct lazy_handle lazy_handle = { .unit = unit };
	const struct compiler_facts *all = facts_of(&lazy_handle, function);
	uint32_t line = row->line, discriminator = line_rows_discriminator(&unit->lines.rows, row);
	for (uint32_t at = innermost_call(&lazy_handle, function, elf_addr);;
	     at = function->calls.items[at].caller) {
		const struct compiler_facts *facts = &all[MIN(at, function->calls.count)];
		*VECTOR_PUSH(&frames->list) =
			(struct compiler_frame){ facts->name, facts->start_line, line,
						 discriminator };
		if (at == RANGE_MAP_ABSENT)
			break;
		line = facts->call_line;
		discriminator = facts->call_discriminator;
	}
	if (lazy_handle.borrowed)
		dwarf_pool_return(unit->info->pool, lazy_handle.borrowed);
}

const char *debug_unit_producer(struct debug_unit *unit)
{
	Dwarf *dwarf = dwarf_pool_borrow(unit->info->pool);
	Dwarf_Die root;
	const char *producer =
		debug_unit_find_root(unit, dwarf, &root) ? entry_text(&root, DW_AT_producer) : NULL;
	dwarf_pool_return(unit->info->pool, dwarf);
	return producer;
}

size_t debug_unit_functions_at(struct debug_unit *unit, uint64_t elf_addr, const char **name)
{
	debug_unit_load(unit);
	elf_addr += unit->info->bias;
	const struct range_map *map = &unit->list.map;
	const struct range *range = range_map_find(map, elf_addr);
	if (!range)
		return 0;
	struct lazy_handle lazy_handle = { .unit = unit };
	Dwarf_Die die;
	if (dwarf_offdie(entries_of(&lazy_handle), unit->list.functions.items[range->item].entry,
			 &die))
		*name = function_entry_name(die);
	dwarf_pool_return(unit->info->pool, lazy_handle.borrowed);
	size_t count = 0;
	for (; range; range = range_map_next(map, range, elf_addr))
		count++;
	return count;
}

const struct definitions *debug_unit_definitions(struct debug_unit *unit)
{
	if (once_begin(&unit->definitions_read)) {
		Dwarf *dwarf = dwarf_pool_borrow(unit->info->pool);
		Dwarf_Die root;
		if (debug_unit_find_root(unit, dwarf, &root))
			definitions_add_unit(&unit->definitions, &root);
		dwarf_pool_return(unit->info->pool, dwarf);
		once_end(&unit->definitions_read);
	}
	return &unit->definitions;
}

// `units` will not do: it lacks those whose code the linker folded into that of others.
const struct definitions *debug_unit_all_definitions(struct debug_unit *unit)
{
	struct debug_info *info = unit->info;
	if (info->entries_size > MOST_BYTES_READ_WHOLE || unit->is_skeleton)
		return NULL;
	if (once_begin(&info->definitions_read)) {
		Dwarf *dwarf = dwarf_pool_borrow(info->pool);
		Dwarf_Die root;
		for (Dwarf_CU *each = NULL;
		     !dwarf_get_units(dwarf, each, &each, NULL, NULL, &root, NULL);)
			definitions_add_unit(&info->definitions, &root);
		dwarf_pool_return(info->pool, dwarf);
		once_end(&info->definitions_read);
	}
	return &info->definitions;
}
