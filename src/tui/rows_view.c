#include "tui/rows_view.h"

#include <inttypes.h>

#include "profile/narrow.h"
#include "tui/listing_view.h"
#include "tui/rows_model.h"
#include "tui/text_view.h"

struct rows_view {
	struct view view;
	struct rows_model model;
	// Where the user left the cursor. It goes back there in every newer profile that has the
	// line.
	struct {
		uint64_t row_id, path;
		uint64_t keys_pressed; // By then. Until the first, the cursor stays at the top.
	} place;
};

static struct rows_model *model_of(const struct view *view)
{
	return &CONTAINER_OF(view, struct rows_view, view)->model;
}

static size_t count(const struct view *view)
{
	return model_of(view)->foldout->lines->len;
}

// NULL if no row is shown.
static const struct foldout_line *selected_line(const struct view *view)
{
	return count(view) ? foldout_line(model_of(view)->foldout, view->cursor) : NULL;
}

static const struct row *selected_row(const struct view *view)
{
	return count(view) ? selected_line(view)->row : NULL;
}

// Of the selected row.
static bool has_key(const struct view *view, const char *name)
{
	const struct row_table *table =
		foldout_table_of(model_of(view)->foldout, selected_row(view));
	return key_list_has(&table->query.keys, sort_key_named(name));
}

// False unless the line stands for one function with a name.
static bool find_selected_function(const struct view *view, struct profile_function *ret)
{
	const struct foldout_line *line = selected_line(view);
	const struct profile_function *real =
		line ? foldout_real_function(model_of(view)->foldout, view->cursor) : NULL;
	if (!real)
		return false;
	*ret = *real;
	if (line->node)
		ret->name = line->node->site.function->name;
	return ret->name;
}

static void keep_screen_line(struct view *view, size_t screen_line)
{
	bool is_on_first_page = view->cursor < (size_t)view->browser->page_height;
	view->top = is_on_first_page ? 0 : view->cursor - MIN(view->cursor, screen_line);
}

static void update(struct view *view, enum rows_change change, const struct row *selected)
{
	size_t screen_line = view->cursor - MIN(view->top, view->cursor);
	view->cursor = rows_model_update(model_of(view), change, selected);
	keep_screen_line(view, screen_line);
}

// False if the cursor's line has nothing of the kind.
static bool zoom_at_cursor(const struct view *view, enum zoom_kind kind, struct zoom *ret)
{
	const struct rows_model *model = model_of(view);
	if (kind == ZOOM_RUNTIME) {
		*ret = (struct zoom){ .kind = kind };
		return profile_has_runtime_frames(model->input->profile);
	}
	const struct foldout_line *line = selected_line(view);
	if (!line || (kind == ZOOM_THREAD && !profile_has(model->input->profile, DIMENSION(TID))))
		return false;
	if (zoom_chooses_samples(kind)) {
		*ret = zoom_for_thread_of(foldout_table_of(model->foldout, line->row), line->row);
		ret->kind = kind;
		return true;
	}
	if (!has_key(view, "dso") && !has_key(view, "symbol"))
		return false;
	const struct code_site *site = line->node ? &line->node->site : &line->row->site;
	*ret = (struct zoom){ kind, .text = site->function->module->short_name };
	return true;
}

static void toggle_zoom(struct view *view, enum zoom_kind kind)
{
	struct zooms *zooms = &model_of(view)->zooms;
	struct zoom zoom;
	if (zooms_find(zooms, kind)) {
		zooms_remove(zooms, kind);
	} else if (zoom_at_cursor(view, kind, &zoom)) {
		zooms_add(zooms, &zoom);
	} else if (kind == ZOOM_RUNTIME) {
		browser_say(view->browser, "No frame here is an interpreter's or a JIT compiler's");
		return;
	} else {
		browser_say(view->browser, "This line names no %s to zoom into",
			    zoom_chooses_samples(kind) ? "thread" : "DSO");
		return;
	}
	update(view, zoom_changes_weights(kind) ? CHANGE_OF_WEIGHTS : CHANGE_OF_LINES,
	       selected_row(view));
}

static char *offer_zoom(const struct view *view, enum zoom_kind kind)
{
	const struct zoom *present = zooms_find(&model_of(view)->zooms, kind);
	struct zoom zoom;
	if (!present && !zoom_at_cursor(view, kind, &zoom))
		return NULL;
	g_autofree char *words = zoom_describe(present ?: &zoom);
	return g_strconcat(present ? "Zoom out of " : "Zoom into ", words, NULL);
}

