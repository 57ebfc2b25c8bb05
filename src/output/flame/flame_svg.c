#include "output/flame/flame_svg.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "output/flame/short_names.h"
#include "output/flame/stack_starts.h"
#include "profile/waits/waiting_code.h"

// In pixels.
#define WIDTH 1200
#define MARGIN 12
#define GRAPH_WIDTH (WIDTH - 2 * MARGIN)
#define HEADER_HEIGHT 80
#define ROW_HEIGHT 16
#define LEAST_BOX_WIDTH (GRAPH_WIDTH / 1000.0)
#define PADDING 3
#define LETTER_WIDTH 6.65 // Of 11-pixel monospace fonts.

#define FASTER 0x5b9bea
#define UNCHANGED 0xe6e4e0
#define SLOWER 0xee5f52

static const struct {
	uint32_t from, to; // A name picks a colour between them, so that neighbours stand apart.
	const char *legend;
} palette[LABEL_KIND_COUNT] = {
	[LABEL_USER] = { 0xf59e5b, 0xf9bd72, "user" },
	[LABEL_INLINED] = { 0xf8dc93, 0xfbe9b7, "inlined" },
	[LABEL_KERNEL] = { 0x86b6ee, 0xa0c8f4, "kernel" },
	[LABEL_KERNEL_INLINED] = { 0xc5ddf8, 0xd5e7fb, "kernel, inlined" },
	[LABEL_JIT] = { 0x86cf98, 0xa6dfae, "JIT" },
	[LABEL_THREAD] = { 0xd8dbe1, 0xd8dbe1, "thread" },
	[LABEL_INCOMPLETE] = { 0xdca6e6, 0xdca6e6, "incomplete stack" },
	[LABEL_EVENT] = { 0xc5c9d1, 0xc5c9d1, NULL },
	[LABEL_WAKER] = { 0x86cf98, 0xa6dfae, "the waker's stack" },
	[LABEL_RUNNING] = { 0xf59e5b, 0xf9bd72, "running" },
	[LABEL_RUNNABLE] = { 0xf0d83c, 0xf5e470, "waiting for a CPU" },
	[LABEL_SLEEPING] = { 0x86b6ee, 0xa0c8f4, "sleeping" },
	[LABEL_UNINTERRUPTIBLE] = { 0xee8088, 0xf3a0a6, "uninterruptible" },
	[LABEL_SLEEPING_UNSPLIT] = { 0x7fd0dc, 0x9cdde6, "sleeping or waiting for a CPU" },
	[LABEL_UNINTERRUPTIBLE_UNSPLIT] = { 0xd9a8a0, 0xe4bfb8,
					    "uninterruptible or waiting for a CPU" },
	[LABEL_SLEEPING_UNMEASURED] = { 0xa9aed0, 0xbdc1dd, "sleeping for an unmeasured time" },
	[LABEL_UNINTERRUPTIBLE_UNMEASURED] = { 0xc9a3bb, 0xd7b9cc,
					       "uninterruptible for an unmeasured time" },
	[LABEL_UNKNOWN_STATE] = { 0xb9b4ab, 0xc8c4bc, "unknown" },
};

struct box {
	uint32_t node;
	uint64_t start; // The period to its left.
};

struct picture {
	const struct flame_tree *tree;
	const struct profile_event *event;
	VECTOR(struct box) boxes;
	uint64_t total;
	uint32_t rows;
	size_t too_narrow;
	unsigned kinds;	      // A bit for each enum label_kind that is drawn.
	double widest_change; // Of a share.
	// Where call paths cannot be compared: why, and by label the change of its own share.
	const char *mismatch;
	double *self_changes;
	uint8_t *state_kinds; // By node, for wall-clock time: the kinds whose colours they take.
	struct short_names short_names; // By box.
	struct buffer *out;
};

static double share_of(const struct flame_tree *tree, enum side side, uint32_t node)
{
	const uint64_t *total = tree->total[side];
	return total[0] ? (double)total[node] / (double)total[0] : 0;
}

