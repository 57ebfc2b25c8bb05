#include "output/text/pieces.h"

#define PIECES_PER_WORKER 8

// One task of a round writes the pieces of the round before, while the others make the next.
struct round {
	piece_maker *make;
	void *context;
	size_t first;
	struct buffer *making, *made;
	size_t made_count;
	int fd;
	struct error *error;
};

static void make_or_write(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	struct round *round = context;
	if (task == 0) {
		for (size_t i = 0; i < round->made_count && !round->error; i++)
			round->error =
				write_fully(round->fd, round->made[i].data, round->made[i].size);
		return;
	}
	// A copy, as neighbouring buffers share a cache line.
	struct buffer out = round->making[task - 1];
	out.size = 0;
	round->make(round->context, round->first + task - 1, &out);
	round->making[task - 1] = out;
}

struct error *pieces_write(struct pool *pool, size_t count, piece_maker *make, void *context,
			   int fd)
{
	size_t batch = (size_t)pool_size(pool) * PIECES_PER_WORKER;
	g_autofree struct buffer *buffers = g_new0(struct buffer, 2 * batch);
	struct round round = { .make = make, .context = context, .fd = fd };
	for (size_t turn = 0; !round.error && (round.first < count || round.made_count); turn++) {
		size_t making_count = MIN(batch, count - round.first);
		round.made = round.making;
		round.making = buffers + turn % 2 * batch;
		pool_for(pool, 1 + making_count, make_or_write, &round);
		round.first += making_count;
		round.made_count = making_count;
	}
	for (size_t i = 0; i < 2 * batch; i++)
		buffer_deinit(&buffers[i]);
	return round.error;
}
