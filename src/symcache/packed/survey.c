#include "symcache/packed/survey.h"

#include <libdeflate.h>
#include <zlib.h>

#include "base/pages.h"
#include "base/threads/pool.h"
#include "symcache/common/dwarf_cursor.h"
#include "symcache/common/helping.h"

// A slice's output is kept until it is settled, so this bounds the memory.
#define MOST_OPEN_SLICES 6
#define LONGEST_SEARCH_BITS ((uint64_t)8 << 18)
#define SMALLEST_UNIT 11

// The stream is cut into equal strides, and a block belongs to the one in which it starts. So two
// inflaters that agree on the blocks agree on the pieces, wherever they began.
struct piece {
	uint64_t position;
	size_t start,
		size; // In its inflater's buffer. It is empty if no block starts in its stride.
	uint32_t adler;
};

struct slice {
	struct inflater guess; // With all of its output. Zeros if none was made.
	bool is_ready;
};

// A slice and its pieces are its own thread's until it is ready, and then the settling thread's.
struct survey {
	const struct stream *stream;
	uint64_t stride_bits;
	size_t piece_count, pieces_per_slice, slice_count;
	size_t buffer_size;
	struct piece *pieces;
	struct slice *slices;

	pthread_mutex_t lock; // Guards this group, and `is_ready`.
	pthread_cond_t has_settled;
	size_t started_count, settled_count;
	bool is_being_settled, guesses_fail;
	VECTOR(struct buffer) spare_buffers; // Their pages are in memory already.

	// The settling thread's.
	struct access_points *points;
	struct inflater truth;
	uint64_t size, next_unit;
	uint32_t adler;
};

static void inflate_piece(struct survey *survey, size_t index, struct inflater *inflater)
{
	struct piece *piece = &survey->pieces[index];
	*piece = (struct piece){ .position = inflater->position, .start = inflater->out.size };
	while (inflater->position < (index + 1) * survey->stride_bits &&
	       inflater_step(inflater, survey->stream))
		continue;
	piece->size = inflater->out.size - piece->start;
	piece->adler = libdeflate_adler32(1, inflater->out.data + piece->start, piece->size);
}

static const uint8_t *window_of(const struct piece *piece, const struct inflater *inflater)
{
	return inflater->out.data + piece->start - WINDOW_SIZE;
}

static void drop_slice(const struct survey *survey, size_t slice)
{
	size_t size = survey->pieces_per_slice * survey->stride_bits / 8;
	stream_drop_pages(survey->stream, slice * size, (slice + 1) * size);
}

static void guess_slice(struct survey *survey, size_t slice)
{
	uint64_t start = slice * survey->pieces_per_slice * survey->stride_bits;
	struct inflater *guess = &survey->slices[slice].guess;
	start = inflate_guess_block(survey->stream->bytes, start, start + LONGEST_SEARCH_BITS);
	memset(inflater_start(guess, start), 0, WINDOW_SIZE);
	FOR_EACH_IN_TASK (index, slice, survey->pieces_per_slice, survey->piece_count)
		inflate_piece(survey, index, guess);
	drop_slice(survey, slice);
}

static bool has_met(const struct inflater *truth, const struct inflater *guess,
		    const struct piece *guessed)
{
	return truth->state == BLOCK_IS_FOLLOWED && guess->state != BLOCK_DAMAGED &&
	       guessed->size && guessed->position == truth->position &&
	       !memcmp(window_of(guessed, guess), truth->out.data, WINDOW_SIZE);
}

// `latest` is the end of the output so far. A head is taken once all of it must have come, and then
// starts in that piece or in its window.
static void follow_units(struct survey *survey, struct bytes latest)
{
	const struct stream *stream = survey->stream;
	while (survey->next_unit < stream->size &&
	       MIN(survey->next_unit + LONGEST_UNIT_HEAD, stream->size) <= survey->size) {
		uint64_t offset = survey->next_unit, left = stream->size - offset;
		struct cursor c = cursor_from(latest, latest.size - (survey->size - offset));
		const uint8_t *head = c.pos;
		uint64_t length = cursor_unsigned(&c, 4, stream->big_endian);
		if (length == UINT32_MAX)
			length = cursor_unsigned(&c, 8, stream->big_endian);
		uint64_t size = MIN(MIN(length, left) + (uint64_t)(c.pos - head), left);
		if (c.overrun || size < SMALLEST_UNIT) // libdw will not get past it either.
			size = left;
		access_points_add_head(survey->points, offset,
				       (struct bytes){ head, MIN(size, LONGEST_UNIT_HEAD) });
		survey->next_unit += size;
	}
}

static void add_piece(struct survey *survey, const struct piece *piece,
		      const struct inflater *source)
{
	if (!piece->size)
		return;
	const uint8_t *window = window_of(piece, source);
	struct access_point point = { piece->position, survey->size, .adler = piece->adler };
	access_points_add(survey->points, point, window);
	survey->adler =
		(uint32_t)adler32_combine(survey->adler, piece->adler, (z_off_t)piece->size);
	survey->size += piece->size;
	if (survey->size > survey->stream->size)
		survey->truth.state = BLOCK_DAMAGED;
	else if (survey->stream->has_units)
		follow_units(survey, (struct bytes){ window, WINDOW_SIZE + piece->size });
}

