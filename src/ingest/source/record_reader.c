#include "ingest/source/record_reader.h"

#include "ingest/header/byte_order.h"

// With its payload. AUX buffers, the largest, are some megabytes.
#define LARGEST_RECORD ((uint64_t)1 << 30)
#define SEARCH_WINDOW (2 * (size_t)RECORD_SEARCH_LOOKAHEAD)

static struct record_search search_in(const struct record_reader *reader, struct bytes at_hand)
{
	return (struct record_search){ &reader->recording->events, at_hand,
				       reader->recording->is_swapped };
}

// Skips to the next record, or as far as can be told. It does not move if it must wait for bytes.
static struct error *skip_gap(struct record_reader *reader, bool *moved)
{
	struct byte_stream *stream = reader->stream;
	struct bytes at_hand;
	struct error *err = byte_stream_peek(stream, SEARCH_WINDOW, &at_hand);
	*moved = stream->has_ended || at_hand.size >= SEARCH_WINDOW;
	if (err || !*moved)
		return err;
	size_t until = at_hand.size - (stream->has_ended ? 0 : RECORD_SEARCH_LOOKAHEAD);
	size_t next = find_record(search_in(reader, at_hand), 1, until);
	// If nothing was found, stop on a byte that was ruled out, so that the search goes on.
	reader->is_in_gap = next == until && !stream->has_ended;
	next -= reader->is_in_gap;
	gap_log_add(reader->gaps, (struct gap){ stream->position, next });
	byte_stream_consume(stream, next);
	return NULL;
}

// Whether the record at the head can be taken. If not, sets `is_in_gap`, unless it is too early to
// tell.
static struct error *check_extent(struct record_reader *reader, size_t extent,
				  struct bytes *at_hand, bool *is_sound)
{
	struct byte_stream *stream = reader->stream;
	struct error *err = byte_stream_peek(stream, extent + sizeof(struct record), at_hand);
	*is_sound = record_may_end_at(search_in(reader, *at_hand), extent);
	if (err || *is_sound)
		return err;
	err = byte_stream_peek(stream, extent + RECORD_SEARCH_LOOKAHEAD, at_hand);
	if (at_hand->size < extent + RECORD_SEARCH_LOOKAHEAD && !stream->has_ended)
		return err;
	reader->is_in_gap = record_is_damaged(search_in(reader, *at_hand), 0, extent);
	*is_sound = !reader->is_in_gap;
	return err;
}

// Gives an empty record if there is none at the head, and sets `is_in_gap` if none will be.
static struct error *peek_record(struct record_reader *reader, struct bytes *ret)
{
	*ret = (struct bytes){ 0 };
	for (uint64_t wanted = sizeof(struct record);;) {
		struct bytes at_hand;
		struct error *err = byte_stream_peek(reader->stream, wanted, &at_hand);
		if (err || at_hand.size < wanted) {
			reader->is_in_gap = at_hand.size && reader->stream->has_ended;
			return err;
		}
		wanted = record_measure(at_hand, reader->recording->is_swapped);
		reader->is_in_gap = !wanted || wanted > LARGEST_RECORD;
		if (reader->is_in_gap)
			return NULL;
		if (wanted <= at_hand.size) {
			bool is_sound = true;
			if (reader->looks_ahead)
				err = check_extent(reader, wanted, &at_hand, &is_sound);
			*ret = (struct bytes){ at_hand.data, is_sound ? wanted : 0 };
			return err;
		}
	}
}

struct error *record_reader_next(struct record_reader *reader, const struct record **ret)
{
	*ret = NULL;
	struct bytes record = { 0 };
	for (bool moved = true; moved;) {
		struct error *err = reader->is_in_gap ? NULL : peek_record(reader, &record);
		if (!err && reader->is_in_gap)
			err = skip_gap(reader, &moved);
		else
			moved = false;
		if (err)
			return err;
	}
	if (record.size && reader->recording->is_swapped)
		swap_record(&reader->recording->events, (struct record *)record.data);
	*ret = record.size ? (const struct record *)record.data : NULL;
	return NULL;
}
