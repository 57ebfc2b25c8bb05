// A whole profile as a tree of messages would be twenty times the size of its bytes. So the file is
// first split into its tables and runs of samples, which are decoded one at a time.
#include <inttypes.h>

#include "pprof/expansion.h"
#include "pprof/gzip.h"
#include "pprof/reader.h"
#include "pprof/words.h"
#include "profile/waits/waiting_code.h"

#define RUN_BYTES (16 << 10)
#define SURE_START_BYTES 512
#define SURE_START_FIELDS 3
#define MOST_FIELD_MEBIBYTES 16
#define MOST_TABLE_ITEMS 100000000

enum {
	FIELD_SAMPLE = 2,
	LAST_STANDARD_FIELD = 15,
	FIELD_VERSION = 1000
};

struct field {
	uint64_t number;
	uint64_t value; // Of a varint.
	struct bytes whole;
};

struct outline {
	struct buffer tables;
	VECTOR(struct bytes) runs;
	size_t table_items, sample_count;
};

bool pprof_is_start(struct bytes start)
{
	// The tags of Profile's fields 1 to 6 and 11, which have a length, and 9 and 12.
	static const char first_tags[] = "\x0a\x12\x1a\x22\x2a\x32\x5a\x48\x60";
	static const char other_endian_recording[] = "2ELIFREP";
	uint8_t plain[8];
	if (gzip_is_start(start)) {
		start = (struct bytes){ plain, gzip_peek(start, plain, sizeof(plain)) };
		if (start.size && plain[0] != 'P' && plain[0] != '2')
			return true;
	}
	return start.size && start.data[0] && strchr(first_tags, start.data[0]) &&
	       memcmp(start.data, other_endian_recording, MIN(start.size, 8)) != 0;
}

static uint64_t take_varint(struct cursor *c)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(c);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	c->overrun = true;
	return 0;
}

static bool take_field(struct cursor *c, struct field *ret)
{
	const uint8_t *start = c->pos;
	uint64_t tag = take_varint(c);
	*ret = (struct field){ .number = tag >> 3 };
	switch (tag & 7) {
	case PROTOBUF_C_WIRE_TYPE_VARINT:
		ret->value = take_varint(c);
		break;
	case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
		cursor_bytes(c, take_varint(c));
		break;
	case PROTOBUF_C_WIRE_TYPE_64BIT:
		cursor_u64(c);
		break;
	case PROTOBUF_C_WIRE_TYPE_32BIT:
		cursor_u32(c);
		break;
	default:
		return false;
	}
	ret->whole = (struct bytes){ start, (size_t)(c->pos - start) };
	return !c->overrun && ret->number;
}

bool pprof_is_sure_start(struct bytes start)
{
	uint8_t plain[SURE_START_BYTES];
	size_t size = gzip_is_start(start) ? gzip_peek(start, plain, sizeof(plain)) : 0;
	struct cursor c = cursor_over(plain, size);
	struct field field;
	unsigned count = 0;
	while (take_field(&c, &field) &&
	       (field.number <= LAST_STANDARD_FIELD || field.number >= FIELD_VERSION))
		count++;
	return count >= SURE_START_FIELDS && c.overrun;
}

static void add_to_runs(struct outline *outline, struct bytes sample)
{
	if (outline->runs.count) {
		struct bytes *last = &outline->runs.items[outline->runs.count - 1];
		if (last->data + last->size == sample.data && last->size < RUN_BYTES) {
			last->size += sample.size;
			return;
		}
	}
	*VECTOR_PUSH(&outline->runs) = sample;
}

static struct error *make_outline(struct bytes plain, struct outline *ret)
{
	for (struct cursor c = cursor_over(plain.data, plain.size); cursor_left(&c);) {
		struct field field;
		size_t offset = plain.size - cursor_left(&c);
		if (!take_field(&c, &field))
			return error_format("it is neither a recording nor a whole pprof profile: "
					    "it makes no sense from byte %zu on",
					    offset);
		if (field.number == FIELD_VERSION && field.value > PPROF_VERSION)
			return error_format(
				"it is a saved profile of version %" PRIu64
				", and this fastreport reads up to version %d: upgrade it",
				field.value, PPROF_VERSION);
		if (field.whole.size > MOST_FIELD_MEBIBYTES << 20)
			return error_format("its field at byte %zu is over the limit of %d MiB",
					    offset, MOST_FIELD_MEBIBYTES);
		if (field.number == FIELD_SAMPLE) {
			add_to_runs(ret, field.whole);
			ret->sample_count++;
			continue;
		}
		if (++ret->table_items > MOST_TABLE_ITEMS)
			return error_format("its tables are over the limit of %d items",
					    MOST_TABLE_ITEMS);
		buffer_append(&ret->tables, field.whole.data, field.whole.size);
	}
	return NULL;
}

