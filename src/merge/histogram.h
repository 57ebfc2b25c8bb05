// One worker's sums of samples, by labels and stack. A location is a site's id.
// Threads: its worker's alone until the merge, which takes it apart.
#pragma once

#include "profile/entry_table.h"

// Samples wait in a batch, so that the cache misses of their lookups overlap.
#define HISTOGRAM_BATCH 64
#define RECENT_ENTRIES 256

struct histogram {
	struct entry_table entries;
	struct moment_writer *moments; // May be NULL. Its numbers are items.
	// Where the weights of samples are known only later, the item of each is listed in the
	// order of adding, and its moment is left to whoever weighs it.
	bool is_weighed_later;
	VECTOR(uint32_t) item_of_sample;

	VECTOR(uint64_t) batch_space; // The waiting samples, laid out as entries.
	struct waiting_sample {
		uint32_t at, hash;
		uint64_t time;
		uint32_t *told; // Gets the number of its item. May be NULL.
	} batch[HISTOGRAM_BATCH];
	size_t batch_size;

	// Entries without a stack are mostly few, and a sample that finds its own here need not
	// wait.
	struct recent_entry {
		struct profile_labels labels;
		struct profile_entry *entry; // NULL in a free slot.
	} recent[RECENT_ENTRIES];
};

// `moments` may be NULL.
void histogram_init(struct histogram *histogram, struct moment_log *moments, bool is_weighed_later);
// Fills an empty histogram from one that is flushed. Moments are not copied.
void histogram_copy(struct histogram *to, const struct histogram *from);
void histogram_deinit(struct histogram *histogram);

// Once the next sample that is added has been counted, `ret` has the number of its item.
static inline void histogram_tell_next_item(struct histogram *histogram, uint32_t *ret)
{
	histogram->batch[histogram->batch_size].told = ret;
}

// Counts the samples that are still waiting.
void histogram_flush(struct histogram *histogram);

// For one that is weighed later: takes back all that was added, but for the entries themselves.
void histogram_clear_weights(struct histogram *histogram);
// Counts one sample, for the item that the moment's number gives.
void histogram_weigh(struct histogram *histogram, struct moment moment);

static inline struct profile_entry *histogram_waiting_entry(const struct histogram *histogram,
							    uint32_t at)
{
	return (struct profile_entry *)&histogram->batch_space.items[at];
}

static inline struct recent_entry *histogram_recent(struct histogram *histogram,
						    const struct profile_labels *labels)
{
	uint32_t sum = labels->leaf * 61 + labels->set * 17 + labels->event * 5 + labels->comm +
		       (uint32_t)labels->tid * 29 + labels->cpu * 97;
	return &histogram->recent[sum % RECENT_ENTRIES];
}

// Member by member, as those of `b` are still in registers.
static inline bool labels_are_equal(const struct profile_labels *a, const struct profile_labels *b)
{
	_Static_assert(sizeof(*a) == 32, "a new member must be compared too");
	return a->leaf == b->leaf && a->set == b->set && a->event == b->event &&
	       a->comm == b->comm && a->pid == b->pid && a->tid == b->tid && a->cpu == b->cpu &&
	       a->depth == b->depth && a->cpumode == b->cpumode && a->end == b->end;
}

// `stack` has `labels->depth` locations. Inline, so that the labels go straight to their place.
static inline void histogram_add(struct histogram *histogram, const struct profile_labels *labels,
				 const uint32_t *stack, uint64_t period, uint64_t time)
{
	const struct recent_entry *recent =
		labels->depth || histogram->batch[histogram->batch_size].told
			? NULL
			: histogram_recent(histogram, labels);
	if (recent && recent->entry && labels_are_equal(&recent->labels, labels)) {
		recent->entry->samples++;
		recent->entry->period += period;
		recent->entry->largest = MAX(recent->entry->largest, period);
		return;
	}
	uint32_t at = (uint32_t)histogram->batch_space.count;
	size_t stack_size = labels->depth * sizeof(*stack);
	histogram->batch_space.count += (sizeof(struct profile_entry) + stack_size + 7) / 8;
	VECTOR_RESERVE(&histogram->batch_space, histogram->batch_space.count);
	struct profile_entry *entry = histogram_waiting_entry(histogram, at);
	*entry = (struct profile_entry){ 1, period, .largest = period, .labels = *labels };
	if (stack_size)
		memcpy(entry->stack, stack, stack_size);
	struct waiting_sample *waiting = &histogram->batch[histogram->batch_size++];
	waiting->at = at;
	waiting->time = time;
	if (histogram->batch_size == HISTOGRAM_BATCH)
		histogram_flush(histogram);
}
