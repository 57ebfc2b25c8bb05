#include "merge/chain_cache.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/pages.h"
#include "merge/tally.h"

#define FEWEST_SLOTS (1 << 10)
#define MOST_SLOTS (1 << 19)
#define BATCH 32 // Samples, whose cache misses overlap.

// 96 bits of a hash stand for the chain. Among a trillion samples, the odds that any is taken for
// another are below one in 100 billion.
struct known_chain {
	uint64_t hash;
	uint32_t place; // More of the hash, which also picks the slot.
	uint32_t item_plus_one;
};

struct waiting_chain {
	struct chunk_item item;
	struct selected_sample found;
	struct known_chain chain;
	uint32_t entry_number; // HASH_INDEX_ABSENT while it is not known.
	bool is_plain, is_new;
};

bool chain_cache_suits(const struct tally *tally)
{
	const struct event_list *events = &tally->plan->recording->events;
	bool has_chains = false;
	for (size_t i = 0; i < events->all.count; i++)
		has_chains |= event_has(&events->all.items[i], PERF_SAMPLE_CALLCHAIN) &&
			      !event_has(&events->all.items[i], PERF_SAMPLE_REGS_USER) &&
			      !event_is_dummy(&events->all.items[i]);
	return has_chains && tally->options->needs & NEEDS_STACKS &&
	       !tally->plan->labels->taken_count && !tally->options->shard_count &&
	       selector_goes_by_code(tally->selector);
}

// All but the chain that decides a sample's entry. It seldom changes from one sample to the next.
struct setting {
	const struct task_view *task; // Lives as long as the chunk.
	uint64_t skid, event, ids, cpu;
	XXH128_hash_t hash;
};

static void enter_setting(struct setting *last, const struct tally *tally,
			  const struct chunk_item *item, const struct sample *sample)
{
	const struct task_view *task = item->task;
	uint64_t skid = sample->ip - (sample->chain_length > 1 ? sample->chain[1] : 0);
	uint64_t event = (uint64_t)item->event->index << 32 | sample->cpumode;
	uint64_t ids = (uint64_t)(sample->origin.pid & tally->pid_mask) << 32 |
		       (uint32_t)(sample->origin.tid & tally->tid_mask);
	uint64_t cpu = sample->origin.cpu & tally->cpu_mask;
	if (task == last->task && skid == last->skid && event == last->event && ids == last->ids &&
	    cpu == last->cpu)
		return;
	const uint64_t words[] = {
		skid,
		event,
		ids,
		cpu,
		task->name->index,
		address_space_serial(task->user),
		address_space_serial(task->kernel),
		address_space_serial(task->before_exec),
	};
	// The seed keeps a chain of the same words from cancelling these out.
	*last = (struct setting){ task, skid, event,
				  ids,	cpu,  XXH3_128bits_withSeed(words, sizeof(words), 1) };
}

static struct known_chain hash_sample(const struct setting *setting, const struct sample *sample)
{
	XXH128_hash_t hash = XXH3_128bits(sample->chain, sample->chain_length * 8);
	return (struct known_chain){ .hash = hash.high64 ^ setting->hash.high64,
				     .place = (uint32_t)(hash.low64 ^ setting->hash.low64) };
}

static struct known_chain *slot_for(const struct chain_cache *cache, struct known_chain chain)
{
	return &cache->slots[chain.place & cache->mask];
}

static void grow(struct chain_cache *cache)
{
	g_autofree struct known_chain *old = cache->slots;
	size_t old_count = old ? cache->mask + 1 : 0, count = MAX(8 * old_count, FEWEST_SLOTS);
	cache->slots = pages_alloc_zeroed(count * sizeof(*old));
	cache->mask = (uint32_t)count - 1;
	for (size_t i = 0; i < old_count; i++)
		if (old[i].item_plus_one)
			*slot_for(cache, old[i]) = old[i];
}

