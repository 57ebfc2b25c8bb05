#include "tui/listing_view.h"

#include <inttypes.h>

#include "base/search.h"
#include "tui/rows_view.h"
#include "tui/text_view.h"

#define NO_LINE SIZE_MAX
#define ARROW_WIDTH 3

struct listing_view {
	struct view view;
	struct hits *hits;
	bool owns_hits; // Else a view further down the stack does.
	struct listing *listing;
	bool shows_summary;
	GPtrArray *lines; // The listing's lines that are shown.
	GArray *trail;	  // Of uint64_t: the offsets of the jumps that were followed.
	char *wanted;	  // The last search, or NULL.
};

static struct listing_view *self_of(const struct view *view)
{
	return CONTAINER_OF(view, struct listing_view, view);
}

static struct listing_style *style_of(const struct view *view)
{
	return &view->browser->input.listing_style;
}

static size_t count(const struct view *view)
{
	return self_of(view)->lines->len;
}

static const struct listing_line *line_at(const struct view *view, size_t index)
{
	return self_of(view)->lines->pdata[index];
}

static void choose_lines(struct view *view)
{
	struct listing_view *self = self_of(view);
	GArray *all = self->shows_summary ? self->listing->summary : self->listing->lines;
	g_ptr_array_set_size(self->lines, 0);
	for (unsigned i = 0; i < all->len; i++) {
		struct listing_line *line = &g_array_index(all, struct listing_line, i);
		if (self->shows_summary || line->kind == LINE_INSTRUCTION ||
		    !style_of(view)->hide_source)
			g_ptr_array_add(self->lines, line);
	}
}

// The instruction that holds `offset`, which is within the function.
static size_t line_of_offset(const struct view *view, uint64_t offset)
{
	return PARTITION_POINT(i, 0, count(view), line_at(view, i)->offset <= offset) - 1;
}

static bool stays_inside(const struct view *view, const struct listing_line *line)
{
	const struct listing *listing = self_of(view)->listing;
	return line->has_target && line->target_offset - listing->offset < listing->size;
}

// Orders the lines that have samples, the hottest first.
static int compare_heat(const struct view *view, size_t a, size_t b)
{
	return COMPARE(line_at(view, b)->tally.period, line_at(view, a)->tally.period)
		       ?: COMPARE(a, b);
}

static bool is_sampled(const struct view *view, size_t index)
{
	const struct listing_line *line = line_at(view, index);
	return line->tally.period &&
	       (line->kind == LINE_INSTRUCTION || self_of(view)->shows_summary);
}

// The line that follows `from` in order of heat, or precedes it if `step` is -1; else NO_LINE.
static size_t next_by_heat(const struct view *view, size_t from, int step)
{
	size_t best = NO_LINE;
	for (size_t i = 0; i < count(view); i++)
		if (is_sampled(view, i) &&
		    (from == NO_LINE || step * compare_heat(view, from, i) < 0) &&
		    (best == NO_LINE || step * compare_heat(view, i, best) < 0))
			best = i;
	return best;
}

static void step_by_heat(struct view *view, size_t from, int step)
{
	size_t next = NO_LINE;
	if (from != NO_LINE && is_sampled(view, from))
		next = next_by_heat(view, from, step);
	if (next == NO_LINE)
		next = next_by_heat(view, NO_LINE, step);
	if (next == NO_LINE)
		browser_say(view->browser, "No sample fell in this function itself");
	else
		view_show_line(view, next);
}

static void go_to_hottest(struct view *view)
{
	step_by_heat(view, NO_LINE, 1);
}

static void go_to_cooler(struct view *view)
{
	step_by_heat(view, view->cursor, 1);
}

static char *offer_cooler(struct view *view)
{
	return self_of(view)->listing->tally.period ? g_strdup("Go to the next hottest line")
						    : NULL;
}

static void go_to_hotter(struct view *view)
{
	step_by_heat(view, view->cursor, -1);
}

static void relist(struct view *view, bool shows_summary)
{
	uint64_t offset = line_at(view, view->cursor)->offset;
	self_of(view)->shows_summary = shows_summary;
	choose_lines(view);
	view_show_line(view, shows_summary ? 0 : line_of_offset(view, offset));
}

