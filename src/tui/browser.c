#include "tui/feed.h"
#include "tui/frame.h"
#include "tui/live_keys.h"
#include "tui/menu_view.h"
#include "tui/rows_view.h"
#include "tui/text_view.h"

#define SCROLL_STEP 16
#define FARTHEST_SCROLL (1 << 20)

static struct view *front_view(const struct browser *browser)
{
	return browser->views->pdata[browser->views->len - 1];
}

void browser_push(struct browser *browser, struct view *view)
{
	view->browser = browser;
	g_ptr_array_add(browser->views, view);
}

void browser_pop(struct browser *browser)
{
	struct view *view = g_ptr_array_steal_index(browser->views, browser->views->len - 1);
	view->class->destroy(view);
}

void browser_say(struct browser *browser, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_free(browser->message);
	browser->message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
}

struct browser *browser_create(const struct browser_input *input,
			       const struct browser_options *options)
{
	struct browser *browser = g_new(struct browser, 1);
	*browser = (struct browser){
		.input = *input,
		.views = g_ptr_array_new(),
		.width = 80,
		.page_height = 1,
	};
	browser->input.listing_style.column = options->listing_column;
	rows_view_open(browser, options);
	return browser;
}

void browser_destroy(struct browser *browser)
{
	while (browser->views->len)
		browser_pop(browser);
	g_ptr_array_unref(browser->views);
	if (browser->prompt)
		g_string_free(browser->prompt, TRUE);
	g_free(browser->message);
	g_free(browser->status);
	g_free(browser);
}

void browser_show(struct browser *browser, const struct browser_update *update)
{
	browser->input.profile = update->profile;
	browser->input.warnings = update->warnings;
	browser->is_final = update->is_final;
	for (unsigned i = 0; i < browser->views->len; i++) {
		struct view *view = browser->views->pdata[i];
		if (view->class->refresh)
			view->class->refresh(view, update);
	}
}

void browser_set_status(struct browser *browser, const char *status)
{
	g_free(browser->status);
	browser->status = g_strdup(status);
}

bool browser_is_live(const struct browser *browser)
{
	return browser->input.feed && !browser->is_final;
}

bool browser_refresh(struct browser *browser)
{
	struct feed *feed = browser->input.feed;
	if (!browser_is_live(browser))
		return true;
	if (!browser->is_paused && !front_view(browser)->class->is_menu)
		feed->refresh(feed, browser);
	return !feed->has_failed(feed);
}

bool search_matches(const char *text, const char *wanted)
{
	for (const char *at = wanted; *at; at++)
		if (g_ascii_isupper(*at))
			return strstr(text, wanted);
	return strcasestr(text, wanted);
}

static size_t last_line(const struct view *view)
{
	size_t count = view->class->count(view);
	size_t reserved = view->class->has_no_cursor ? (size_t)view->browser->page_height : 1;
	return count > reserved ? count - reserved : 0;
}

// Brings the cursor within the lines, and the screen to the cursor.
static void settle(struct view *view)
{
	if (view->class->prepare)
		view->class->prepare(view);
	size_t height = view->browser->page_height, count = view->class->count(view);
	view->cursor = MIN(view->cursor, last_line(view));
	if (view->wants_centring &&
	    (view->cursor < view->top || view->cursor >= view->top + height))
		view->top = view->cursor - MIN(view->cursor, height / 2);
	view->wants_centring = false;
	if (view->class->has_no_cursor || view->cursor < view->top)
		view->top = view->cursor;
	if (view->cursor >= view->top + height)
		view->top = view->cursor - height + 1;
	view->top = MIN(view->top, count > height ? count - height : 0);
}

void view_show_line(struct view *view, size_t index)
{
	view->cursor = index;
	view->wants_centring = true;
}

static bool move_cursor(struct view *view, uint32_t key)
{
	size_t page = view->browser->page_height;
	switch (key) {
	case INPUT_UP:
		view->cursor -= view->cursor > 0;
		return true;
	case INPUT_DOWN:
		view->cursor++;
		return true;
	case INPUT_PAGE_UP:
		view->cursor -= MIN(view->cursor, page);
		view->top -= MIN(view->top, page);
		return true;
	case INPUT_PAGE_DOWN:
	case ' ':
		view->cursor += page;
		view->top += page;
		return true;
	case INPUT_HOME:
		view->cursor = 0;
		return true;
	case INPUT_END:
		view->cursor = last_line(view);
		settle(view); // May add lines.
		view->cursor = last_line(view);
		return true;
	default:
		return false;
	}
}

static void go_back(struct view *view)
{
	if (view->class->back && view->class->back(view))
		return;
	if (view->browser->views->len > 1)
		browser_pop(view->browser);
	else
		browser_say(view->browser, "Nothing to go back to; q quits");
}

static void start_search(struct view *view)
{
	if (view->class->search)
		view->browser->prompt = g_string_new("");
}

static void scroll_right(struct view *view)
{
	view->scroll = MIN(view->scroll + SCROLL_STEP, FARTHEST_SCROLL);
}

static void scroll_left(struct view *view)
{
	view->scroll = MAX(view->scroll - SCROLL_STEP, 0);
}

