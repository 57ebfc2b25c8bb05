#include "symcache/runtimes/jitdump/source_dump.h"

#include "base/lasting_text.h"
#include "base/search.h"
#include "symcache/common/shared_table.h"

struct indexed_function {
	uint64_t index;
	struct jitdump_place place;
};

// Where the functions of one file are, so that it is walked once and not for each.
struct dump_index {
	struct shared_entry entry;
	size_t count;
	struct indexed_function functions[]; // By rising index.
};

static struct dump_index *index_dump(struct bytes file, const struct jitdump_header *header)
{
	VECTOR(struct indexed_function) all = { 0 };
	struct jitdump_reader reader = { .header = *header };
	for (struct jitdump_entry entry; jitdump_next(&reader, file, &entry);)
		if (entry.place.lines &&
		    (!all.count || entry.index > all.items[all.count - 1].index))
			*VECTOR_PUSH(&all) = (struct indexed_function){ entry.index, entry.place };
	struct dump_index *index = g_malloc0(sizeof(*index) + all.count * sizeof(*all.items));
	for (; index->count < all.count; index->count++)
		index->functions[index->count] = all.items[index->count];
	g_free(all.items);
	return index;
}

static struct jitdump_place place_of(struct symcache_context *context, const char *path,
				     struct bytes file, const struct jitdump_header *header,
				     uint64_t wanted)
{
	struct shared_key key = { .object = lasting_text(path) };
	const struct dump_index *index =
		shared_table_find(context->dump_indexes, key)
			?: shared_table_add(context->dump_indexes, key,
					    &index_dump(file, header)->entry);
	size_t at = PARTITION_POINT(i, 0, index->count, index->functions[i].index < wanted);
	return at < index->count && index->functions[at].index == wanted
		       ? index->functions[at].place
		       : (struct jitdump_place){ 0 };
}

static struct bytes bytes_from(struct bytes file, uint64_t offset)
{
	struct cursor rest = cursor_from(file, offset);
	return cursor_bytes(&rest, cursor_left(&rest));
}

void source_dump_read_lines(struct symcache_context *context, const char *path,
			    struct bytes instructions, struct jit_lines *lines)
{
	g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
	g_auto(GStrv) parts = g_strsplit(name, "-", 3);
	if (g_strv_length(parts) < 3)
		return;
	g_autofree char *dump_path = g_strdup_printf("%s/jit-%s.dump", folder, parts[1]);
	g_autoptr(GMappedFile) mapped = g_file_test(dump_path, G_FILE_TEST_IS_REGULAR)
						? g_mapped_file_new(dump_path, FALSE, NULL)
						: NULL;
	if (!mapped)
		return;
	const struct bytes file = { (const uint8_t *)g_mapped_file_get_contents(mapped),
				    g_mapped_file_get_length(mapped) };
	struct jitdump_header header;
	SCOPED(error_destroy) struct error *err = jitdump_read_header(file, &header);
	if (err)
		return;
	struct jitdump_place place =
		place_of(context, dump_path, file, &header, g_ascii_strtoull(parts[2], NULL, 10));
	struct jitdump_entry load;
	if (place.load && jitdump_read_load(&header, bytes_from(file, place.load), &load) &&
	    instructions.size && load.instructions.size == instructions.size &&
	    memcmp(load.instructions.data, instructions.data, instructions.size) == 0)
		jit_lines_read(lines, &header, bytes_from(file, place.lines), &load);
}