static void toggle_source(struct view *view)
{
	style_of(view)->hide_source ^= true;
	relist(view, false);
}

static char *offer_source(struct view *view)
{
	return g_strdup(style_of(view)->hide_source ? "Show the source" : "Hide the source");
}

static void toggle_summary(struct view *view)
{
	if (self_of(view)->listing->summary->len)
		relist(view, !self_of(view)->shows_summary);
	else
		browser_say(view->browser, "No sample here has a known source line");
}

static char *offer_summary(struct view *view)
{
	if (!self_of(view)->listing->summary->len)
		return NULL;
	return g_strdup(self_of(view)->shows_summary ? "Show the instructions"
						     : "List the source lines, hottest first");
}

static void cycle_column(struct view *view)
{
	style_of(view)->column = (style_of(view)->column + 1) % COLUMN_KINDS;
}

static void toggle_whole_event(struct view *view)
{
	style_of(view)->of_whole_event ^= true;
}

static void toggle_by_samples(struct view *view)
{
	style_of(view)->by_samples ^= true;
}

static struct view *open_listing(struct browser *browser, struct hits *hits,
				 const struct module *module, uint64_t offset);

static void follow(struct view *view)
{
	struct listing_view *self = self_of(view);
	const struct listing_line *line = line_at(view, view->cursor);
	if (self->shows_summary) {
		relist(view, false);
	} else if (stays_inside(view, line)) {
		g_array_append_val(self->trail, line->offset);
		view_show_line(view, line_of_offset(view, line->target_offset));
	} else if (line->has_target) {
		struct view *callee = open_listing(view->browser, self->hits, self->listing->module,
						   line->target_offset);
		if (callee)
			view_show_line(callee, line_of_offset(callee, line->target_offset));
	} else {
		browser_press(view->browser, INPUT_RIGHT);
	}
}

static char *offer_follow(struct view *view)
{
	const struct listing_line *line = line_at(view, view->cursor);
	return line->has_target ? g_strconcat("Follow ", line->text, NULL) : NULL;
}

static bool back(struct view *view)
{
	GArray *trail = self_of(view)->trail;
	if (self_of(view)->shows_summary) {
		relist(view, false);
	} else if (trail->len) {
		view_show_line(
			view, line_of_offset(view, g_array_index(trail, uint64_t, trail->len - 1)));
		g_array_set_size(trail, trail->len - 1);
	} else {
		return false;
	}
	return true;
}

static char *origin_text(const struct view *view, const struct listing_line *line)
{
	struct buffer text = { 0 };
	listing_append_origin(&text, style_of(view), line->origin);
	return buffer_as_string(&text);
}

static void find(struct view *view, size_t skip, bool backwards)
{
	const char *wanted = self_of(view)->wanted;
	for (size_t i = skip; wanted && i < count(view) + skip; i++) {
		size_t index = (view->cursor + (backwards ? count(view) - i : i)) % count(view);
		const struct listing_line *line = line_at(view, index);
		g_autofree char *label = line->kind == LINE_SOURCE
						 ? origin_text(view, line)
						 : g_strdup_printf("%" PRIx64, line->address);
		if (search_matches(line->text, wanted) || search_matches(label, wanted)) {
			view_show_line(view, index);
			return;
		}
	}
	browser_say(view->browser, wanted ? "Not found" : "/ starts a search");
}

static void search(struct view *view, const char *text)
{
	g_clear_pointer(&self_of(view)->wanted, g_free);
	if (!*text)
		return;
	self_of(view)->wanted = g_strdup(text);
	find(view, 0, false);
}

static void find_next(struct view *view)
{
	find(view, 1, false);
}

static void find_previous(struct view *view)
{
	find(view, 1, true);
}

