#include "symcache/find/map_growth.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/code/marks.h"
#include "base/search.h"
#include "symcache/common/files.h"
#include "symcache/symbols/text_symbols.h"

#define TAIL_SIZE 1024

struct map_growth {
	const char *path;

	pthread_mutex_t lock; // Guards the rest.
	size_t size;	      // Up to the end of the last whole line.
	GBytes *tail;	      // The bytes before that; NULL if they could not be read.
	GTree *pieces;	      // The keys are struct code_piece, and lie apart.
	GStringChunk *names;
};

static int compare_starts(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	const struct code_piece *a = left, *b = right;
	return COMPARE(a->start, b->start);
}

// NULL if the file is too short.
static GBytes *read_tail(int fd, size_t end)
{
	char tail[TAIL_SIZE];
	size_t size = MIN(end, sizeof(tail));
	bool is_read = pread(fd, tail, size, (off_t)(end - size)) == (ssize_t)size;
	return is_read ? g_bytes_new(tail, size) : NULL;
}

static GBytes *read_first_tail(const char *path, uint64_t inode, size_t end)
{
	int fd = open_regular_file(path);
	if (fd < 0)
		return NULL;
	struct stat status;
	GBytes *tail = !fstat(fd, &status) && status.st_ino == inode ? read_tail(fd, end) : NULL;
	close(fd);
	return tail;
}

struct map_growth *map_growth_create(const char *path, uint64_t inode, size_t size)
{
	struct map_growth *growth = g_new(struct map_growth, 1);
	*growth = (struct map_growth){
		.path = path,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.size = size,
		.tail = read_first_tail(path, inode, size),
		.pieces = g_tree_new_full(compare_starts, NULL, g_free, NULL),
		.names = g_string_chunk_new(1 << 12),
	};
	return growth;
}

void map_growth_destroy(struct map_growth *growth)
{
	g_bytes_unref(growth->tail);
	g_tree_unref(growth->pieces);
	g_string_chunk_free(growth->names);
	pthread_mutex_destroy(&growth->lock);
	g_free(growth);
}

// The last piece that has an address from `first` to `last`, or NULL.
static const struct code_piece *piece_within(GTree *pieces, uint64_t first, uint64_t last)
{
	GTreeNode *after = g_tree_upper_bound(pieces, &(struct code_piece){ .start = last });
	GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(pieces);
	const struct code_piece *piece = node ? g_tree_node_key(node) : NULL;
	return piece && piece->end > first ? piece : NULL;
}

static bool are_equal(const struct code_piece *a, const struct code_piece *b)
{
	return a->start == b->start && a->end == b->end &&
	       strcmp(a->function.name, b->function.name) == 0;
}

// Nothing tells which of two functions had an address when it was sampled.
static void add_piece(struct map_growth *growth, struct code_piece piece)
{
	piece.function.name = g_string_chunk_insert(growth->names, piece.function.name);
	for (const struct code_piece *old;
	     (old = piece_within(growth->pieces, piece.start, piece.end - 1));) {
		if (!are_equal(old, &piece))
			piece = (struct code_piece){ MIN(piece.start, old->start),
						     MAX(piece.end, old->end),
						     .function.name = AMBIGUOUS_NAME };
		g_tree_remove(growth->pieces, old);
	}
	g_tree_insert(growth->pieces, g_memdup2(&piece, sizeof(piece)), NULL);
}

static void add_lines(struct map_growth *growth, char *text, size_t size)
{
	struct undated_code code = { 0 };
	text[size] = '\0';
	perf_map_parse(&code, text, size);
	for (size_t i = 0; i < code.pieces.count; i++) {
		const struct code_piece *piece = &code.pieces.items[i];
		if (piece->function.end - piece->function.start < SMALLEST_CODE_REGION)
			add_piece(growth, *piece);
	}
	undated_code_deinit(&code);
	growth->size += size;
}

// Some writers add to a copy, and rename it over the map. Others start anew in the same file, as a
// later process with that pid does. So the bytes tell whether a file goes on, and not its inode.
static bool goes_on(const struct map_growth *growth, int fd)
{
	g_autoptr(GBytes) tail = read_tail(fd, growth->size);
	return tail && growth->tail && g_bytes_equal(tail, growth->tail);
}

static void read_rest(struct map_growth *growth, int fd, size_t wanted)
{
	g_autofree char *text = g_malloc(wanted + 1);
	ssize_t size = pread(fd, text, wanted, (off_t)growth->size);
	const char *last_end = size > 0 ? memrchr(text, '\n', (size_t)size) : NULL;
	if (!last_end)
		return;
	add_lines(growth, text, (size_t)(last_end + 1 - text));
	g_bytes_unref(growth->tail);
	growth->tail = read_tail(fd, growth->size);
}

static void read_new_lines(struct map_growth *growth)
{
	struct stat status;
	if (stat(growth->path, &status) != 0 || (size_t)status.st_size <= growth->size)
		return;
	int fd = open_regular_file(growth->path);
	if (fd < 0)
		return;
	if (goes_on(growth, fd))
		read_rest(growth, fd, (size_t)status.st_size - growth->size);
	close(fd);
}

bool map_growth_find(struct map_growth *growth, uint64_t address, struct code_piece *ret)
{
	pthread_mutex_lock(&growth->lock);
	read_new_lines(growth);
	const struct code_piece *piece = piece_within(growth->pieces, address, address);
	if (piece)
		*ret = *piece;
	pthread_mutex_unlock(&growth->lock);
	return piece;
}