#define DEFINE_ZOOM_KEY(name, kind)                                                                \
	static void zoom_##name(struct view *view)                                                 \
	{                                                                                          \
		toggle_zoom(view, kind);                                                           \
	}                                                                                          \
	static char *offer_##name(struct view *view)                                               \
	{                                                                                          \
		return offer_zoom(view, kind);                                                     \
	}
DEFINE_ZOOM_KEY(dso, ZOOM_DSO)
DEFINE_ZOOM_KEY(thread, ZOOM_THREAD)
DEFINE_ZOOM_KEY(command, ZOOM_COMMAND)
DEFINE_ZOOM_KEY(kernel, ZOOM_KERNEL)
DEFINE_ZOOM_KEY(runtime, ZOOM_RUNTIME)

static bool back(struct view *view)
{
	const struct zooms *zooms = &model_of(view)->zooms;
	if (!zooms->count)
		return false;
	toggle_zoom(view, zooms->steps[zooms->count - 1].kind);
	return true;
}

static void search(struct view *view, const char *text)
{
	struct zooms *zooms = &model_of(view)->zooms;
	if (*text)
		zooms_add(zooms, &(struct zoom){ ZOOM_SEARCH, .text = text });
	else
		zooms_remove(zooms, ZOOM_SEARCH);
	update(view, CHANGE_OF_LINES, *text ? NULL : selected_row(view));
}

static bool require_trees(struct view *view)
{
	if (!model_of(view)->foldout->has_trees)
		browser_say(view->browser,
			    "No call chains here: 'report' shows those of 'perf record -g'");
	return model_of(view)->foldout->has_trees && count(view);
}

static bool require_folds(struct view *view)
{
	return foldout_is_nested(model_of(view)->foldout) ? count(view) : require_trees(view);
}

// A line that cannot unfold has the menu instead, as in perf.
static void toggle_fold(struct view *view)
{
	struct foldout *foldout = model_of(view)->foldout;
	const struct foldout_line *line = selected_line(view);
	if (!line || ((!line->node || line->parent) && foldout_sign(foldout, view->cursor) == ' '))
		browser_press(view->browser, INPUT_RIGHT);
	else
		view->cursor = foldout_toggle(foldout, view->cursor);
}

static void set_row(struct view *view, enum unfolding unfolding)
{
	if (!require_folds(view))
		return;
	foldout_set_unfolding_below(model_of(view)->foldout, selected_row(view), unfolding);
	view->cursor = rows_model_update(model_of(view), CHANGE_OF_LINES, selected_row(view));
}

static void set_all_rows(struct view *view, enum unfolding unfolding)
{
	if (!require_folds(view))
		return;
	struct rows_model *model = model_of(view);
	model->all_unfolded = unfolding != FOLDED;
	fold_memory_destroy(model->absent_folds);
	model->absent_folds = fold_memory_create();
	foldout_set_unfolding_below(model->foldout, NULL, unfolding);
	update(view, CHANGE_OF_LINES, selected_row(view));
}

static void expand_row(struct view *view)
{
	set_row(view, UNFOLDED_FULLY);
}

static char *offer_expand_row(struct view *view)
{
	bool can = model_of(view)->foldout->has_trees && count(view);
	return can ? g_strdup("Expand all chains of this row") : NULL;
}

static void collapse_row(struct view *view)
{
	set_row(view, FOLDED);
}

static void expand_all(struct view *view)
{
	set_all_rows(view, UNFOLDED_FULLY);
}

static void collapse_all(struct view *view)
{
	set_all_rows(view, FOLDED);
}

static void flip_children(struct view *view)
{
	struct rows_model *model = model_of(view);
	if (!rows_model_has_stacks(model)) {
		require_trees(view);
		return;
	}
	model->options.query.children ^= true;
	// The point of the flip is to see what is now on top.
	update(view, CHANGE_OF_WEIGHTS, NULL);
}

static char *offer_flip_children(struct view *view)
{
	if (!rows_model_has_stacks(model_of(view)))
		return NULL;
	return g_strdup(model_of(view)->options.query.children ? "Rank by self time"
							       : "Rank by time with children");
}

