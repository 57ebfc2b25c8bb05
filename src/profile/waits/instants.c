#include "profile/waits/instants.h"

#include "profile/moment_reader.h"

#define ROOM_FOR_ALL_THREADS (1 << 21)
#define LEAST_INSTANTS 256
#define MOST_INSTANTS 32768

// The stretches of a thread never overlap, so one task alone writes each of the `entries`.
struct pass {
	const struct wait_builder *builder;
	struct instants *instants;
	struct moment_reader moments;
	struct moment **last_sleeps; // By worker, once it has had work.
};

// In the middle of each cell, they could keep in step with a program's own period.
static uint64_t time_of(const struct instants *instants, size_t instant)
{
	uint64_t place = hash_u64(hash_u64(instant + 1) * UINT64_C(0x10001)) >> 16;
	uint64_t cell = instants->cell;
	return instants->start + instant * cell + (cell >> 16) * place +
	       ((cell & 0xffff) * place >> 16);
}

static void place_stretch(struct instants *instants, uint32_t thread, struct moment stretch)
{
	uint64_t since = stretch.time - MIN(stretch.time, instants->start);
	for (size_t instant = since / instants->cell; instant < instants->count; instant++) {
		uint64_t time = time_of(instants, instant);
		if (time < stretch.time)
			continue;
		if (time - stretch.time >= stretch.period)
			break;
		atomic_store_explicit(&instants->entries[thread * instants->count + instant],
				      stretch.number + 1, memory_order_relaxed);
	}
}

static struct moment *no_sleeps(size_t thread_count)
{
	struct moment *sleeps = g_new(struct moment, thread_count);
	for (size_t i = 0; i < thread_count; i++)
		sleeps[i] = (struct moment){ .number = NO_INDEX };
	return sleeps;
}

static void keep_later(struct moment *kept, struct moment sleep)
{
	if (sleep.time > kept->time)
		*kept = sleep;
}

static void read_block(void *context, size_t block, unsigned worker)
{
	const struct pass *pass = context;
	if (!pass->last_sleeps[worker])
		pass->last_sleeps[worker] = no_sleeps(pass->builder->waits->threads.count);
	struct moment stretches[MOMENTS_PER_BLOCK];
	size_t count = moment_reader_read(&pass->moments, block, stretches);
	for (size_t i = 0; i < count; i++) {
		const struct entry_facts *facts = &pass->builder->facts[stretches[i].number];
		place_stretch(pass->instants, facts->thread, stretches[i]);
		if (facts->state == STATE_SLEEPING)
			keep_later(&pass->last_sleeps[worker][facts->thread], stretches[i]);
	}
}

struct instants instants_create(struct pool *pool, const struct wait_builder *builder)
{
	const struct profile *profile = builder->profile;
	size_t threads = builder->waits->threads.count;
	struct instants instants = { .start = profile->first_time,
				     .last_sleeps = no_sleeps(threads) };
	if (!profile->moments || !threads)
		return instants;
	instants.count = CLAMP(ROOM_FOR_ALL_THREADS / threads, LEAST_INSTANTS, MOST_INSTANTS);
	instants.cell = (profile->last_time - profile->first_time) / instants.count + 1;
	instants.entries = g_new0(atomic_uint, threads * instants.count);
	g_autofree struct moment **last_sleeps = g_new0(struct moment *, pool_size(pool));
	struct pass pass = { builder, &instants, moment_reader_create(pool, profile), last_sleeps };
	pool_for(pool, pass.moments.block_count, read_block, &pass);
	moment_reader_deinit(&pass.moments);
	for (unsigned worker = 0; worker < pool_size(pool); worker++) {
		for (size_t i = 0; last_sleeps[worker] && i < threads; i++)
			keep_later(&instants.last_sleeps[i], last_sleeps[worker][i]);
		g_free(last_sleeps[worker]);
	}
	return instants;
}

void instants_deinit(struct instants *instants)
{
	g_free(instants->entries);
	g_free(instants->last_sleeps);
}
