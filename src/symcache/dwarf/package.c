#include "symcache/dwarf/package.h"

#include <dwarf.h>
#include <pthread.h>

#include "symcache/common/dwarf_cursor.h"
#include "symcache/dwarf/dwarf_pool.h"
#include "symcache/dwarf/packaged_unit.h"
#include "symcache/elf/debug_sections.h"
#include "symcache/elf/sections_file.h"

struct package {
	struct elf_file *file;
	struct bytes index, strings, parts[PART_COUNT];
	struct bytes addresses, ranges; // The program's.

	pthread_mutex_t lock;  // Guards the tables, and libelf's state of the units' files.
	GHashTable *files;     // By the bytes of their skeletons. NULL for a unit that it lacks.
	GHashTable *handles;   // By the Dwarf_CU of their skeletons.
	GHashTable *skeletons; // Dwarf_Die, by those handles.
};

static void close_file(void *file)
{
	elf_file_close(file);
}

static void end_handle(void *handle)
{
	dwarf_end(handle);
}

struct package *package_open(const char *path, const struct elf_file *program, bool *is_whole)
{
	struct elf_file *file = elf_file_open(path);
	if (!file)
		return NULL;
	*is_whole &= debug_sections_prepare(file, NEED_PACKAGE);
	struct package *package = g_new(struct package, 1);
	*package = (struct package){
		.file = file,
		.index = debug_section_contents(file, "debug_cu_index"),
		.strings = debug_section_contents(file, "debug_str.dwo"),
		.parts = { [PART_ENTRIES] = debug_section_contents(file, "debug_info.dwo"),
			   [PART_ABBREVIATIONS] = debug_section_contents(file, "debug_abbrev.dwo"),
			   [PART_STRING_OFFSETS] =
				   debug_section_contents(file, "debug_str_offsets.dwo"),
			   [PART_RANGE_LISTS] =
				   debug_section_contents(file, "debug_rnglists.dwo") },
		.addresses = debug_section_contents(program, "debug_addr"),
		.ranges = debug_section_contents(program, "debug_ranges"),
		.files = g_hash_table_new_full(NULL, NULL, NULL, close_file),
		.handles = g_hash_table_new_full(NULL, NULL, NULL, end_handle),
		.skeletons = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	return package;
}

void package_close(struct package *package)
{
	if (!package)
		return;
	g_hash_table_unref(package->skeletons);
	g_hash_table_unref(package->handles);
	g_hash_table_unref(package->files);
	elf_file_close(package->file);
	g_free(package);
}

// The unit's share of a section of the program, which starts where the attribute says.
static struct bytes share_of(struct bytes section, Dwarf_Die *skeleton, unsigned attribute_name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset = 0;
	if (dwarf_attr(skeleton, attribute_name, &attribute) &&
	    dwarf_formudata(&attribute, &offset))
		return (struct bytes){ 0 };
	struct cursor c = cursor_from(section, offset);
	return cursor_bytes(&c, cursor_left(&c));
}

static struct elf_file *extract(const struct package *package, Dwarf_Die *skeleton)
{
	Dwarf_Half version;
	uint64_t id;
	Dwarf_Addr base;
	if (dwarf_lowpc(skeleton, &base))
		base = 0;
	struct bytes parts[PART_COUNT];
	memcpy(parts, package->parts, sizeof(parts));
	if (dwarf_cu_info(skeleton->cu, &version, NULL, NULL, NULL, &id, NULL, NULL) ||
	    !packaged_unit_find(package->index, id, parts))
		return NULL;
	g_autofree void *changed = packaged_unit_make_plain(parts, id, base);
	const struct given_section sections[] = {
		{ ".debug_info", parts[PART_ENTRIES] },
		{ ".debug_abbrev", parts[PART_ABBREVIATIONS] },
		{ ".debug_str_offsets", parts[PART_STRING_OFFSETS] },
		{ ".debug_rnglists", parts[PART_RANGE_LISTS] },
		{ ".debug_str", package->strings },
		{ ".debug_addr", share_of(package->addresses, skeleton,
					  version < 5 ? DW_AT_GNU_addr_base : DW_AT_addr_base) },
		{ ".debug_ranges", share_of(package->ranges, skeleton, DW_AT_GNU_ranges_base) },
	};
	struct elf_file *file =
		changed ? sections_file_create(sections, G_N_ELEMENTS(sections)) : NULL;
	if (file)
		*VECTOR_PUSH(&file->owned) = TAKE(changed);
	return file;
}

static Dwarf *open_handle(struct package *package, Dwarf_Die *skeleton)
{
	void *file;
	if (!g_hash_table_lookup_extended(package->files, skeleton->addr, NULL, &file)) {
		file = extract(package, skeleton);
		g_hash_table_insert(package->files, skeleton->addr, file);
	}
	Dwarf *handle = dwarf_handle_open(file);
	if (handle) {
		g_hash_table_insert(package->handles, skeleton->cu, handle);
		g_hash_table_insert(package->skeletons, handle,
				    g_memdup2(skeleton, sizeof(*skeleton)));
	}
	return handle;
}

bool package_find_unit(struct package *package, Dwarf_Die *skeleton, Dwarf_Die *root)
{
	if (!package)
		return false;
	pthread_mutex_lock(&package->lock);
	Dwarf *handle = g_hash_table_lookup(package->handles, skeleton->cu)
				?: open_handle(package, skeleton);
	pthread_mutex_unlock(&package->lock);
	Dwarf_CU *unit;
	return handle && !dwarf_get_units(handle, NULL, &unit, NULL, NULL, root, NULL);
}

bool package_find_skeleton(struct package *package, Dwarf_Die *root, Dwarf_Die *skeleton)
{
	if (!package)
		return false;
	pthread_mutex_lock(&package->lock);
	const Dwarf_Die *found =
		g_hash_table_lookup(package->skeletons, dwarf_cu_getdwarf(root->cu));
	pthread_mutex_unlock(&package->lock);
	if (found)
		*skeleton = *found;
	return found;
}