// Tells whether a guess has been of use.
static bool settle_slice(struct survey *survey, size_t slice)
{
	struct inflater *truth = &survey->truth, *guess = &survey->slices[slice].guess;
	bool have_met = false;
	FOR_EACH_IN_TASK (index, slice, survey->pieces_per_slice, survey->piece_count) {
		const struct piece *piece = &survey->pieces[index];
		have_met = have_met || has_met(truth, guess, piece);
		if (!have_met)
			inflate_piece(survey, index, truth);
		add_piece(survey, piece, have_met ? guess : truth);
		inflater_slide(truth);
	}
	if (have_met && truth->state != BLOCK_DAMAGED) {
		inflater_slide(guess);
		memcpy(inflater_start(truth, guess->position), guess->out.data, WINDOW_SIZE);
		truth->state = guess->state;
	}
	drop_slice(survey, slice);
	return have_met;
}

static struct buffer take_buffer(struct survey *survey)
{
	if (survey->spare_buffers.count)
		return survey->spare_buffers.items[--survey->spare_buffers.count];
	return (struct buffer){ pages_alloc(survey->buffer_size), .capacity = survey->buffer_size };
}

// These two let go of the lock meanwhile.
static void start_slice(struct survey *survey)
{
	size_t slice = survey->started_count++;
	if (slice != survey->settled_count && !survey->guesses_fail) {
		survey->slices[slice].guess.out = take_buffer(survey);
		pthread_mutex_unlock(&survey->lock);
		guess_slice(survey, slice);
		pthread_mutex_lock(&survey->lock);
	}
	survey->slices[slice].is_ready = true;
}

static void settle_next_slice(struct survey *survey)
{
	size_t slice = survey->settled_count;
	survey->is_being_settled = true;
	pthread_mutex_unlock(&survey->lock);
	bool was_of_use = settle_slice(survey, slice);
	pthread_mutex_lock(&survey->lock);
	struct buffer guessed = survey->slices[slice].guess.out;
	if (guessed.data) {
		survey->guesses_fail |= !was_of_use;
		*VECTOR_PUSH(&survey->spare_buffers) = guessed;
	}
	survey->settled_count++;
	survey->is_being_settled = false;
	pthread_cond_broadcast(&survey->has_settled);
}

static void work(void *context, size_t index G_GNUC_UNUSED)
{
	struct survey *survey = context;
	pthread_mutex_lock(&survey->lock);
	while (survey->settled_count < survey->slice_count) {
		if (!survey->is_being_settled && survey->slices[survey->settled_count].is_ready)
			settle_next_slice(survey);
		else if (survey->started_count == survey->slice_count)
			break; // Those who are at work on the rest will settle it.
		else if (survey->guesses_fail ||
			 survey->started_count < survey->settled_count + MOST_OPEN_SLICES)
			start_slice(survey);
		else
			pthread_cond_wait(&survey->has_settled, &survey->lock);
	}
	pthread_mutex_unlock(&survey->lock);
}

static size_t stride_of(const struct stream *stream, struct survey_plan plan)
{
	return stream->bytes.size / (stream->size / plan.piece_size + 1) + 1;
}

size_t survey_most_points(const struct stream *stream, struct survey_plan plan)
{
	return stream->bytes.size / stride_of(stream, plan) + 2;
}

bool survey_stream(struct access_points *points, struct survey_plan plan)
{
	const struct stream *stream = points->stream;
	struct survey survey = {
		.stream = stream,
		.stride_bits = (uint64_t)stride_of(stream, plan) * 8,
		.piece_count = survey_most_points(stream, plan) - 1,
		.pieces_per_slice = plan.pieces_per_slice,
		.buffer_size = 2 * plan.piece_size * plan.pieces_per_slice,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_settled = PTHREAD_COND_INITIALIZER,
		.points = points,
		.adler = 1,
	};
	survey.slice_count = pool_task_count(survey.piece_count, survey.pieces_per_slice);
	survey.pieces = g_new0(struct piece, survey.piece_count);
	survey.slices = g_new0(struct slice, survey.slice_count);
	memset(inflater_start(&survey.truth, 0), 0, WINDOW_SIZE);
	for_each_with_help(MIN(survey.slice_count, MOST_OPEN_SLICES), work, &survey);

	struct access_point end = { .position = survey.truth.position, .offset = survey.size };
	access_points_add(points, end, survey.truth.out.data);
	buffer_deinit(&survey.truth.out);
	for (size_t i = 0; i < survey.spare_buffers.count; i++)
		buffer_deinit(&survey.spare_buffers.items[i]);
	g_free(survey.spare_buffers.items);
	g_free(survey.slices);
	g_free(survey.pieces);
	return survey.truth.state == BLOCK_IS_LAST && survey.size == stream->size &&
	       survey.adler == stream->adler;
}
