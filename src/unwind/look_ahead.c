#include "unwind/look_ahead.h"

#include "base/pages.h"
#include "unwind/sites/contexts.h"

#define FEWEST_EARLY_WALKS 4 // Fewer would not hide each other's waits.
#define MOST_ITEMS (4 * MOST_EARLY_WALKS)
#define LONGEST_PAUSE 1024

// Among a sample's registers.
struct register_places {
	const struct arch *arch;
	uint64_t mask;
	uint8_t pc, sp, fp;
	bool are_known;
};

struct look_ahead {
	struct site_cache *cache;
	const struct arch *const *arches;
	struct early_limits limits;
	struct register_places places; // Of the last sample.

	uint64_t chunk_serial;
	size_t seen; // The items of that chunk before this one have had their turn.
	uint32_t count, next, used;
	uint32_t pause, next_pause;	    // In samples.
	uint32_t numbers[MOST_EARLY_WALKS]; // Of the walks' items.
	struct call_cache calls;
	struct early_walk walks[MOST_EARLY_WALKS];
};

struct look_ahead *look_ahead_create(struct site_cache *cache, const struct arch *const *arches,
				     struct early_limits limits)
{
	struct look_ahead *ahead = pages_alloc(sizeof(*ahead));
	memset(ahead, 0, offsetof(struct look_ahead, walks));
	ahead->cache = cache;
	ahead->arches = arches;
	ahead->limits = limits;
	return ahead;
}

static bool find_place(uint64_t mask, unsigned bit, uint8_t *ret)
{
	*ret = (uint8_t)__builtin_popcountll(mask & ((1ULL << bit) - 1));
	return mask >> bit & 1;
}

static const struct register_places *places_in(struct look_ahead *ahead, const struct event *layout,
					       uint64_t abi)
{
	struct register_places *places = &ahead->places;
	const struct arch *arch = ahead->arches[abi];
	uint64_t mask = layout->attr.sample_regs_user;
	if (G_LIKELY(places->arch == arch && places->mask == mask))
		return places;
	*places = (struct register_places){ .arch = arch, .mask = mask };
	places->are_known = arch && arch->word_size == sizeof(uint64_t) &&
			    find_place(mask, arch->pc_bit, &places->pc) &&
			    find_place(mask, arch->register_bits[arch->sp], &places->sp) &&
			    find_place(mask, arch->register_bits[arch->fp], &places->fp);
	return places;
}

static bool set_up(struct look_ahead *ahead, const struct chunk_item *item, struct early_walk *ret)
{
	struct sample sample;
	if (item->record->type != PERF_RECORD_SAMPLE || !item->event ||
	    !event_has_stack_copies(item->layout) ||
	    !sample_decode(item->layout, item->record, &sample) || !sample.registers ||
	    sample.register_abi > PERF_SAMPLE_REGS_ABI_64)
		return false;
	const struct register_places *places = places_in(ahead, item->layout, sample.register_abi);
	if (!places->are_known)
		return false;
	uint64_t sp = sample.registers[places->sp];
	ret->pc = &sample.registers[places->pc];
	ret->sp = sp;
	ret->fp = &sample.registers[places->fp];
	ret->address_mask = places->arch->address_mask;
	ret->copy.bytes = sample.stack;
	ret->copy.start = sp;
	ret->copy.is_full = sample.stack_is_full;
	ret->context = context_of_cpumode(item->task, PERF_RECORD_MISC_USER);
	return true;
}

static void walk_from(struct look_ahead *ahead, const struct chunk_item *first)
{
	struct chunk_reader reader = { first->chunk, first->number };
	struct chunk_item items[MOST_EARLY_WALKS];
	for (size_t count;
	     reader.next < (size_t)first->number + MOST_ITEMS &&
	     (count = chunk_next_items(&reader, items, MOST_EARLY_WALKS - ahead->count));)
		for (size_t i = 0; i < count; i++)
			if (set_up(ahead, &items[i], &ahead->walks[ahead->count]))
				ahead->numbers[ahead->count++] = items[i].number;
	ahead->chunk_serial = chunk_serial(first->chunk);
	ahead->seen = reader.next;
	if (ahead->count < FEWEST_EARLY_WALKS)
		ahead->count = 0;
	early_walks_run(ahead->walks, ahead->count, ahead->cache, &ahead->calls, ahead->limits);
}

// Early walks do not pay where a filter takes few of the samples, or where most give up.
static void drop_walks(struct look_ahead *ahead)
{
	if (ahead->used < ahead->count / 3) {
		ahead->pause = ahead->next_pause;
		ahead->next_pause = MIN(2 * ahead->pause + MOST_EARLY_WALKS, LONGEST_PAUSE);
	} else if (ahead->count) {
		ahead->next_pause = 0;
	}
	ahead->count = ahead->next = ahead->used = 0;
}

const struct early_walk *look_ahead_take(struct look_ahead *ahead, const struct chunk_item *item)
{
	if (item->number >= ahead->seen || chunk_serial(item->chunk) != ahead->chunk_serial) {
		drop_walks(ahead);
		if (ahead->pause) {
			ahead->pause--;
			return NULL;
		}
		walk_from(ahead, item);
	}
	while (ahead->next < ahead->count && ahead->numbers[ahead->next] < item->number)
		ahead->next++;
	if (ahead->next == ahead->count || ahead->numbers[ahead->next] != item->number ||
	    !ahead->walks[ahead->next].has_ended)
		return NULL;
	ahead->used++;
	return &ahead->walks[ahead->next];
}