static void flip_order(struct view *view)
{
	if (!require_trees(view))
		return;
	struct rows_model *model = model_of(view);
	enum call_order *order = &model->options.trees.order;
	*order = *order == ORDER_CALLER ? ORDER_CALLEE : ORDER_CALLER;
	foldout_set_order(model->foldout, *order);
	update(view, CHANGE_OF_LINES, selected_row(view));
}

static char *offer_flip_order(struct view *view)
{
	if (!model_of(view)->foldout->has_trees)
		return NULL;
	return g_strdup(model_of(view)->options.trees.order == ORDER_CALLER
				? "Chains in callee order: who calls this"
				: "Chains in caller order: what this calls");
}

static void flip_relative(struct view *view)
{
	model_of(view)->shares_are_relative ^= true;
	update(view, CHANGE_OF_LINES, selected_row(view));
}

static void step_event(struct view *view, int step)
{
	struct rows_model *model = model_of(view);
	uint32_t event = rows_model_next_event(model, step);
	if (event == model->options.query.event) {
		browser_say(view->browser, "No other event has samples");
		return;
	}
	model->options.query.event = event;
	update(view, CHANGE_OF_WEIGHTS, NULL);
}

static void next_event(struct view *view)
{
	step_event(view, 1);
}

static void previous_event(struct view *view)
{
	step_event(view, -1);
}

static char *offer_next_event(struct view *view)
{
	const struct rows_model *model = model_of(view);
	uint32_t event = rows_model_next_event(model, 1);
	if (event == model->options.query.event)
		return NULL;
	return g_strconcat("Go to event ", model->input->profile->events[event].name, NULL);
}

static void annotate(struct view *view)
{
	struct profile_function function;
	if (find_selected_function(view, &function))
		listing_view_open(view->browser, rows_model_hits(model_of(view)), &function);
	else
		browser_say(view->browser, "This line names no function to annotate");
}

static char *offer_annotate(struct view *view)
{
	struct profile_function function;
	return find_selected_function(view, &function)
		       ? g_strconcat("Annotate ", function.name, NULL)
		       : NULL;
}

static void show_details(struct view *view)
{
	if (!count(view))
		return;
	g_autofree char *text = columns_describe_line(&model_of(view)->columns, view->cursor);
	text_view_open(view->browser, "Details", text);
}

static char *offer_details(struct view *view)
{
	return count(view) ? g_strdup("Show this line in full") : NULL;
}

static const struct binding bindings[] = {
	{ INPUT_ENTER, "Expand or collapse a call chain", toggle_fold, NULL },
	{ '+', NULL, toggle_fold, NULL },
	{ 'a', "Annotate the function", annotate, offer_annotate },
	{ 'd', "Zoom into the DSO, or out of it", zoom_dso, offer_dso },
	{ 't', "Zoom into the row's busiest thread", zoom_thread, offer_thread },
	{ 'T', "Zoom into all threads of that name", zoom_command, offer_command },
	{ 'k', "Zoom into the kernel", zoom_kernel, offer_kernel },
	{ 'o', "Show only the runtime's frames, or all", zoom_runtime, offer_runtime },
	{ 's', "Flip between children and self", flip_children, offer_flip_children },
	{ 'r', "Flip between caller and callee order", flip_order, offer_flip_order },
	{ 'e', "Expand all chains of the row", expand_row, offer_expand_row },
	{ 'c', "Collapse the row", collapse_row, NULL },
	{ 'E', "Expand all rows", expand_all, NULL },
	{ 'C', "Collapse all rows", collapse_all, NULL },
	{ 'F', "Flip between shares of all samples and of the zoom", flip_relative, NULL },
	{ INPUT_TAB, "Change the event", next_event, offer_next_event },
	{ INPUT_BACK_TAB, NULL, previous_event, NULL },
	{ 'i', "Show the line in full", show_details, offer_details },
	{ 0 },
};

