// A space is a stack of layers, each a sorted array that hides what lies below it. A new mapping
// is a layer of one, merged downwards while the layer below is not much larger. So there are
// O(log n) layers, n changes copy O(n log n) entries, and every earlier space stays intact.
#include "ingest/timeline/address_space.h"

#include "base/reference.h"
#include "base/search.h"

#define ALWAYS_MERGED 4 // Layers this small are cheaper to copy than to search.
#define MOST_SPARE 16	// To give back fewer entries is not worth a copy.

struct address_space {
	reference_count references;
	uint64_t serial;
	struct address_space *below;
	size_t count;
	struct mapping mappings[]; // Sorted, disjoint and not empty.
};

static struct address_space *layer_create(size_t capacity, struct address_space *below)
{
	static atomic_uint_least64_t last_serial; // Orders nothing: it only hands out numbers.
	struct address_space *layer = g_malloc(sizeof(*layer) + capacity * sizeof(struct mapping));
	atomic_init(&layer->references, 1);
	layer->serial = atomic_fetch_add_explicit(&last_serial, 1, memory_order_relaxed) + 1;
	layer->below = address_space_ref(below);
	layer->count = 0;
	return layer;
}

static void layer_append(struct address_space *layer, struct mapping mapping)
{
	// A hole in the lowest layer has nothing to hide.
	if (mapping.start < mapping.end && (mapping.module || layer->below))
		layer->mappings[layer->count++] = mapping;
}

// Returns one layer that does the work of `top` and the one below it.
static struct address_space *merge_down(const struct address_space *top)
{
	const struct address_space *old = top->below;
	size_t capacity = 2 * top->count + old->count;
	struct address_space *merged = layer_create(capacity, old->below);
	size_t next_old = 0;
	uint64_t gap_start = 0;
	for (size_t i = 0; i <= top->count; i++) {
		uint64_t gap_end = i < top->count ? top->mappings[i].start : UINT64_MAX;
		for (; next_old < old->count; next_old++) {
			struct mapping visible = old->mappings[next_old];
			bool goes_on = visible.end > gap_end;
			visible.start = MAX(visible.start, gap_start);
			visible.end = MIN(visible.end, gap_end);
			layer_append(merged, visible);
			if (goes_on)
				break;
		}
		if (i < top->count) {
			layer_append(merged, top->mappings[i]);
			gap_start = top->mappings[i].end;
		}
	}
	if (capacity - merged->count <= MOST_SPARE)
		return merged;
	return g_realloc(merged, sizeof(*merged) + merged->count * sizeof(struct mapping));
}

struct address_space *address_space_with(struct address_space *space, struct mapping mapping)
{
	struct address_space *top = layer_create(1, space);
	layer_append(top, mapping);
	while (top->below && top->below->count <= MAX(2 * top->count, ALWAYS_MERGED)) {
		struct address_space *merged = merge_down(top);
		address_space_unref(top);
		top = merged;
	}
	return top;
}

struct address_space *address_space_ref(struct address_space *space)
{
	if (space)
		reference_take(&space->references);
	return space;
}

void address_space_unref(struct address_space *space)
{
	while (space && reference_drop(&space->references)) {
		struct address_space *below = space->below;
		g_free(space);
		space = below;
	}
}

void address_space_move_modules(struct address_space *space, struct module_table *table)
{
	for (struct address_space *layer = space; layer; layer = layer->below)
		for (struct mapping *at = layer->mappings; at < layer->mappings + layer->count;
		     at++)
			at->module = at->module ? module_table_intern(table, at->module) : NULL;
}

uint64_t address_space_serial(const struct address_space *space)
{
	return space ? space->serial : 0;
}

static size_t first_ending_after(const struct address_space *layer, uint64_t address)
{
	return PARTITION_POINT(i, 0, layer->count, layer->mappings[i].end <= address);
}

struct mapping address_space_find(const struct address_space *space, uint64_t address)
{
	struct mapping found = { .end = UINT64_MAX };
	for (const struct address_space *layer = space; layer; layer = layer->below) {
		size_t at = first_ending_after(layer, address);
		const struct mapping *next = &layer->mappings[at];
		if (at < layer->count && next->start <= address)
			return (struct mapping){ MAX(next->start, found.start),
						 MIN(next->end, found.end), next->bias,
						 next->module };
		if (at < layer->count)
			found.end = MIN(found.end, next->start);
		if (at > 0)
			found.start = MAX(found.start, next[-1].end);
	}
	return found;
}

bool address_space_touches(const struct address_space *space, uint64_t start, uint64_t end)
{
	for (const struct address_space *layer = space; layer; layer = layer->below) {
		size_t at = first_ending_after(layer, start);
		if (at < layer->count && layer->mappings[at].start < end)
			return true;
	}
	return false;
}
