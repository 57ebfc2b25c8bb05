#include "symcache/access_reader.h"

#include "base/code/marks.h"
#include "symcache/dwarf/debug_unit.h"
#include "symcache/operand_search.h"

#define LARGEST_FUNCTION ((uint64_t)4 << 20)

struct typed_unit {
	Dwarf *entries; // NULL if it cannot be read.
	struct function_list functions;
	struct variables statics;
};

struct access_reader {
	struct symcache_context *context;
	struct image *image;
	struct debug_info *info; // NULL if there is none.

	pthread_mutex_t lock; // Guards the rest.
	Dwarf *dwarf;
	struct type_table *types;
	GHashTable *units;     // By struct debug_unit.
	GHashTable *functions; // By offset.
};

static void destroy_unit(void *item)
{
	struct typed_unit *unit = item;
	function_list_deinit(&unit->functions);
	variables_deinit(&unit->statics);
	g_free(unit);
}

static void destroy_function(void *item)
{
	struct typed_function *function = item;
	g_free(function->code.all.items);
	variables_deinit(&function->locals);
	g_free(function);
}

struct access_reader *access_reader_create(struct symcache_context *context, struct image *image,
					   const struct elf_file *file)
{
	struct access_reader *reader = g_new(struct access_reader, 1);
	*reader = (struct access_reader){
		.context = context,
		.image = image,
		// The operands in a kernel module's file still wait for their relocations.
		.info = file && file->type != ET_REL ? debug_info_open_with_variables(context, file)
						     : NULL,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.types = type_table_create(),
		.units = g_hash_table_new_full(NULL, NULL, NULL, destroy_unit),
		.functions = g_hash_table_new_full(NULL, NULL, NULL, destroy_function),
	};
	reader->dwarf = reader->info ? dwarf_pool_borrow(reader->info->pool) : NULL;
	return reader;
}

void access_reader_destroy(struct access_reader *reader)
{
	g_hash_table_unref(reader->functions);
	g_hash_table_unref(reader->units);
	type_table_destroy(reader->types);
	debug_info_close(reader->info);
	g_free(reader);
}

static struct typed_unit *unit_at(struct access_reader *reader, uint64_t address)
{
	struct debug_unit *key = reader->info ? debug_info_find_unit(reader->info, address) : NULL;
	struct typed_unit *unit = g_hash_table_lookup(reader->units, key);
	if (unit)
		return unit;
	unit = g_new0(struct typed_unit, 1);
	g_hash_table_insert(reader->units, key, unit);
	Dwarf_Die root;
	if (key && debug_unit_find_root(key, reader->dwarf, &root)) {
		unit->entries = dwarf_cu_getdwarf(root.cu);
		function_list_read(&unit->functions, &root);
		variables_read_unit(&unit->statics, &root);
	}
	return unit;
}

// Functions that share their code need not share their types.
static bool is_shared(struct image *image, uint64_t offset)
{
	g_autofree struct site_names *names = image_names(image, offset);
	return g_str_has_suffix(site_names_symbol(names) ?: "", IDENTICAL_CODE_MARK);
}

static void read_variables(struct access_reader *reader, struct typed_function *function,
			   uint64_t address)
{
	const struct typed_unit *unit = unit_at(reader, address);
	uint32_t number = unit->entries ? range_map_highest_item(&unit->functions.map, address)
					: RANGE_MAP_ABSENT;
	Dwarf_Die die;
	if (number == RANGE_MAP_ABSENT || is_shared(reader->image, address + function->shift) ||
	    !dwarf_offdie(unit->entries, unit->functions.functions.items[number].entry, &die))
		return;
	variables_read_function(&function->locals, &die);
	function->statics = &unit->statics;
}

static const struct typed_function *function_of(struct access_reader *reader,
						struct function_extent extent, uint64_t shift)
{
	struct typed_function *function =
		g_hash_table_lookup(reader->functions, GSIZE_TO_POINTER(extent.offset));
	if (function)
		return function;
	function = g_new(struct typed_function, 1);
	*function = (struct typed_function){ reader->image, reader->context->demangler, shift,
					     .types = reader->types };
	g_hash_table_insert(reader->functions, GSIZE_TO_POINTER(extent.offset), function);
	g_autofree uint8_t *bytes = g_malloc(extent.size);
	if (image_read(reader->image, extent.offset, bytes, extent.size)) {
		flow_graph_read(&function->code, (struct bytes){ bytes, extent.size },
				extent.offset - shift);
		read_variables(reader, function, extent.offset - shift);
	}
	return function;
}

static struct data_access access_at(const struct typed_function *function, uint64_t address)
{
	uint32_t index = flow_graph_find(&function->code, address);
	if (index == NO_INSTRUCTION)
		return (struct data_access){ .type = &unknown_data_type };
	const struct linked_instruction *all = function->code.all.items;
	// As in perf. Such a pair may be sampled as one, and a sample tends to come late anyway.
	bool is_of_previous = index && all[index].decoded.use == USES_NO_MEMORY &&
			      all[index - 1].decoded.can_fuse &&
			      all[index].first_jump == NO_INSTRUCTION;
	index -= is_of_previous;
	enum data_use use = all[index].decoded.use;
	struct data_access found = { 0 };
	if (use == USES_OPERAND && function->statics)
		found = operand_search(function, index).access;
	else if (use == USES_STACK)
		found.type = &stack_operation_type;
	else if (use == USES_CANARY)
		found.type = &stack_canary_type;
	found.type = found.type ?: &unknown_data_type;
	found.is_of_previous = is_of_previous;
	return found;
}

struct data_access access_reader_find(struct access_reader *reader, uint64_t offset)
{
	struct function_extent extent = image_code_extent(reader->image, offset);
	struct code_place place;
	if (!extent.size || extent.size > LARGEST_FUNCTION ||
	    !image_place(reader->image, offset, &place))
		return (struct data_access){ .type = &unknown_data_type };
	pthread_mutex_lock(&reader->lock);
	struct data_access found =
		access_at(function_of(reader, extent, offset - place.address), place.address);
	pthread_mutex_unlock(&reader->lock);
	return found;
}