static void show_warnings(struct view *view)
{
	g_autofree char *text = g_strjoinv("\n\n", (char **)view->browser->input.warnings);
	if (*text)
		text_view_open(view->browser, "Warnings", text);
	else
		browser_say(view->browser, "There are no warnings");
}

static char *offer_warnings(struct view *view)
{
	return *view->browser->input.warnings ? g_strdup("Show the warnings") : NULL;
}

static void describe_bindings(GString *text, const struct binding *bindings)
{
	for (const struct binding *binding = bindings; binding->key; binding++) {
		if (!binding->help)
			continue;
		g_autofree char *name = key_name(binding->key);
		g_autofree char *second =
			binding[1].key && !binding[1].help ? key_name(binding[1].key) : NULL;
		g_autofree char *names = g_strjoin(" ", name, second, NULL);
		g_string_append_printf(text, "%-14s%s\n", names, binding->help);
	}
}

static void show_help(struct view *view)
{
	if (view->class->has_no_cursor)
		return;
	g_autoptr(GString) text = g_string_new("");
	describe_bindings(text, view->class->bindings);
	describe_bindings(text, live_bindings(view->browser));
	g_string_append(text, "\nUp Down       Move; also PgUp, PgDn, Space, Home and End\n");
	describe_bindings(text, common_bindings);
	text_view_open(view->browser, "Keys", text->str);
}

static char *offer_help(struct view *view G_GNUC_UNUSED)
{
	return g_strdup("Show all keys");
}

static void quit(struct view *view)
{
	view->browser->has_quit = true;
}

static void interrupt(struct view *view)
{
	struct browser *browser = view->browser;
	if (!browser_is_live(browser) || !browser->input.feed->end_input(browser->input.feed)) {
		quit(view);
		return;
	}
	browser->is_paused = false;
	browser_say(browser, "The input ends here; Ctrl-C again quits");
}

static char *offer_quit(struct view *view G_GNUC_UNUSED)
{
	return g_strdup("Quit");
}

const struct binding common_bindings[] = {
	{ INPUT_RIGHT, "Open the menu", menu_view_open, NULL },
	{ 'm', NULL, menu_view_open, NULL },
	{ INPUT_LEFT, "Back out of the last zoom, search, menu or view", go_back, NULL },
	{ INPUT_ESCAPE, NULL, go_back, NULL },
	{ '/', "Search", start_search, NULL },
	{ '>', "Scroll long lines to the right", scroll_right, NULL },
	{ '<', "Scroll them back", scroll_left, NULL },
	{ 'w', "Show the warnings", show_warnings, offer_warnings },
	{ '?', "Show these keys", show_help, offer_help },
	{ 'h', NULL, show_help, NULL },
	{ 'q', "Quit", quit, offer_quit },
	{ INPUT_QUIT, NULL, interrupt, NULL },
	{ 0 },
};

static bool run_binding(struct view *view, const struct binding *binding, uint32_t key)
{
	while (binding->key && binding->key != key)
		binding++;
	if (binding->key)
		binding->act(view);
	return binding->key;
}

static void edit_prompt(struct browser *browser, uint32_t key)
{
	GString *prompt = browser->prompt;
	bool is_cancelled = key == INPUT_ESCAPE || key == INPUT_LEFT ||
			    (key == INPUT_BACKSPACE && !prompt->len);
	bool is_accepted = key == INPUT_ENTER || key == INPUT_UP || key == INPUT_DOWN;
	if (is_cancelled)
		g_string_truncate(prompt, 0);
	else if (key == INPUT_BACKSPACE)
		g_string_truncate(prompt,
				  g_utf8_prev_char(prompt->str + prompt->len) - prompt->str);
	else if (g_unichar_validate(key) && !g_unichar_iscntrl(key))
		g_string_append_unichar(prompt, key);
	front_view(browser)->class->search(front_view(browser), prompt->str);
	if (is_cancelled || is_accepted)
		g_string_free(TAKE(browser->prompt), TRUE);
}

bool browser_press(struct browser *browser, uint32_t key)
{
	g_clear_pointer(&browser->message, g_free);
	browser->keys_pressed++;
	struct view *view = front_view(browser);
	if (browser->prompt && key != INPUT_QUIT)
		edit_prompt(browser, key);
	else if (view->class->is_menu && menu_view_press(view, key))
		return !browser->has_quit;
	else if (!move_cursor(view, key) && !run_binding(view, view->class->bindings, key) &&
		 !run_binding(view, live_bindings(browser), key) &&
		 !run_binding(view, common_bindings, key))
		browser_say(browser, "That key does nothing here; ? shows the keys");
	settle(front_view(browser));
	return !browser->has_quit;
}

void browser_draw(struct browser *browser, struct canvas *canvas)
{
	browser->width = canvas->width;
	browser->page_height = frame_page_height(canvas);
	struct view *front = front_view(browser);
	struct view *page =
		front->class->is_menu ? browser->views->pdata[browser->views->len - 2] : front;
	settle(page);
	frame_draw_page(page, canvas);
	if (front != page)
		frame_draw_menu(front, page, canvas);
	frame_draw_bottom_line(front, canvas);
}
