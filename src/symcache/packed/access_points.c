#include "symcache/packed/access_points.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/pages.h"
#include "base/search.h"
#include "symcache/common/helping.h"

#define FORMAT_VERSION 1
#define BYTES_PER_HASH ((size_t)4 << 20)

// A cached file has the windows, the points, the heads, their bytes, and this. All is in the host's
// byte order, on which the key depends.
struct footer {
	uint64_t point_count, head_count, head_bytes;
	uint64_t checksum; // Of the key and all but the windows, which are checked when used.
};

void access_points_init(struct access_points *points, const struct stream *stream)
{
	*points = (struct access_points){ stream, .lock = PTHREAD_MUTEX_INITIALIZER };
}

void access_points_deinit(struct access_points *points)
{
	cache_file_close(points->file);
	g_free(points->points.items);
	g_free(points->heads.items);
	buffer_deinit(&points->head_bytes);
	g_free(points->windows);
}

void access_points_add(struct access_points *points, struct access_point point,
		       const uint8_t *window)
{
	if (points->file)
		cache_file_append(points->file, window, WINDOW_SIZE);
	else
		memcpy(points->windows + points->points.count * WINDOW_SIZE, window, WINDOW_SIZE);
	point.window_hash = XXH3_64bits(window, WINDOW_SIZE);
	*VECTOR_PUSH(&points->points) = point;
}

void access_points_add_head(struct access_points *points, uint64_t offset, struct bytes head)
{
	*VECTOR_PUSH(&points->heads) = (struct unit_head){ offset, head.size };
	buffer_append(&points->head_bytes, head.data, head.size);
}

struct hashing {
	const struct stream *stream;
	XXH128_hash_t *hashes;
};

static void hash_part(void *context, size_t index)
{
	const struct hashing *hashing = context;
	const struct bytes all = hashing->stream->bytes;
	size_t from = index * BYTES_PER_HASH, to = MIN(from + BYTES_PER_HASH, all.size);
	hashing->hashes[index] = XXH3_128bits(all.data + from, to - from);
	stream_drop_pages(hashing->stream, from, to);
}

// A hash of all that the points depend on.
static struct cache_key key_of(const struct stream *stream)
{
	size_t count = stream->bytes.size / BYTES_PER_HASH + 1;
	g_autofree XXH128_hash_t *hashes = g_new(XXH128_hash_t, count + 1);
	for_each_with_help(count, hash_part, &(struct hashing){ stream, hashes });
	const uint64_t facts[] = { FORMAT_VERSION, stream->size, stream->adler, stream->has_units,
				   stream->big_endian };
	hashes[count] = XXH3_128bits(facts, sizeof(facts));
	XXH128_hash_t hash = XXH3_128bits(hashes, (count + 1) * sizeof(*hashes));
	return (struct cache_key){ { hash.high64, hash.low64 } };
}

static uint64_t checksum_of(const struct access_points *points, const void *tables, size_t size)
{
	return XXH3_64bits_withSeed(tables, size, points->key.words[0]);
}

void access_points_save(struct access_points *points, bool are_whole)
{
	if (!points->file || !are_whole)
		return;
	struct footer footer = { points->points.count, points->heads.count,
				 .head_bytes = points->head_bytes.size };
	struct buffer out = { 0 };
	buffer_append(&out, points->points.items, footer.point_count * sizeof(struct access_point));
	buffer_append(&out, points->heads.items, footer.head_count * sizeof(struct unit_head));
	buffer_append(&out, points->head_bytes.data, footer.head_bytes);
	buffer_append(&out, &footer, offsetof(struct footer, checksum));
	footer.checksum = checksum_of(points, out.data, out.size);
	buffer_append(&out, &footer.checksum, sizeof(footer.checksum));
	cache_file_append(points->file, out.data, out.size);
	cache_file_publish(points->file);
	buffer_deinit(&out);
}

// All that follows the windows, for g_free(); NULL if it is damaged.
static uint8_t *read_tables(const struct access_points *points, struct footer *footer, size_t *size)
{
	uint64_t end = cache_file_size(points->file), footer_at = end - sizeof(*footer);
	if (end < sizeof(*footer) ||
	    !cache_file_read(points->file, footer_at, footer, sizeof(*footer)) ||
	    footer->point_count > footer_at / WINDOW_SIZE)
		return NULL;
	*size = end - footer->point_count * WINDOW_SIZE;
	g_autofree uint8_t *tables = g_try_malloc(*size);
	if (!tables || !cache_file_read(points->file, end - *size, tables, *size) ||
	    checksum_of(points, tables, *size - sizeof(footer->checksum)) != footer->checksum)
		return NULL;
	return TAKE(tables);
}