static double change_of(const struct picture *picture, uint32_t node)
{
	const struct flame_tree *tree = picture->tree;
	if (picture->mismatch)
		return picture->self_changes[tree->stacks.nodes[node].id];
	return share_of(tree, SIDE_SHOWN, node) - share_of(tree, SIDE_BASE, node);
}

static void choose_comparison(struct picture *picture)
{
	const struct flame_tree *tree = picture->tree;
	if (!tree->profiles[SIDE_BASE] || !picture->total)
		return;
	SCOPED(stack_starts_destroy) struct stack_starts *starts = stack_starts_create(tree);
	if (first_frames_differ(starts, 0))
		picture->mismatch = "the base's stacks start at other frames";
	else if (thread_names_differ(starts, 0))
		picture->mismatch = "the base's threads have other names";
	else
		return;
	picture->self_changes = g_new0(double, tree->labels->count);
	for (uint32_t node = 0; node < tree->stacks.node_count; node++)
		picture->self_changes[tree->stacks.nodes[node].id] +=
			(double)tree->self[SIDE_SHOWN][node] / (double)picture->total -
			(double)tree->self[SIDE_BASE][node] / (double)tree->total[SIDE_BASE][0];
}

// Code is coloured as the state that has most of its time, unless it is a waker's.
static void find_state_kinds(struct picture *picture)
{
	const struct flame_tree *tree = picture->tree;
	const struct profile *profile = tree->profiles[SIDE_SHOWN];
	if (tree->profiles[SIDE_BASE] || !profile_has(profile, DIMENSION(STATE)))
		return;
	const struct stack_node *nodes = tree->stacks.nodes;
	uint32_t count = tree->stacks.node_count;
	uint64_t(*times)[STATE_COUNT] = g_malloc0_n(count, sizeof(*times));
	for (size_t i = 0; i < profile->entry_count; i++)
		if (tree->stacks.node_of_stack[i] != NO_NODE)
			times[tree->stacks.node_of_stack[i]]
			     [profile_state(profile, profile->entries[i])] +=
				profile->entries[i]->period;
	uint8_t *kinds = picture->state_kinds = g_malloc(count);
	for (uint32_t node = count; node--;) {
		enum thread_state longest = 0;
		for (enum thread_state state = 0; state < STATE_COUNT; state++) {
			longest = times[node][state] > times[node][longest] ? state : longest;
			if (nodes[node].depth)
				times[nodes[node].parent][state] += times[node][state];
		}
		enum label_kind own = flame_tree_label(tree, node)->kind;
		kinds[node] = own < LABEL_THREAD ? LABEL_RUNNING + longest : own;
	}
	for (uint32_t node = 0; node < count; node++)
		if (nodes[node].depth && kinds[nodes[node].parent] == LABEL_WAKER)
			kinds[node] = LABEL_WAKER;
	g_free(times);
}

static enum label_kind kind_of(const struct picture *picture, uint32_t node)
{
	return picture->state_kinds ? picture->state_kinds[node]
				    : flame_tree_label(picture->tree, node)->kind;
}

static void lay_out(struct picture *picture)
{
	const struct flame_tree *tree = picture->tree;
	VECTOR(uint64_t) next_start = { 0 }; // By depth.
	*VECTOR_PUSH(&next_start) = 0;
	for (uint32_t node = 0; node < tree->stacks.node_count; node++) {
		uint32_t depth = tree->stacks.nodes[node].depth;
		uint64_t start = next_start.items[depth];
		next_start.items[depth] += tree->total[SIDE_SHOWN][node];
		next_start.count = depth + 1;
		*VECTOR_PUSH(&next_start) = start;
		if (share_of(tree, SIDE_SHOWN, node) * GRAPH_WIDTH < LEAST_BOX_WIDTH) {
			picture->too_narrow += tree->total[SIDE_SHOWN][node] > 0;
			continue;
		}
		*VECTOR_PUSH(&picture->boxes) = (struct box){ node, start };
		picture->rows = MAX(picture->rows, depth + 1);
		picture->kinds |= 1U << kind_of(picture, node);
		if (tree->profiles[SIDE_BASE])
			picture->widest_change =
				fmax(picture->widest_change, fabs(change_of(picture, node)));
	}
	g_free(next_start.items);
}

