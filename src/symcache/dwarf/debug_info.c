#include "symcache/dwarf/debug_info.h"

#include <dwarf.h>

#include "symcache/common/dwarf_cursor.h"
#include "symcache/dwarf/debug_unit.h"
#include "symcache/dwarf/lazy_reads.h"
#include "symcache/dwarf/unit_ranges.h"
#include "symcache/elf/relocations.h"
#include "symcache/packed/lazy_section.h"

struct debug_lack debug_info_note_damage(const struct debug_info *info)
{
	problems_add(&info->context->problems, PROBLEM_DEBUG_INFO_DAMAGED, info->path);
	return (struct debug_lack){ .kind = LACKS_SOUND_DWARF };
}

static bool map_unit(struct debug_info *info, const struct unit_ranges *listed, Dwarf_Die *die)
{
	uint32_t number = (uint32_t)info->units.count;
	if (unit_ranges_add_to(listed, dwarf_dieoffset(die) - dwarf_cuoffset(die), &info->map,
			       number))
		return true;
	need_root(die);
	return range_map_add_die(&info->map, die, number);
}

// Tells whether any is split.
static bool map_units(struct debug_info *info, Dwarf *dwarf)
{
	struct unit_ranges listed;
	unit_ranges_init(&listed, dwarf_pool_section(info->pool, "debug_aranges"),
			 is_big_endian(dwarf));
	bool has_skeletons = false;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	uint8_t type;
	int status;
	while (!(status = dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL))) {
		if (type == DW_UT_skeleton)
			need_unit_of(&die);
		if ((type != DW_UT_compile && type != DW_UT_skeleton) ||
		    !map_unit(info, &listed, &die))
			continue;
		*VECTOR_PUSH(&info->units) = (struct unit_slot){
			.entry = dwarf_dieoffset(&die),
			.is_skeleton = type == DW_UT_skeleton,
		};
		has_skeletons |= type == DW_UT_skeleton;
	}
	info->has_unreadable_units = status < 0;
	if (info->has_unreadable_units)
		debug_info_note_damage(info);
	unit_ranges_deinit(&listed);
	range_map_finish(&info->map);
	return has_skeletons;
}

static struct debug_info *open_info(struct symcache_context *context, const struct elf_file *file,
				    bool with_variables)
{
	struct dwarf_pool *pool = dwarf_pool_create(context, file, with_variables);
	if (!pool)
		return NULL;
	struct debug_info *info = g_new(struct debug_info, 1);
	*info = (struct debug_info){ .context = context, .path = file->path, .pool = pool };
	info->declarations = declaration_reader_create(pool);
	info->bias = file->type == ET_REL ? RELOCATED_TEXT : 0;
	info->entries_size = dwarf_pool_section(pool, "debug_info").size;
	Dwarf *dwarf = dwarf_pool_borrow(pool);
	bool has_skeletons = map_units(info, dwarf);
	if (!has_skeletons)
		dwarf_pool_drop_descriptor(pool);
	else if (!dwarf_pool_open_package(pool))
		debug_info_note_damage(info);
	// On meeting a skeleton of DWARF 4, libdw notes its id, which may not have been inflated by
	// then. Such a handle is not used again.
	if (!has_skeletons || !is_in_lazy_section(dwarf_pool_section(pool, "debug_info").data))
		dwarf_pool_return(pool, dwarf);
	return info;
}

struct debug_info *debug_info_open(struct symcache_context *context, const struct elf_file *file)
{
	return open_info(context, file, false);
}

struct debug_info *debug_info_open_with_variables(struct symcache_context *context,
						  const struct elf_file *file)
{
	return open_info(context, file, true);
}

void debug_info_close(struct debug_info *info)
{
	if (!info)
		return;
	for (size_t i = 0; i < info->units.count; i++) {
		struct debug_unit *unit = info->units.items[i].unit;
		if (!unit)
			continue;
		function_list_deinit(&unit->list);
		function_list_deinit(&unit->late_list);
		line_table_deinit(&unit->lines);
		definitions_deinit(&unit->definitions);
		g_free(unit);
	}
	definitions_deinit(&info->definitions);
	g_free(info->units.items);
	range_map_deinit(&info->map);
	declaration_reader_destroy(info->declarations);
	dwarf_pool_destroy(info->pool);
	g_free(info);
}

void debug_info_keep_discriminators(struct debug_info *info)
{
	info->keeps_discriminators = true;
}

struct debug_unit *debug_info_find_unit(const struct debug_info *info, uint64_t elf_addr)
{
	// Several units may claim one template instance. The linker kept the first one's code.
	uint32_t number = range_map_lowest_item(&info->map, elf_addr + info->bias);
	if (number == RANGE_MAP_ABSENT)
		return NULL;
	struct unit_slot *slot = &info->units.items[number];
	if (once_begin(&slot->made)) {
		slot->unit = g_new(struct debug_unit, 1);
		*slot->unit = (struct debug_unit){ (struct debug_info *)info, slot->entry,
						   .is_skeleton = slot->is_skeleton };
		once_end(&slot->made);
	}
	return slot->unit;
}