static void show_origin(struct view *view)
{
	const struct listing_line *line = line_at(view, view->cursor);
	g_autoptr(GString) text = g_string_new(line->text);
	for (uint32_t i = 0; i < line->origin->frame_count; i++) {
		const struct source_frame *frame = &line->origin->frames[i];
		g_string_append_printf(text, "\n\n%s %s\n    at %s:%" PRIu32,
				       i ? "inlined into" : "in", frame->name ?: "??",
				       frame->file ?: "??", frame->line);
	}
	text_view_open(view->browser, "Details", text->str);
}

static char *offer_origin(struct view *view G_GNUC_UNUSED)
{
	return g_strdup("Show where this code comes from");
}

static const struct binding bindings[] = {
	{ INPUT_ENTER, "Follow a jump or a call", follow, offer_follow },
	{ 'H', "Go to the hottest line", go_to_hottest, NULL },
	{ INPUT_TAB, "Go through the lines by heat", go_to_cooler, offer_cooler },
	{ INPUT_BACK_TAB, NULL, go_to_hotter, NULL },
	{ 's', "Show or hide the source", toggle_source, offer_source },
	{ 'l', "List the source lines, hottest first", toggle_summary, offer_summary },
	{ 'i', "Show the line in full, with all inlined functions", show_origin, offer_origin },
	{ 't', "Show percent, samples or period", cycle_column, NULL },
	{ 'p', "Flip between shares of the function and of all samples", toggle_whole_event, NULL },
	{ 'b', "Flip between shares of the period and of the count", toggle_by_samples, NULL },
	{ 'n', "Find the next match", find_next, NULL },
	{ 'N', "Find the previous match", find_previous, NULL },
	{ 0 },
};

static void draw_title(const struct view *view, struct pen *pen)
{
	const struct listing *listing = self_of(view)->listing;
	pen_printf(pen, STYLE_PLAIN, "%s in %s", listing->name, listing->module->short_name);
}

static void draw_heading(const struct view *view, struct pen *pen)
{
	const struct listing *listing = self_of(view)->listing;
	const struct listing_style *style = style_of(view);
	pen_printf(pen, STYLE_STRONG, " %*s", listing_column_width(style),
		   listing_column_title(style));
	if (listing->changed_source)
		pen_write(pen, STYLE_HOT, "  The source is newer than the binary.");
	pen_printf(pen, STYLE_FAINT, "  %" PRIu64 " samples of %s, percent: %s",
		   listing->tally.samples, listing->event->name, listing_share_kind(style));
}

// Joins the jump under the cursor to its target.
static const char *arrow_at(const struct view *view, size_t index)
{
	const struct listing_line *jump = line_at(view, view->cursor), *line = line_at(view, index);
	if (stays_inside(view, jump)) {
		size_t from = view->cursor, to = line_of_offset(view, jump->target_offset);
		if (index == to)
			return from < to ? "└→" : "┌→";
		if (index == from)
			return from < to ? "┌─" : "└─";
		if (index > MIN(from, to) && index < MAX(from, to))
			return "│";
	}
	if (!line->has_target)
		return "";
	return !stays_inside(view, line) ? " →" : line->target_offset > line->offset ? " ↓" : " ↑";
}

static void draw_source(const struct view *view, const struct listing_line *line, struct pen *pen)
{
	g_autofree char *origin = origin_text(view, line);
	pen_write(pen, STYLE_SOURCE, line->text);
	pen_skip(pen, *line->text ? 2 : 0);
	pen_write(pen, STYLE_FAINT, origin);
}

static void draw_line(const struct view *view, size_t index, struct pen *pen)
{
	const struct listing_view *self = self_of(view);
	const struct listing_line *line = line_at(view, index);
	enum style heat = style_of_share(listing_share(self->listing, style_of(view), line->tally));
	struct buffer amount = { 0 };
	if (line->tally.samples || line->tally.period)
		listing_append_amount(&amount, self->listing, style_of(view), line->tally);
	pen_skip(pen, 1);
	pen_write_field(pen,
			line->kind == LINE_SOURCE && !self->shows_summary ? STYLE_SOURCE : heat,
			buffer_as_string(&amount), listing_column_width(style_of(view)) + 1);
	buffer_deinit(&amount);
	pen_write_field(pen, STYLE_ACCENT, arrow_at(view, index),
			self->shows_summary ? 1 : ARROW_WIDTH);
	pen_scroll(pen, view->scroll);
	if (line->kind == LINE_SOURCE) {
		draw_source(view, line, pen);
		return;
	}
	pen_printf(pen, STYLE_FAINT, "  %" PRIx64 "  ", line->address);
	// The arrows say enough of a jump within the function, whose name may be long.
	const char *name = stays_inside(view, line) ? strstr(line->text, " <") : NULL;
	pen_printf(pen, heat, "%.*s", name ? (int)(name - line->text) : -1, line->text);
}