static struct error *read_origins(struct reader *reader, struct bytes plain)
{
	const Pprof__Profile *tables = reader->tables;
	struct arena *arena = &reader->part.profile->arena;
	struct origins *origins = &reader->part.origins;
	if (!reader->is_ours) {
		uint64_t fingerprint = hash_bytes(plain.data, plain.size);
		origins->sources = arena_copy(arena, &fingerprint, sizeof(fingerprint));
		origins->source_count = 1;
		return NULL;
	}
	*origins = (struct origins){ tables->source, tables->n_source,
				     ARENA_NEW(arena, struct shard, tables->n_shard),
				     tables->n_shard };
	for (size_t i = 0; i < tables->n_shard; i++) {
		const Pprof__Shard *shard = tables->shard[i];
		if (shard->index >= shard->count)
			return reader_damage("a shard is not one of its set");
		origins->shards[i] = (struct shard){ shard->whole, shard->index, shard->count,
						     reader_string(reader, shard->options) };
	}
	return NULL;
}

// Any other than these three it has only if the file says so.
static void choose_dimensions(struct profile *profile, const struct dimension_list *wanted)
{
	struct dimension_list savable = { 0 };
	FOR_EACH_DIMENSION (row, wanted)
		if (row->saving != SAVED_NEVER)
			dimension_list_add(&savable, row);
	profile->columns = profile_columns_for(&savable);
	dimension_list_add(&profile->dimensions, DIMENSION(COMM));
	dimension_list_add(&profile->dimensions, DIMENSION(HOST));
	dimension_list_add(&profile->dimensions, DIMENSION(FILE));
}

static void read_header(struct reader *reader)
{
	const Pprof__Profile *tables = reader->tables;
	struct profile *profile = reader->part.profile;
	profile->needs = PPROF_NEEDS;
	choose_dimensions(profile, &reader->reading->dimensions);
	if (!reader->is_ours)
		return;
	profile->lost_samples = tables->lost_samples;
	profile->first_time = MIN(tables->first_time, tables->last_time);
	profile->last_time = tables->last_time;
	for (size_t i = 0; i < tables->n_kept_label; i++) {
		const char *word = reader_string(reader, tables->kept_label[i]);
		reader_keep_label(reader, reader_label_key(reader, word));
	}
}

static struct error *read_outline(struct reader *reader, struct bytes plain,
				  const struct outline *outline)
{
	struct bytes tables = { outline->tables.data, outline->tables.size };
	if (!reader_unpack(tables, expansion_most_memory(reader->file_size),
			   &reader->part.profile->arena, &reader->tables))
		return expansion_memory_error(reader->file_size);
	if (!reader->tables || !reader->tables->n_string_table ||
	    reader->tables->string_table[0][0])
		return error_format("it is neither a recording nor a whole pprof profile");
	// Without gzip, nothing else shows a cut between two samples.
	if (outline->sample_count < reader->tables->sample_count)
		return error_format("it is cut short");
	reader->is_ours = reader->tables->version != 0;
	read_header(reader);
	struct error *err = read_origins(reader, plain) ?: read_events(reader) ?: read_code(reader);
	if (!err && reader->bad_reference)
		err = reader_damage(reader->bad_reference);
	err = err ?: read_samples(reader, outline->runs.items, outline->runs.count);
	// As in a recording, it is sought in what is left of a stack.
	if (!err && reader->is_ours && reader->reading->max_stack != UINT32_MAX)
		profile_find_waiting_code(reader->reading->pool, reader->part.profile);
	return err ?: expansion_check(&reader->part, reader->reading->pool, reader->file_size);
}

static struct error *read_plain(struct bytes plain, uint64_t file_size,
				const struct pprof_reading *reading, struct profile_part *ret)
{
	struct reader reader = { .reading = reading,
				 .file_size = file_size,
				 .part.profile = g_new0(struct profile, 1) };
	struct id_map *maps[] = { &reader.mappings, &reader.functions, &reader.locations };
	for (size_t i = 0; i < G_N_ELEMENTS(maps); i++)
		hash_index_init(&maps[i]->index, 0);
	struct outline outline = { 0 };

	struct error *err = make_outline(plain, &outline) ?: read_outline(&reader, plain, &outline);
	if (err)
		profile_part_deinit(&reader.part);
	else
		*ret = reader.part;

	buffer_deinit(&outline.tables);
	g_free(outline.runs.items);
	g_free(reader.columns.items);
	for (size_t i = 0; i < G_N_ELEMENTS(maps); i++) {
		g_free(maps[i]->ids.items);
		hash_index_deinit(&maps[i]->index);
	}
	return err;
}

struct error *pprof_read(struct bytes file, const struct pprof_reading *reading,
			 struct profile_part *ret)
{
	if (file.size > PPROF_MOST_BYTES)
		return error_format("it is over the limit of %d GiB", PPROF_MOST_GIBIBYTES);
	if (!gzip_is_start(file))
		return read_plain(file, file.size, reading, ret);
	struct buffer plain = { 0 };
	struct error *err = gzip_unpack(file, &plain);
	if (!err)
		err = read_plain((struct bytes){ plain.data, plain.size }, file.size, reading, ret);
	buffer_deinit(&plain);
	return err;
}
