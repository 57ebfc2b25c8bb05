#include "tui/frame.h"

#include "tui/live_keys.h"

#define FIRST_PAGE_ROW 2
#define MENU_WIDTH 64

static struct pen whole_row(struct canvas *canvas, int row)
{
	return canvas_pen(canvas, row, 0, canvas->width);
}

int frame_page_height(const struct canvas *canvas)
{
	return MAX(canvas->height - FIRST_PAGE_ROW - 1, 1);
}

static void draw_line(const struct view *view, size_t index, struct pen pen)
{
	struct pen whole = pen;
	view->class->draw_line(view, index, &pen);
	if (index == view->cursor && !view->class->has_no_cursor)
		pen_restyle(&whole, STYLE_SELECTED);
}

void frame_draw_page(const struct view *view, struct canvas *canvas)
{
	struct pen pen = whole_row(canvas, 0);
	pen_skip(&pen, 1);
	const char *status = view->browser->is_paused ? "paused" : view->browser->status;
	if (status)
		pen_printf(&pen, STYLE_PLAIN, "[%s] ", status);
	view->class->draw_title(view, &pen);
	pen_restyle(&pen, STYLE_TITLE);
	pen = whole_row(canvas, 1);
	if (view->class->draw_heading)
		view->class->draw_heading(view, &pen);
	size_t count = view->class->count(view);
	for (int i = 0; i < frame_page_height(canvas) && view->top + i < count; i++)
		draw_line(view, view->top + i, whole_row(canvas, FIRST_PAGE_ROW + i));
}

static void draw_border(struct pen pen, const char *left, const char *middle, const char *right)
{
	pen_write(&pen, STYLE_ACCENT, left);
	while (pen.column < pen.width - 1)
		pen_write(&pen, STYLE_ACCENT, middle);
	pen_write(&pen, STYLE_ACCENT, right);
}

void frame_draw_menu(const struct view *menu, const struct view *below, struct canvas *canvas)
{
	int width = MIN(MENU_WIDTH, canvas->width), left = (canvas->width - width) / 2;
	int lines = CLAMP(canvas->height - 3, 1, (int)menu->class->count(menu));
	int under_cursor = FIRST_PAGE_ROW + (int)(below->cursor - below->top) + 1;
	int top = under_cursor;
	if (top + lines + 2 >= canvas->height)
		top = MAX(under_cursor - lines - 3, 0);
	size_t first = menu->cursor - MIN(menu->cursor, (size_t)lines - 1);

	draw_border(canvas_pen(canvas, top, left, width), "┌", "─", "┐");
	for (int i = 0; i < lines; i++) {
		draw_border(canvas_pen(canvas, top + 1 + i, left, width), "│", " ", "│");
		draw_line(menu, first + i, canvas_pen(canvas, top + 1 + i, left + 1, width - 2));
	}
	draw_border(canvas_pen(canvas, top + 1 + lines, left, width), "└", "─", "┘");
}

static void draw_hints(const char *hints, struct pen *pen)
{
	g_auto(GStrv) items = g_strsplit(hints, ", ", 0);
	for (char **item = items; *item && pen->column + text_columns(*item) < pen->width; item++) {
		char *action = strchr(*item, ' ');
		*action++ = '\0';
		pen_write(pen, STYLE_ACCENT, *item);
		pen_printf(pen, STYLE_FAINT, " %s", action);
		pen_skip(pen, 2);
	}
}

void frame_draw_bottom_line(const struct view *view, struct canvas *canvas)
{
	const struct browser *browser = view->browser;
	struct pen pen = whole_row(canvas, canvas->height - 1);
	pen_skip(&pen, 1);
	if (browser->prompt) {
		pen_write(&pen, STYLE_ACCENT, "Search: ");
		pen_write(&pen, STYLE_STRONG, browser->prompt->str);
		pen_write(&pen, STYLE_SELECTED, " ");
		pen_write_last(&pen, STYLE_FAINT, browser->message ?: "");
	} else if (browser->message) {
		pen_write(&pen, STYLE_STRONG, browser->message);
	} else {
		unsigned warnings = g_strv_length((char **)browser->input.warnings);
		if (warnings && browser->views->len == 1) {
			pen_write(&pen, STYLE_ACCENT, "w");
			pen_printf(&pen, STYLE_HOT, " %u warning%s  ", warnings,
				   warnings == 1 ? "" : "s");
		}
		if (browser->views->len == 1)
			draw_hints(live_hints(browser), &pen);
		draw_hints(view->class->hints, &pen);
	}
}

char *key_name(uint32_t key)
{
	static const struct {
		uint32_t key;
		const char *name;
	} names[] = {
		{ INPUT_QUIT, "Ctrl-C" },	 { INPUT_TAB, "Tab" },	 { INPUT_ENTER, "Enter" },
		{ INPUT_ESCAPE, "Esc" },	 { INPUT_LEFT, "Left" }, { INPUT_RIGHT, "Right" },
		{ INPUT_BACK_TAB, "Shift-Tab" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (names[i].key == key)
			return g_strdup(names[i].name);
	return g_ucs4_to_utf8(&key, 1, NULL, NULL, NULL);
}