static void draw_title(const struct view *view, struct pen *pen)
{
	const struct rows_model *model = model_of(view);
	const struct row_query *query = &model->table->query;
	uint64_t samples = 0;
	for (uint32_t i = 0; i < query->event_count; i++) {
		pen_printf(pen, STYLE_PLAIN, "%s%s", i ? ", " : "",
			   model->input->profile->events[query->event + i].name);
		samples += model->table->sums[i].self_samples;
	}
	pen_printf(pen, STYLE_PLAIN, ": %" PRIu64 " sample%s", samples, samples == 1 ? "" : "s");
	for (unsigned i = 0; i < model->zooms.count; i++) {
		g_autofree char *words = zoom_describe(&model->zooms.steps[i]);
		pen_printf(pen, STYLE_PLAIN, " > %s", words);
	}
	g_autoptr(GString) modes = g_string_new(model->shares_are_relative ? "relative  " : "");
	if (rows_model_next_event(model, 1) != query->event)
		g_string_append(modes, "Tab: next event  ");
	if (model->foldout->has_trees)
		g_string_append_printf(
			modes, "%s, %s order ", query->children ? "children" : "self",
			model->options.trees.order == ORDER_CALLER ? "caller" : "callee");
	pen_write_last(pen, STYLE_PLAIN, modes->str);
}

static void draw_heading(const struct view *view, struct pen *pen)
{
	bool is_waiting =
		browser_is_live(view->browser) && !view->browser->input.profile->entry_count;
	if (count(view))
		columns_draw_heading(&model_of(view)->columns, view->scroll, pen);
	else
		pen_write(pen, STYLE_FAINT, is_waiting ? " No samples yet." : " No rows match.");
}

static void draw_line(const struct view *view, size_t index, struct pen *pen)
{
	columns_draw_line(&model_of(view)->columns, index, view->scroll, pen);
}

static void prepare(struct view *view)
{
	view->cursor = MIN(view->cursor, MAX(count(view), 1) - 1);
	size_t added =
		foldout_prepare(model_of(view)->foldout, view->cursor, view->browser->page_height);
	view->cursor += added;
	view->top += added;
}

// The line of the place, or else that of its row; `otherwise` if the row is gone.
static size_t find_place(struct rows_view *self, size_t otherwise)
{
	struct foldout *foldout = self->model.foldout;
	size_t row = 0, lines = foldout->lines->len;
	while (row < lines &&
	       foldout_row_id(foldout, foldout_line(foldout, row)->row) != self->place.row_id)
		row++;
	if (row == lines)
		return otherwise;
	foldout_prepare(foldout, row, 0);
	for (size_t i = row + 1; i < foldout->lines->len && foldout_line(foldout, i)->node; i++)
		if (foldout_line(foldout, i)->path == self->place.path)
			return i;
	return row;
}

static void refresh(struct view *view, const struct browser_update *update)
{
	struct rows_view *self = CONTAINER_OF(view, struct rows_view, view);
	uint64_t keys_pressed = view->browser->keys_pressed;
	const struct foldout_line *line = selected_line(view);
	if (line && keys_pressed != self->place.keys_pressed) {
		self->place.row_id = foldout_row_id(self->model.foldout, line->row);
		self->place.path = line->path;
		self->place.keys_pressed = keys_pressed;
	}
	size_t screen_line = view->cursor - MIN(view->top, view->cursor);
	rows_model_renew(&self->model, update->is_parent, !self->place.keys_pressed);
	view->cursor = self->place.keys_pressed ? find_place(self, view->cursor) : 0;
	prepare(view);
	keep_screen_line(view, screen_line);
}

static void destroy(struct view *view)
{
	rows_model_deinit(model_of(view));
	g_free(CONTAINER_OF(view, struct rows_view, view));
}

static const struct view_class rows_class = {
	.hints = "? keys, q quit, Enter expand, → menu, ← back, / search, a annotate, d DSO, "
		 "t thread, s self, r order",
	.bindings = bindings,
	.count = count,
	.draw_title = draw_title,
	.draw_heading = draw_heading,
	.draw_line = draw_line,
	.prepare = prepare,
	.back = back,
	.search = search,
	.refresh = refresh,
	.destroy = destroy,
};

struct hits *rows_view_hits(const struct browser *browser)
{
	return rows_model_hits(model_of(browser->views->pdata[0]));
}

void rows_view_open(struct browser *browser, const struct browser_options *options)
{
	struct rows_view *self = g_new0(struct rows_view, 1);
	self->view.class = &rows_class;
	rows_model_init(&self->model, &browser->input, options);
	browser_push(browser, &self->view);
	if (options->annotated)
		listing_view_open(browser, rows_model_hits(&self->model), options->annotated);
}
