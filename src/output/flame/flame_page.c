#include "output/flame/flame_page.h"

#include <math.h>

#include "base/advice.h"
#include "output/flame/page_columns.h"
#include "output/flame/stack_starts.h"
#include "output/text/json_values.h"
#include "profile/trees/track_tallies.h"

// Beyond these, a page takes more than a moment to open or to redraw.
#define MOST_NODES 2000000
#define MOST_TALLIES 3000000
#define MOST_TRACKS 4096
#define MOST_SLOTS 1200

#define AMPLE_SLOTS 200
#define LEAST_SLOTS 16
#define UNKNOWN_EXCESS 1.25
#define DATA_MARK "<!-- data -->\n"

// src/output/flame/page/index.html, with its style and script put in by make/page.mk.
static const unsigned char page_template[] = {
#include "page_template.inc"
	0
};

struct page {
	struct pool *pool;
	struct flame_tree *tree;
	struct tracks *tracks;
	size_t most_tracks;
	double least_share; // That a call path needs in order not to be folded.
};

// The type Starts in page/data.js.
static json_t *describe_starts(const struct flame_tree *tree, uint32_t root)
{
	if (!tree->profiles[SIDE_BASE])
		return json_null();
	SCOPED(stack_starts_destroy) struct stack_starts *starts = stack_starts_create(tree);
	json_t *threads = json_array();
	for (uint32_t node = root + 1;
	     node < tree->stacks.node_count && tree->stacks.nodes[node].depth; node++)
		if (tree->stacks.nodes[node].depth == 1 && first_frames_differ(starts, node))
			json_array_append_new(threads,
					      json_string(flame_tree_label(tree, node)->name));
	return json_pack("{sb sb so}", "framesDiffer", first_frames_differ(starts, root),
			 "namesDiffer", thread_names_differ(starts, root), "threads", threads);
}

static uint32_t root_of(const struct stack_tree *stacks, uint32_t node)
{
	while (stacks->nodes[node].depth)
		node = stacks->nodes[node].parent;
	return node;
}

static json_t *describe_events(const struct flame_tree *tree)
{
	const struct profile *profile = tree->profiles[SIDE_SHOWN];
	json_t *events = json_array();
	for (uint32_t root = tree->stacks.node_count; root;) {
		root = root_of(&tree->stacks, root - 1);
		if (!tree->total[SIDE_SHOWN][root])
			continue;
		const struct label *label = flame_tree_label(tree, root);
		const struct profile_event *event = &profile->events[label->event];
		json_array_insert_new(events, 0,
				      json_pack("{si ss sI sb sf sf so}", "id", (int)label->event,
						"name", label->name, "root", (json_int_t)root,
						"countsTime", event->counts_time,
						"unfilteredPeriod", (double)event->period,
						"lostSamples", (double)event->lost_samples,
						"starts", describe_starts(tree, root)));
	}
	return events;
}

// The type Summary in page/data.js.
static json_t *describe(const struct page *page, const struct page_options *options)
{
	json_t *kinds = json_array();
	for (enum label_kind kind = 0; kind < LABEL_KIND_COUNT; kind++)
		json_array_append_new(kinds, json_string(label_kind_name(kind)));
	const struct tracks *tracks = page->tracks;
	return json_pack("{so so so so sf sf sI sf}", "title", json_text(options->title), "base",
			 json_text(options->base_title), "kinds", kinds, "events",
			 describe_events(page->tree), "start", (double)tracks->start, "slotSize",
			 (double)tracks->slot_size, "slotCount",
			 (json_int_t)(tracks->span ? tracks->span / tracks->slot_size + 1 : 0),
			 "leastShare", page->least_share);
}

static void coarsen(struct page *page, uint32_t most_nodes, uint64_t slots_per_slot)
{
	g_autofree uint32_t *moves = NULL;
	if (most_nodes < page->tree->stacks.node_count)
		page->least_share = flame_tree_thin(page->tree, most_nodes, &moves);
	tracks_coarsen(page->pool, page->tracks,
		       &(struct coarsening){ moves, slots_per_slot, page->most_tracks });
}

// Gives up detail, the more the larger the `excess`: that of time first, as it costs no call path.
// False if none was left.
static bool shrink(struct page *page, double excess)
{
	uint64_t slots = page->tracks->span / page->tracks->slot_size;
	if (slots > AMPLE_SLOTS) {
		coarsen(page, UINT32_MAX, 5);
		return true;
	}
	uint32_t nodes = page->tree->stacks.node_count;
	size_t most_tracks = page->most_tracks;
	bool has_slots_to_spare = slots >= 2 * LEAST_SLOTS;
	page->most_tracks = MAX(most_tracks / 2, 1);
	coarsen(page, (uint32_t)(nodes / fmin(1.5 * excess, 8)), has_slots_to_spare ? 2 : 1);
	return has_slots_to_spare || page->most_tracks < most_tracks ||
	       page->tree->stacks.node_count < nodes;
}

// Tallying gives up once there are too many, so that they never fill the memory.
static void fit_tallies(struct page *page)
{
	struct tracks *tracks = page->tracks;
	for (bool can_shrink = true;;) {
		if (!tracks->is_tallied)
			tracks_tally(page->pool, tracks, can_shrink ? MOST_TALLIES : SIZE_MAX);
		double excess = tracks->is_tallied ? (double)tracks->tallies.count / MOST_TALLIES
						   : UNKNOWN_EXCESS;
		if (excess <= 1 || !can_shrink)
			return;
		can_shrink = shrink(page, excess);
	}
}

static void append_page(struct page *page, const struct page_options *options, struct buffer *out)
{
	const char *template = (const char *)page_template, *mark = strstr(template, DATA_MARK);
	json_t *summary = describe(page, options);
	buffer_append(out, template, (size_t)(mark - template));
	page_columns_append(page->pool, page->tree, page->tracks, summary, out);
	buffer_append_string(out, mark + strlen(DATA_MARK));
	json_decref(summary);
}

struct error *flame_page_append(struct pool *pool, struct flame_tree *tree,
				const struct page_options *options, struct buffer *out)
{
	SCOPED(tracks_destroy)
	struct tracks *tracks = tracks_create(pool, tree->profiles[SIDE_SHOWN],
					      tree->stacks.node_of_stack, MOST_SLOTS);
	struct page page = {
		.pool = pool, .tree = tree, .tracks = tracks, .most_tracks = MOST_TRACKS
	};
	if (tree->stacks.node_count > MOST_NODES || tracks->list.count > MOST_TRACKS)
		coarsen(&page, MOST_NODES, 1);
	fit_tallies(&page);
	for (size_t start = out->size;; out->size = start) {
		append_page(&page, options, out);
		size_t size = out->size - start;
		if (size <= options->most_bytes)
			return NULL;
		if (!shrink(&page, (double)size / (double)options->most_bytes))
			return error_format("the page takes at least %zu bytes%s", size,
					    advice_text(ADVICE_RAISE_PAGE_SIZE));
	}
}