static void shorten_names(struct pool *pool, struct picture *picture)
{
	uint32_t *ids = g_new(uint32_t, picture->boxes.count);
	for (size_t i = 0; i < picture->boxes.count; i++)
		ids[i] = picture->tree->stacks.nodes[picture->boxes.items[i].node].id;
	picture->short_names =
		short_names_create(pool, picture->tree->labels, ids, picture->boxes.count);
	g_free(ids);
}

static uint32_t blend(uint32_t from, uint32_t to, double share)
{
	uint32_t colour = 0;
	for (unsigned shift = 0; shift < 24; shift += 8)
		colour |= (uint32_t)lround((from >> shift & 0xff) * (1 - share) +
					   (to >> shift & 0xff) * share)
			  << shift;
	return colour;
}

static uint32_t colour_of(const struct picture *picture, uint32_t node)
{
	const struct label *label = flame_tree_label(picture->tree, node);
	enum label_kind kind = kind_of(picture, node);
	if (!picture->tree->profiles[SIDE_BASE] || kind == LABEL_INCOMPLETE)
		return blend(palette[kind].from, palette[kind].to,
			     g_str_hash(label->name) % 11 / 10.0);
	double change = change_of(picture, node);
	return blend(UNCHANGED, change > 0 ? SLOWER : FASTER,
		     change != 0 ? sqrt(fabs(change) / picture->widest_change) : 0);
}

// Like printf, with every argument escaped.
G_GNUC_PRINTF(2, 3) static void append_markup(struct buffer *out, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
	va_end(arguments);
	buffer_append_string(out, markup);
}

// Cuts `text` to what fits in `columns`, and says whether all of it did.
static bool cut_to_fit(GString *text, size_t columns)
{
	size_t used = 0, cut = 0;
	for (const char *at = text->str; *at; at = g_utf8_next_char(at)) {
		cut = used < columns ? (size_t)(at - text->str) : cut;
		used += (size_t)character_columns(g_utf8_get_char(at));
		if (used > columns) {
			g_string_append(g_string_truncate(text, cut), "…");
			return false;
		}
	}
	return true;
}

static void append_caption(struct buffer *out, const char *name, const char *short_name, double x,
			   uint32_t y, double width)
{
	double columns = (width - 2 * PADDING) / LETTER_WIDTH;
	if (columns < 3)
		return;
	g_autoptr(GString) caption = g_string_new(name);
	for (const char *rest = short_name; !cut_to_fit(caption, (size_t)columns) && rest;) {
		g_string_replace(g_string_assign(caption, rest), SCOPE_END, "", 0);
		rest = strstr(rest + 1, SCOPE_END);
	}
	append_markup(out, "<text x=\"%.1f\" y=\"%u\">%s</text>", x + PADDING, y + ROW_HEIGHT - 5,
		      caption->str);
}

static void append_box(const struct picture *picture, const struct box *box)
{
	const struct flame_tree *tree = picture->tree;
	const struct label *label = flame_tree_label(tree, box->node);
	double share = share_of(tree, SIDE_SHOWN, box->node), width = share * GRAPH_WIDTH;
	double x = MARGIN + (double)box->start / (double)picture->total * GRAPH_WIDTH;
	uint32_t y = HEADER_HEIGHT + tree->stacks.nodes[box->node].depth * ROW_HEIGHT;
	append_markup(picture->out, "<g><title>%s (%" PRIu64 "%s, %.2f%%", label->name,
		      tree->total[SIDE_SHOWN][box->node], picture->event->counts_time ? " ns" : "",
		      100 * share);
	if (tree->profiles[SIDE_BASE])
		buffer_printf(picture->out, ", %+.2f points%s", 100 * change_of(picture, box->node),
			      picture->mismatch ? " in the function itself" : "");
	buffer_printf(picture->out,
		      ")</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"1.5\" "
		      "fill=\"#%06x\"/>",
		      x, y, width > 2 ? width - 0.5 : width, ROW_HEIGHT - 1,
		      colour_of(picture, box->node));
	append_caption(picture->out, label->name,
		       picture->short_names.items[box - picture->boxes.items].text, x, y, width);
	buffer_append_string(picture->out, "</g>\n");
}