// A checksum tells of accidents only. Whatever the file says, no write may leave the section.
static bool lies_within_stream(const struct access_points *points)
{
	const struct access_point *all = points->points.items;
	size_t count = points->points.count;
	bool fits = count > 1 && !all[0].offset && all[count - 1].offset == points->stream->size;
	for (size_t i = 1; fits && i < count; i++)
		fits = all[i - 1].offset < all[i].offset;
	uint64_t end = 0, bytes = 0;
	for (size_t i = 0; fits && i < points->heads.count; i++) {
		struct unit_head head = points->heads.items[i];
		fits = head.offset >= end && head.offset < points->stream->size &&
		       head.size <= points->stream->size - head.offset;
		end = head.offset + head.size;
		bytes += head.size;
	}
	return fits && bytes == points->head_bytes.size;
}

static bool read_points(struct access_points *points)
{
	struct footer footer;
	size_t size;
	g_autofree uint8_t *tables = read_tables(points, &footer, &size);
	if (!tables)
		return false;
	struct cursor c = cursor_over(tables, size);
	const struct access_point *all = cursor_take(&c, footer.point_count, sizeof(*all));
	const struct unit_head *heads = cursor_take(&c, footer.head_count, sizeof(*heads));
	struct bytes head_bytes = cursor_bytes(&c, footer.head_bytes);
	if (c.overrun)
		return false;
	for (size_t i = 0; i < footer.point_count; i++)
		*VECTOR_PUSH(&points->points) = all[i];
	for (size_t i = 0; i < footer.head_count; i++)
		*VECTOR_PUSH(&points->heads) = heads[i];
	buffer_append(&points->head_bytes, head_bytes.data, head_bytes.size);
	return lies_within_stream(points);
}

static bool load_from(struct access_points *points, const struct cache_folder *folder)
{
	struct access_points loaded = *points;
	loaded.file = cache_file_open(folder, points->key);
	bool is_sound = loaded.file && read_points(&loaded);
	if (is_sound)
		*points = loaded;
	else
		access_points_deinit(&loaded);
	return is_sound;
}

bool access_points_load(struct access_points *points, size_t most)
{
	SCOPED(cache_folder_close) struct cache_folder *folder = cache_folder_open();
	if (folder) {
		points->key = key_of(points->stream);
		if (load_from(points, folder))
			return true;
		points->file = cache_file_create(folder, points->key, most * WINDOW_SIZE);
	}
	if (!points->file)
		points->windows = pages_alloc(most * WINDOW_SIZE);
	return false;
}

size_t access_points_find(const struct access_points *points, uint64_t offset)
{
	return PARTITION_POINT(i, 1, points->points.count,
			       points->points.items[i].offset <= offset) -
	       1;
}

// The file is damaged. The next run makes a new one; this one inflates all once, for the windows.
static void recover_windows(struct access_points *points)
{
	cache_file_remove(points->file);
	points->windows = pages_alloc(points->points.count * WINDOW_SIZE);
	struct inflater inflater = { 0 };
	memset(inflater_start(&inflater, 0), 0, WINDOW_SIZE);
	for (size_t i = 0; i < points->points.count; i++) {
		size_t from = inflater.position / 8;
		while (inflater.position < points->points.items[i].position &&
		       inflater_step(&inflater, points->stream))
			continue;
		stream_drop_pages(points->stream, from, inflater.position / 8);
		inflater_slide(&inflater);
		memcpy(points->windows + i * WINDOW_SIZE, inflater.out.data, WINDOW_SIZE);
	}
	buffer_deinit(&inflater.out);
}

void access_points_start(struct access_points *points, size_t piece, struct inflater *inflater)
{
	const struct access_point *point = &points->points.items[piece];
	uint8_t *window = inflater_start(inflater, point->position);
	if (points->file &&
	    cache_file_read(points->file, piece * WINDOW_SIZE, window, WINDOW_SIZE) &&
	    XXH3_64bits(window, WINDOW_SIZE) == point->window_hash)
		return;
	pthread_mutex_lock(&points->lock);
	if (!points->windows)
		recover_windows(points);
	pthread_mutex_unlock(&points->lock);
	memcpy(window, points->windows + piece * WINDOW_SIZE, WINDOW_SIZE);
}
