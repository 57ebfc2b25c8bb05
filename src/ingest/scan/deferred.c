#include "ingest/scan/deferred.h"

#include <stdlib.h>

#include "base/search.h"
#include "ingest/format/side_band.h"

#define MOST_WAITING (1 << 18)

struct waiting_sample {
	struct deferred_sample sample;
	struct segment *segment;
	// Once its thread has gone on without it, its frames are at most two rounds away.
	uint64_t last_round;
	bool is_joined;
};

struct deferred_chains {
	GQueue segments; // Those with `returns`.
	VECTOR(struct waiting_sample) waiting;
	uint64_t given_up;
};

static int compare_returns(const void *left, const void *right)
{
	const struct thread_return *a = left, *b = right;
	return COMPARE(a->tid, b->tid) ?: COMPARE(a->time, b->time) ?: COMPARE(a->frames, b->frames);
}

static bool answers(const struct thread_return *event, const struct deferred_sample *sample)
{
	return event->frames && event->tid == sample->tid && event->cookie == sample->cookie;
}

// The record with the sample's frames, or NULL. `went_on` is whether the thread returned at all.
static const struct record *find_frames(const struct segment *segment,
					const struct deferred_sample *sample, bool *went_on)
{
	const struct thread_return *returns = segment->returns.items;
	const struct thread_return wanted = { .tid = sample->tid, .time = sample->time };
	size_t count = segment->returns.count;
	size_t next = PARTITION_POINT(i, 0, count, compare_returns(&returns[i], &wanted) < 0);
	*went_on = next < count && returns[next].tid == sample->tid;
	if (*went_on && answers(&returns[next], sample))
		return returns[next].frames;
	// A sample can fall between that record and the return itself.
	return next && answers(&returns[next - 1], sample) ? returns[next - 1].frames : NULL;
}

static void join(struct segment *segment, const struct deferred_sample *sample,
		 const struct record *frames)
{
	for (uint32_t i = sample->first_settled; i < sample->end_settled; i++)
		segment->settled.items[i].user_frames = frames;
}

void deferred_join_within(struct segment *segment)
{
	if (!segment->returns.count)
		return;
	qsort(segment->returns.items, segment->returns.count, sizeof(struct thread_return),
	      compare_returns);
	size_t left = 0;
	for (size_t i = 0; i < segment->deferred_samples.count; i++) {
		struct deferred_sample sample = segment->deferred_samples.items[i];
		bool went_on;
		const struct record *frames = find_frames(segment, &sample, &went_on);
		if (frames)
			join(segment, &sample, frames);
		else
			segment->deferred_samples.items[left++] = sample;
	}
	segment->deferred_samples.count = left;
}

struct deferred_chains *deferred_chains_create(void)
{
	return g_new0(struct deferred_chains, 1);
}

void deferred_chains_destroy(struct deferred_chains *chains)
{
	g_queue_clear(&chains->segments);
	g_free(chains->waiting.items);
	g_free(chains);
}

static void look_in(const struct segment *segment, struct waiting_sample *waiting, uint64_t rounds)
{
	if (waiting->is_joined || segment->last_time < waiting->sample.time)
		return;
	bool went_on;
	const struct record *frames = find_frames(segment, &waiting->sample, &went_on);
	if (went_on)
		waiting->last_round = MIN(waiting->last_round, rounds + 2);
	waiting->is_joined = frames;
	// A copy, as either segment may be freed first.
	if (frames)
		join(waiting->segment, &waiting->sample,
		     arena_copy(&waiting->segment->copies, frames, frames->size));
}

static uint64_t drop_finished(struct deferred_chains *chains, uint64_t rounds)
{
	uint64_t earliest = UINT64_MAX;
	size_t left = 0, count = chains->waiting.count;
	for (size_t i = 0; i < count; i++) {
		const struct waiting_sample *waiting = &chains->waiting.items[i];
		if (waiting->is_joined)
			continue;
		if (waiting->last_round <= rounds || count - i > MOST_WAITING) {
			chains->given_up++;
			continue;
		}
		earliest = MIN(earliest, waiting->sample.time);
		chains->waiting.items[left++] = *waiting;
	}
	chains->waiting.count = left;
	return earliest;
}

uint64_t deferred_chains_add(struct deferred_chains *chains, struct segment *segment,
			     uint64_t rounds)
{
	if (segment->returns.count) {
		g_queue_push_tail(&chains->segments, segment);
		for (size_t i = 0; i < chains->waiting.count; i++)
			look_in(segment, &chains->waiting.items[i], rounds);
	}
	for (size_t i = 0; i < segment->deferred_samples.count; i++) {
		struct waiting_sample *waiting = VECTOR_PUSH(&chains->waiting);
		*waiting = (struct waiting_sample){ .sample = segment->deferred_samples.items[i],
						    .segment = segment,
						    .last_round = UINT64_MAX };
		for (GList *link = chains->segments.tail; link && !waiting->is_joined;
		     link = link->prev)
			look_in(link->data, waiting, rounds);
	}
	return drop_finished(chains, rounds);
}

void deferred_chains_forget(struct deferred_chains *chains, const struct segment *segment)
{
	if (g_queue_peek_head(&chains->segments) == segment)
		g_queue_pop_head(&chains->segments);
}

uint64_t deferred_chains_missing(const struct deferred_chains *chains)
{
	return chains->given_up + chains->waiting.count;
}