// Returns where the next one starts.
static double append_key(struct buffer *out, double x, uint32_t colour, const char *text)
{
	append_markup(
		out,
		"<rect x=\"%.0f\" y=\"57\" width=\"10\" height=\"10\" rx=\"2\" fill=\"#%06x\"/>"
		"<text x=\"%.0f\" y=\"66\">%s</text>\n",
		x, colour, x + 14, text);
	return x + 30 + (double)strlen(text) * LETTER_WIDTH;
}

static void append_legend(const struct picture *picture)
{
	double x = MARGIN;
	unsigned kinds = picture->kinds;
	if (picture->tree->profiles[SIDE_BASE]) {
		g_autofree char *more =
			picture->mismatch
				? g_strdup_printf("larger by up to %.2f points (each function's "
						  "own share: paths differ, as %s)",
						  100 * picture->widest_change, picture->mismatch)
				: g_strdup_printf(
					  "larger share than in the base, by up to %.2f points",
					  100 * picture->widest_change);
		x = append_key(picture->out, x, FASTER, "smaller share");
		x = append_key(picture->out, x, UNCHANGED, "same");
		x = append_key(picture->out, x, SLOWER, more);
		kinds &= 1U << LABEL_INCOMPLETE;
	}
	for (enum label_kind kind = 0; kind < LABEL_KIND_COUNT; kind++) {
		if (kinds >> kind & 1 && palette[kind].legend)
			x = append_key(picture->out, x, palette[kind].from, palette[kind].legend);
	}
}

static void append_header(const struct picture *picture, uint32_t event, const char *title)
{
	const struct label_table *labels = picture->tree->labels;
	struct buffer *out = picture->out;
	uint32_t height = HEADER_HEIGHT + picture->rows * ROW_HEIGHT + MARGIN;
	g_autoptr(GString) heading = g_string_new(NULL);
	label_spell_text(title, heading);
	// Without a <title> up here, Chromium searches the whole file for one at every box.
	append_markup(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		"viewBox=\"0 0 %d %u\" font-family=\"Menlo,Consolas,'DejaVu Sans Mono',monospace\" "
		"font-size=\"11\" fill=\"#1d2026\">\n"
		"<title>%s</title>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text x=\"%d\" y=\"27\" font-family=\"sans-serif\" font-size=\"17\" "
		"font-weight=\"bold\">%s</text>\n"
		"<text x=\"%d\" y=\"46\" fill=\"#5b6270\">%s: %" PRIu64 "%s",
		WIDTH, height, WIDTH, height, heading->str, MARGIN, heading->str, MARGIN,
		labels->labels[labels->of_event[event]].name, picture->total,
		picture->event->counts_time ? " ns" : "");
	if (picture->total < picture->event->period)
		buffer_printf(out, ", the %.2f%% that the filters kept",
			      percent_of(picture->total, picture->event->period));
	if (picture->too_narrow)
		buffer_printf(
			out, ". Boxes under %.1f%% are left out (%zu), but count in their callers.",
			100 * LEAST_BOX_WIDTH / GRAPH_WIDTH, picture->too_narrow);
	buffer_append_string(out, "</text>\n");
}

void flame_svg_append(struct pool *pool, const struct flame_tree *tree, uint32_t event,
		      const char *title, struct buffer *out)
{
	struct picture picture = {
		.tree = tree,
		.event = &tree->profiles[SIDE_SHOWN]->events[event],
		.total = tree->stacks.node_count ? tree->total[SIDE_SHOWN][0] : 0,
		.out = out,
	};
	choose_comparison(&picture);
	find_state_kinds(&picture);
	lay_out(&picture);
	shorten_names(pool, &picture);
	append_header(&picture, event, title);
	append_legend(&picture);
	for (size_t i = 0; i < picture.boxes.count; i++)
		append_box(&picture, &picture.boxes.items[i]);
	buffer_append_string(out, "</svg>\n");
	short_names_deinit(&picture.short_names);
	g_free(picture.self_changes);
	g_free(picture.boxes.items);
	g_free(picture.state_kinds);
}
