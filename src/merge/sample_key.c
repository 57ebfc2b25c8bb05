#include "merge/sample_key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "dimension/sample_fields.h"
#include "ingest/format/plain_sample.h"
#include "ingest/format/record_prefetch.h"
#include "merge/tally.h"

#define SETTING_SLOTS 32

// A key is the XOR of the hashes of its parts. With one seed for all, equal parts would cancel out.
enum {
	SEED_OF_CODE,
	SEED_OF_SETTING,
	SEED_OF_PAYLOAD
};

// What a key is made of.
struct glance {
	struct origin origin;
	uint64_t ip, period;
	unsigned cpumode;
	const unaligned_u64 *chain;
	uint64_t chain_length;
	struct bytes raw;
};

// All of that but the code and the payload. A chunk has few.
struct setting {
	const struct task_view *task; // Lives as long as the chunk.
	uint64_t skid, event, ids, cpu;
	XXH128_hash_t hash;
};

struct key_maker {
	const struct tally *tally;
	struct setting settings[SETTING_SLOTS];
};

static bool labels_are_of_payload(const struct label_plan *plan)
{
	for (unsigned i = 0; i < plan->taken_count; i++)
		if (plan->taken[i].dimension.row->take != sample_fields_take)
			return false;
	return true;
}

bool sample_keys_suit(const struct tally *tally)
{
	const struct event_list *events = &tally->plan->recording->events;
	bool has_keys = false;
	for (size_t i = 0; i < events->all.count; i++)
		has_keys |= (!tally->wants_stacks ||
			     !event_has(&events->all.items[i], PERF_SAMPLE_REGS_USER)) &&
			    !event_is_dummy(&events->all.items[i]);
	return has_keys && labels_are_of_payload(tally->plan->labels) &&
	       !tally->options->shard_count &&
	       selector_goes_by_code(tally->selector, tally->wants_stacks);
}

struct key_maker *key_maker_create(const struct tally *tally)
{
	struct key_maker *maker = g_new0(struct key_maker, 1);
	maker->tally = tally;
	return maker;
}

// Every sample begins as a plain one does.
static inline void glance_at_start(const struct event *event, const struct record *record,
				   struct glance *ret)
{
	ret->origin = plain_sample_origin(event, record);
	ret->ip = plain_sample_word(record, event->plain.ip, 0);
	ret->period = plain_sample_word(record, event->plain.period, event->attr.sample_period);
	ret->cpumode = record_cpumode(record);
}

static inline bool glance_at_plain(const struct event *event, const struct record *record,
				   struct glance *ret)
{
	if (!plain_sample_fits(event, record, &ret->raw))
		return false;
	glance_at_start(event, record, ret);
	ret->chain = plain_sample_chain(event, record);
	ret->chain_length = event_has(event, PERF_SAMPLE_CALLCHAIN) ? ret->chain[-1] : 0;
	return true;
}

// Where neither the stack nor the payload counts, the rest of it need not come from memory. The
// scan has found it sound.
static inline bool glance_at_large(const struct tally *tally, const struct chunk_item *item,
				   struct glance *ret)
{
	if (item->record->size <= LARGEST_STREAMED_RECORD || tally->wants_stacks ||
	    tally->has_labels[item->event->index] || event_has_sleep_in_raw(item->event))
		return false;
	glance_at_start(item->event, item->record, ret);
	return true;
}

static inline bool glance_at_any(const struct chunk_item *item, struct glance *ret)
{
	struct sample sample;
	if (event_has_call_branches(item->event) || !chunk_item_sample(item, &sample) ||
	    sample.registers)
		return false;
	*ret = (struct glance){ sample.origin, sample.ip,	    sample.period, sample.cpumode,
				sample.chain,  sample.chain_length, sample.raw };
	return true;
}

__attribute__((noinline)) static void hash_setting(struct setting *setting)
{
	const struct task_view *task = setting->task;
	const uint64_t words[] = {
		setting->skid,
		setting->event,
		setting->ids,
		setting->cpu,
		task->name->index,
		address_space_serial(task->user),
		address_space_serial(task->kernel),
		address_space_serial(task->before_exec),
	};
	setting->hash = XXH3_128bits_withSeed(words, sizeof(words), SEED_OF_SETTING);
}

// The sampled address is nearly always the chain's first, so the setting has their difference.
static inline XXH128_hash_t hash_of_setting(struct key_maker *maker, const struct chunk_item *item,
					    const struct glance *sample)
{
	const struct tally *tally = maker->tally;
	uint64_t length = sample->chain_length;
	uint64_t skid = length ? sample->ip - (length > 1 ? sample->chain[1] : 0) : 0;
	uint64_t event = (uint64_t)item->event->index << 32 | sample->cpumode << 1 | !length;
	uint64_t ids = (uint64_t)(sample->origin.pid & tally->pid_mask) << 32 |
		       (uint32_t)(sample->origin.tid & tally->tid_mask);
	uint64_t cpu = sample->origin.cpu & tally->cpu_mask;
	uint32_t slot = (uint32_t)sample->origin.tid * 8 + item->event->index * 2 + sample->cpumode;
	struct setting *known = &maker->settings[slot % SETTING_SLOTS];
	if (G_UNLIKELY(item->task != known->task || skid != known->skid || event != known->event ||
		       ids != known->ids || cpu != known->cpu)) {
		*known = (struct setting){ item->task, skid, event, ids, .cpu = cpu };
		hash_setting(known);
	}
	return known->hash;
}

static inline XXH128_hash_t hash_of_code(const struct glance *sample)
{
	uint64_t ip = sample->ip;
	return sample->chain_length ? XXH3_128bits_withSeed(sample->chain, 8 * sample->chain_length,
							    SEED_OF_CODE)
				    : XXH3_128bits_withSeed(&ip, sizeof(ip), SEED_OF_CODE);
}

static inline XXH128_hash_t combine(XXH128_hash_t a, XXH128_hash_t b)
{
	return (XXH128_hash_t){ a.low64 ^ b.low64, a.high64 ^ b.high64 };
}

__attribute__((flatten)) bool key_maker_make(struct key_maker *maker, const struct chunk_item *item,
					     struct keyed_sample *ret)
{
	struct glance sample;
	if (item->record->type != PERF_RECORD_SAMPLE || !item->event || item->settled ||
	    !(glance_at_plain(item->event, item->record, &sample) ||
	      glance_at_large(maker->tally, item, &sample) || glance_at_any(item, &sample)))
		return false;
	if (!maker->tally->wants_stacks)
		sample.chain_length = 0;
	XXH128_hash_t hash = combine(hash_of_setting(maker, item, &sample), hash_of_code(&sample));
	if (maker->tally->has_labels[item->event->index])
		hash = combine(hash, XXH3_128bits_withSeed(sample.raw.data, sample.raw.size,
							   SEED_OF_PAYLOAD));
	*ret = (struct keyed_sample){
		item, sample.origin.time, sample.period, { hash.high64, (uint32_t)hash.low64 }
	};
	return true;
}
