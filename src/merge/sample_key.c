#include "merge/sample_key.h"

#include "dimension/sample_fields.h"
#include "ingest/format/plain_sample.h"
#include "ingest/format/record_prefetch.h"
#include "merge/tally.h"

#define SETTING_SLOTS 64

// Of a key's words.
enum {
	PLACE_OF_SETTING,
	PLACE_OF_START = PLACE_OF_SETTING + 4,
	PLACE_OF_BODY = PLACE_OF_START + 4,
};

// Every sample starts with fields of one word. The rest is its body: the chain, the payload and so
// on.
enum body {
	BODY_IGNORED, // Then it need not even come from memory.
	BODY_PLAIN,   // It counts whole, and equal bytes need no decoding.
	BODY_DECODED,
};

// What the samples of one thread and event have in common. A chunk has few.
struct setting {
	const struct task_view *task; // Lives as long as the chunk.
	const struct event *event;
	key_sum sum;
	enum body body;
	bool is_admitted;
};

struct key_maker {
	const struct tally *tally;
	const uint64_t *salts;
	uint64_t ids_mask, cpu_mask;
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
	maker->salts = key_salts();
	maker->ids_mask = (uint64_t)(uint32_t)tally->tid_mask << 32 | (uint32_t)tally->pid_mask;
	maker->cpu_mask = tally->cpu_mask;
	return maker;
}

static enum body body_of(const struct tally *tally, const struct event *event)
{
	bool has_labels = tally->has_labels[event->index];
	if (event->plain.size) {
		bool counts = event_has(event, PERF_SAMPLE_CALLCHAIN)
				      ? tally->wants_stacks
				      : has_labels && event_has(event, PERF_SAMPLE_RAW);
		return counts ? BODY_PLAIN : BODY_IGNORED;
	}
	return tally->wants_stacks || has_labels || event_has_sleep_in_raw(event) ? BODY_DECODED
										  : BODY_IGNORED;
}

__attribute__((noinline)) static struct setting make_setting(const struct key_maker *maker,
							     const struct chunk_item *item)
{
	const struct task_view *task = item->task;
	const uint64_t words[PLACE_OF_START - PLACE_OF_SETTING] = {
		(uint64_t)item->event->index << 32 | task->name->index,
		address_space_serial(task->user),
		address_space_serial(task->kernel),
		address_space_serial(task->before_exec),
	};
	return (struct setting){
		task,
		item->event,
		key_words(maker->salts + PLACE_OF_SETTING, words, G_N_ELEMENTS(words)),
		body_of(maker->tally, item->event),
		selector_admits_event(maker->tally->selector, item->event),
	};
}

static inline const struct setting *setting_of(struct key_maker *maker,
					       const struct chunk_item *item)
{
	size_t slot = (uintptr_t)item->task / 16 + (size_t)item->event->index * 13;
	struct setting *known = &maker->settings[slot % SETTING_SLOTS];
	if (G_UNLIKELY(known->task != item->task || known->event != item->event))
		*known = make_setting(maker, item);
	return known;
}

static inline key_sum sum_of_start(const struct key_maker *maker, struct origin origin, uint64_t ip,
				   unsigned cpumode)
{
	const uint64_t *salts = maker->salts + PLACE_OF_START;
	uint64_t ids = (uint64_t)(uint32_t)origin.tid << 32 | (uint32_t)origin.pid;
	return key_pair(salts, ids & maker->ids_mask, ip) +
	       key_pair(salts + 2, origin.cpu & maker->cpu_mask, cpumode);
}

static inline struct keyed_sample with_key(const struct chunk_item *item, uint64_t time,
					   uint64_t period, key_sum sum)
{
	return (struct keyed_sample){ item, time, (uint32_t)period,
				      period <= UINT32_MAX ? key_of_sum(sum) : NO_KEY };
}

static inline struct keyed_sample without_key(const struct chunk_item *item)
{
	return (struct keyed_sample){ item, .key = NO_KEY };
}

static key_sum sum_of_body(const uint64_t *salts, const unaligned_u64 *chain, size_t length,
			   struct bytes raw)
{
	uint64_t last_bytes = 0;
	for (size_t at = raw.size - raw.size % 8; at < raw.size; at++)
		last_bytes = last_bytes << 8 | raw.data[at];
	return key_pair(salts, length << 32 | raw.size, last_bytes) +
	       key_words(salts + 2, chain, length) +
	       key_words(salts + 3 + length, (const void *)raw.data, raw.size / 8);
}

__attribute__((noinline, flatten)) static struct keyed_sample
key_by_decoding(const struct key_maker *maker, const struct setting *setting,
		const struct chunk_item *item)
{
	const struct tally *tally = maker->tally;
	struct sample sample;
	if (event_has_call_branches(item->event) || !chunk_item_sample(item, &sample) ||
	    sample.registers)
		return without_key(item);
	key_sum body = sum_of_body(maker->salts + PLACE_OF_BODY, sample.chain,
				   tally->wants_stacks ? sample.chain_length : 0,
				   tally->has_labels[item->event->index] ? sample.raw
									 : (struct bytes){ 0 });
	return with_key(item, sample.origin.time, sample.period,
			setting->sum + body +
				sum_of_start(maker, sample.origin, sample.ip, sample.cpumode));
}

// The scan has found each sample sound that has an event.
static inline struct keyed_sample key_item(const struct key_maker *maker,
					   const struct setting *setting,
					   const struct chunk_item *item)
{
	const struct record *record = item->record;
	const struct event *event = item->event;
	const struct plain_layout *layout = &event->plain;
	if (G_UNLIKELY(record->type != PERF_RECORD_SAMPLE || item->settled))
		return without_key(item);
	if (G_UNLIKELY(setting->body == BODY_DECODED))
		return key_by_decoding(maker, setting, item);
	struct origin origin = plain_sample_origin(event, record);
	key_sum sum =
		setting->sum + sum_of_start(maker, origin, plain_sample_word(record, layout->ip, 0),
					    record_cpumode(record));
	if (setting->body == BODY_PLAIN) {
		if (G_UNLIKELY(record->size % 8 || record->size < layout->size + layout->tail))
			return without_key(item);
		// From the word that has the length of the chain or payload on.
		size_t first = (layout->size - 1u) / 8, end = (record->size - layout->tail) / 8u;
		sum += key_words(maker->salts + PLACE_OF_BODY,
				 (const unaligned_u64 *)record + first, end - first);
	}
	return with_key(item, origin.time,
			plain_sample_word(record, layout->period, event->attr.sample_period), sum);
}

// Of large records, keys need no more.
static const struct chunk_item *prefetch_starts(const struct chunk_item *item,
						const struct chunk_item *end)
{
	for (; item < end; item++) {
		prefetch(item->record);
		prefetch((const char *)item->record + CACHE_LINE - 1);
	}
	return end;
}

size_t key_maker_make(struct key_maker *maker, const struct chunk_item *items, size_t count,
		      const struct key_cache *cache, struct keyed_sample *restrict ret)
{
	struct keyed_sample *next = ret;
	for (const struct chunk_item *item = items, *fetched = items; item < items + count;
	     item++) {
		if (G_LIKELY(item->record->size <= LARGEST_STREAMED_RECORD))
			prefetch_stream(item->record);
		else if (item >= fetched)
			fetched = prefetch_starts(item, items + count);
		if (G_UNLIKELY(!item->event))
			continue;
		const struct setting *setting = setting_of(maker, item);
		if (!setting->is_admitted)
			continue;
		*next = key_item(maker, setting, item);
		key_cache_prefetch(cache, next++->key);
	}
	return (size_t)(next - ret);
}