static size_t read_batch(struct tally *tally, struct chunk_reader *reader, struct setting *setting,
			 struct waiting_chain *batch)
{
	struct waiting_chain *next = batch;
	while (next < batch + BATCH && chunk_next(reader, &next->item)) {
		const struct sample *sample = &next->found.sample;
		if (!chunk_item_sample(&next->item, &next->found.sample))
			continue;
		next->is_plain =
			!sample->registers && !sample->chain_holds_calls && !next->item.settled;
		if (next->is_plain) {
			enter_setting(setting, tally, &next->item, sample);
			next->chain = hash_sample(setting, sample);
			prefetch(slot_for(&tally->chains, next->chain));
		}
		next++;
	}
	return (size_t)(next - batch);
}

static void find_entries(const struct tally *tally, struct waiting_chain *batch, size_t count)
{
	const struct hashed_entry *items = tally->histogram.entries.items.items;
	for (struct waiting_chain *at = batch; at < batch + count; at++) {
		at->is_new = true;
		at->entry_number = HASH_INDEX_ABSENT;
		if (!at->is_plain)
			continue;
		const struct known_chain *known = slot_for(&tally->chains, at->chain);
		if (known->hash == at->chain.hash && known->place == at->chain.place &&
		    known->item_plus_one) {
			at->is_new = false;
			at->entry_number = known->item_plus_one - 1;
			prefetch(&items[at->entry_number]);
		}
	}
	for (const struct waiting_chain *at = batch; at < batch + count; at++)
		if (!at->is_new) {
			prefetch(items[at->entry_number].entry);
			prefetch(&items[at->entry_number].entry->labels.end);
		}
}

static void count_new(struct tally *tally, struct waiting_chain *sample)
{
	enum verdict verdict = selector_judge(tally->selector, &sample->item, true, &sample->found);
	if (verdict == VERDICT_ADMITTED && sample->is_plain && sample->found.stack.depth)
		histogram_tell_next_item(&tally->histogram, &sample->entry_number);
	if (verdict >= VERDICT_REJECTED)
		tally_add_sample(tally, &sample->item, &sample->found, verdict,
				 sample->found.sample.period);
}

static void count_repeat(struct tally *tally, const struct waiting_chain *repeat)
{
	const struct sample *sample = &repeat->found.sample;
	const struct profile_labels *labels =
		&tally->histogram.entries.items.items[repeat->entry_number].entry->labels;
	unwinder_count_stack(selector_unwinder(tally->selector), labels->depth, labels->end);
	tally_add_totals(tally, &repeat->item, sample,
			 (struct event_total){ 1, .period = sample->period });
	histogram_weigh(&tally->histogram, (struct moment){ sample->origin.time, sample->period,
							    repeat->entry_number });
}

static void remember(struct chain_cache *cache, const struct waiting_chain *sample)
{
	if (cache->mask + 1 < MOST_SLOTS && ++cache->stores > cache->mask / 2)
		grow(cache);
	struct known_chain *slot = slot_for(cache, sample->chain);
	*slot = sample->chain;
	slot->item_plus_one = sample->entry_number + 1;
}

void chain_cache_add_chunk(struct tally *tally, const struct chunk *chunk)
{
	if (!tally->chains.slots)
		grow(&tally->chains);
	struct chunk_reader reader = chunk_read(chunk);
	struct setting setting = { 0 };
	struct waiting_chain batch[BATCH];
	for (size_t count; (count = read_batch(tally, &reader, &setting, batch));) {
		find_entries(tally, batch, count);
		for (size_t i = 0; i < count; i++)
			if (batch[i].is_new)
				count_new(tally, &batch[i]);
		histogram_flush(&tally->histogram);
		for (size_t i = 0; i < count; i++) {
			if (!batch[i].is_new)
				count_repeat(tally, &batch[i]);
			else if (batch[i].entry_number != HASH_INDEX_ABSENT)
				remember(&tally->chains, &batch[i]);
		}
	}
}
