#include "symcache/find/copies.h"

#include "base/containers/hash_index.h"

#define MOST_BYTES_COMPARED ((size_t)1 << 20)

struct original {
	struct image *image;
	const struct elf_file *binary, *debug_file;
};

// A build id can be any text that a linker was given, and outlives objcopy. So the ends, where the
// names and the section headers are, must be equal too.
static bool have_same_contents(const struct elf_file *a, const struct elf_file *b)
{
	if (!a || !b || a->contents.size != b->contents.size)
		return a == b;
	if (a->path && b->path && elf_file_is_same(a, b))
		return true;
	size_t size = MIN(a->contents.size, MOST_BYTES_COMPARED), start = a->contents.size - size;
	return build_id_matches(&a->build_id, &b->build_id) &&
	       !memcmp(a->contents.data + start, b->contents.data + start, size);
}

static guint hash_original(const void *key)
{
	const struct elf_file *binary = ((const struct original *)key)->binary;
	return hash_u64(hash_bytes(binary->build_id.bytes, binary->build_id.size) +
			binary->contents.size);
}

static gboolean originals_are_equal(const void *left, const void *right)
{
	const struct original *a = left, *b = right;
	return have_same_contents(a->binary, b->binary) &&
	       have_same_contents(a->debug_file, b->debug_file);
}

void copies_deinit(struct copies *copies)
{
	g_clear_pointer(&copies->originals, g_hash_table_unref);
}

struct image *copies_add(struct copies *copies, struct image *image, const struct elf_file *binary,
			 const struct elf_file *debug_file)
{
	const struct original own = { image, binary, debug_file };
	pthread_mutex_lock(&copies->lock);
	if (!copies->originals)
		copies->originals =
			g_hash_table_new_full(hash_original, originals_are_equal, g_free, NULL);
	const struct original *first = g_hash_table_lookup(copies->originals, &own);
	if (!first)
		g_hash_table_add(copies->originals, g_memdup2(&own, sizeof(own)));
	pthread_mutex_unlock(&copies->lock);
	return first ? first->image : image;
}
