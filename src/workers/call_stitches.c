#include "workers/call_stitches.h"

#include "base/containers/hash_index.h"
#include "ingest/chunk_spans.h"
#include "ingest/header/chain_traits.h"
#include "workers/preview.h"

#define NO_SLOT UINT64_MAX

// Stacks share their older calls.
struct call {
	uint64_t from, to;
	const struct call *caller;
};

// What a worker hands on of a sample. Its branches follow.
struct ring {
	uint64_t time, latest_slot, count;
	int64_t tid;
};

struct last_stack {
	struct ring ring;
	const struct call *latest;
};

struct stitch {
	uint64_t time;
	int64_t tid;
	const struct call *beyond;
};

struct call_stitches {
	struct sink sink;
	uint32_t ring_size;
	GHashTable *last;     // From a tid to its struct last_stack.
	GHashTable *stitches; // A set of struct stitch.
	struct arena arena;
};

static bool tells_slots(const struct event *event)
{
	return event_has_call_branches(event) && event_has(event, PERF_SAMPLE_TID) &&
	       event_has(event, PERF_SAMPLE_TIME) &&
	       event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX;
}

static guint hash_stitch(const void *key)
{
	return hash_u64(((const struct stitch *)key)->time);
}

static gboolean is_same_sample(const void *left, const void *right)
{
	const struct stitch *a = left, *b = right;
	return a->time == b->time && a->tid == b->tid;
}

static void pick_rings(struct sink *sink G_GNUC_UNUSED, unsigned worker G_GNUC_UNUSED,
		       const struct chunk *chunk, struct buffer *out)
{
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		struct sample sample;
		if (!chunk_item_sample(&item, &sample) || item.is_repeat ||
		    !tells_slots(item.layout))
			continue;
		struct ring ring = { sample.origin.time, NO_SLOT, sample.branch_count,
				     sample.origin.tid };
		if (ring.count) // That word comes right before them.
			ring.latest_slot = ((const unaligned_u64 *)sample.branches)[-1];
		buffer_append(out, &ring, sizeof(ring));
		buffer_append(out, sample.branches, ring.count * sizeof(struct branch));
	}
}

// The call of the stack before that is still the oldest in the ring, if any.
static const struct call *find_overlap(const struct last_stack *last, const struct ring *ring,
				       const struct branch *oldest, uint64_t size)
{
	if (ring->latest_slot >= size || last->ring.latest_slot >= size || ring->count > size)
		return NULL;
	uint64_t slot = (ring->latest_slot + size - (ring->count - 1)) % size;
	uint64_t depth = (last->ring.latest_slot + size - slot) % size;
	if (depth >= last->ring.count)
		return NULL;
	const struct call *call = last->latest;
	while (depth--)
		call = call->caller;
	return call->from == oldest->from && call->to == oldest->to ? call : NULL;
}

static void follow(struct call_stitches *all, const struct ring *ring,
		   const struct branch *branches)
{
	struct last_stack *last = g_hash_table_lookup(all->last, GINT_TO_POINTER(ring->tid));
	if (!last) {
		last = ARENA_NEW(&all->arena, struct last_stack, 1);
		*last = (struct last_stack){ 0 };
		g_hash_table_insert(all->last, GINT_TO_POINTER(ring->tid), last);
	}
	uint64_t left = ring->count;
	const struct call *top =
		left ? find_overlap(last, ring, &branches[left - 1], all->ring_size) : NULL;
	if (top && top->caller) {
		const struct stitch stitch = { ring->time, ring->tid, top->caller };
		g_hash_table_add(all->stitches, arena_copy(&all->arena, &stitch, sizeof(stitch)));
	}
	for (left -= top != NULL; left--;) {
		const struct call call = { branches[left].from, branches[left].to, top };
		top = arena_copy(&all->arena, &call, sizeof(call));
	}
	*last = (struct last_stack){ *ring, top };
}

static struct error *follow_rings(struct sink *sink, const struct buffer *picked)
{
	for (struct cursor c = cursor_over(picked->data, picked->size); cursor_left(&c);) {
		const struct ring *ring = cursor_take(&c, 1, sizeof(*ring));
		follow(CONTAINER_OF(sink, struct call_stitches, sink), ring,
		       cursor_take(&c, ring->count, sizeof(struct branch)));
	}
	return NULL;
}

struct error *call_stitches_create(const struct recording *recording, struct call_stitches **ret)
{
	bool has_slots = false;
	for (size_t i = 0; i < recording->events.all.count; i++)
		has_slots |= tells_slots(&recording->events.all.items[i]);
	*ret = NULL;
	if (!has_slots) {
		warnings_add(
			recording->run->warnings, WARNING_NOTICE,
			"%s does nothing for %s, which has no LBR call stacks with their slots",
			setting_name(SETTING_STITCH_CALLS), recording->name);
		return NULL;
	}
	struct call_stitches *all = g_new(struct call_stitches, 1);
	*all = (struct call_stitches){
		.sink = { CHUNKS_IN_TIME_ORDER, .consume = pick_rings, .write = follow_rings },
		.ring_size = recording_chain_traits(recording).lbr_size,
		.last = g_hash_table_new(NULL, NULL),
		.stitches = g_hash_table_new(hash_stitch, is_same_sample),
	};
	*ret = all;
	return preview_feed(recording, &all->sink, setting_name(SETTING_STITCH_CALLS));
}

void call_stitches_destroy(struct call_stitches *stitches)
{
	g_hash_table_unref(stitches->last);
	g_hash_table_unref(stitches->stitches);
	arena_deinit(&stitches->arena);
	g_free(stitches);
}

void call_stitches_apply(const struct call_stitches *stitches, const struct chunk_item *item,
			 struct sample *sample)
{
	const struct stitch wanted = { sample->origin.time, .tid = sample->origin.tid };
	const struct stitch *stitch = g_hash_table_lookup(stitches->stitches, &wanted);
	if (!stitch || !sample->chain_holds_calls)
		return;
	uint64_t length = sample->chain_length, more = 0;
	for (const struct call *call = stitch->beyond; call && more < LARGEST_MAX_STACK;
	     call = call->caller)
		more++;
	uint64_t *chain = ARENA_NEW(item->chunk->chains, uint64_t, length + more);
	memcpy(chain, sample->chain, length * sizeof(*chain));
	for (const struct call *call = stitch->beyond; more--; call = call->caller)
		chain[length++] = call->from;
	sample->chain = chain;
	sample->chain_length = length;
}