static void destroy(struct view *view)
{
	struct listing_view *self = self_of(view);
	listing_destroy(self->listing);
	if (self->owns_hits)
		hits_destroy(self->hits);
	g_ptr_array_unref(self->lines);
	g_array_unref(self->trail);
	g_free(self->wanted);
	g_free(self);
}

// The code is the same, and so are its lines, but for those of the summary.
static void refresh(struct view *view, const struct browser_update *update G_GNUC_UNUSED)
{
	struct listing_view *self = self_of(view);
	if (self->owns_hits)
		hits_destroy(self->hits);
	self->hits = rows_view_hits(view->browser);
	self->owns_hits = true;
	struct listing *old = self->listing;
	SCOPED(error_destroy)
	struct error *err = listing_create(&view->browser->input.annotator, self->hits, old->module,
					   old->offset, &self->listing);
	if (err)
		old->event = self->hits->event; // All else that it borrows is the annotator's.
	else
		listing_destroy(old);
	self->shows_summary &= self->listing->summary->len > 0;
	choose_lines(view);
	view->cursor = MIN(view->cursor, count(view) - 1);
}

static const struct view_class listing_class = {
	.hints = "? keys, q quit, ← back, → menu, Enter follow, Tab next hottest, s source, "
		 "l hot lines, / search",
	.bindings = bindings,
	.count = count,
	.draw_title = draw_title,
	.draw_heading = draw_heading,
	.draw_line = draw_line,
	.back = back,
	.search = search,
	.refresh = refresh,
	.destroy = destroy,
};

// Borrows `hits`. NULL, with a message, if the function cannot be listed.
static struct view *open_listing(struct browser *browser, struct hits *hits,
				 const struct module *module, uint64_t offset)
{
	if (browser->input.modules)
		module = module_table_intern(browser->input.modules, module);
	struct listing *listing;
	SCOPED(error_destroy)
	struct error *err =
		listing_create(&browser->input.annotator, hits, module, offset, &listing);
	if (err) {
		browser_say(browser, "Cannot annotate: %s", err->message);
		return NULL;
	}
	struct listing_view *self = g_new(struct listing_view, 1);
	*self = (struct listing_view){
		.view.class = &listing_class,
		.hits = hits,
		.listing = listing,
		.lines = g_ptr_array_new(),
		.trail = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
	};
	browser_push(browser, &self->view);
	choose_lines(&self->view);
	return &self->view;
}

static bool comes_from(const struct listing_line *line, const char *function)
{
	for (uint32_t i = 0; function && i < line->origin->frame_count; i++) {
		const struct source_frame *frame = &line->origin->frames[i];
		if (frame->name && (strcmp(frame->name, function) == 0 ||
				    is_name_with_tag(function, frame->name, frame->declaration)))
			return true;
	}
	return false;
}

void listing_view_open(struct browser *browser, struct hits *hits,
		       const struct profile_function *function)
{
	struct view *view = open_listing(browser, hits, function->module, function->offset);
	if (!view) {
		hits_destroy(hits);
		return;
	}
	self_of(view)->owns_hits = true;
	size_t best = NO_LINE;
	for (size_t i = 0; i < count(view); i++)
		if (line_at(view, i)->kind == LINE_INSTRUCTION &&
		    comes_from(line_at(view, i), function->name) &&
		    (best == NO_LINE || compare_heat(view, i, best) < 0))
			best = i;
	view_show_line(view, best == NO_LINE ? 0 : best);
}
