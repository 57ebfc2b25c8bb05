#include "tui/text_view.h"

#include "base/text.h"

#define MARGIN 1

struct text_view {
	struct view view;
	const char *title;
	char **paragraphs;
	GPtrArray *lines;
};

static struct text_view *text_of(const struct view *view)
{
	return CONTAINER_OF(view, struct text_view, view);
}

// The bytes of `text` that go on one line: up to the last blank that fits, if there is one.
static size_t line_length(const char *text, int width)
{
	const char *at = text, *after_blank = NULL;
	for (int used = 0; *at; at = g_utf8_next_char(at)) {
		used += character_columns(g_utf8_get_char(at));
		if (used > width && at != text)
			return (size_t)((after_blank ?: at) - text);
		if (*at == ' ')
			after_blank = at + 1;
	}
	return (size_t)(at - text);
}

static void wrap(struct view *view)
{
	struct text_view *self = text_of(view);
	g_ptr_array_set_size(self->lines, 0);
	for (char **paragraph = self->paragraphs; *paragraph; paragraph++) {
		g_autofree char *printable = text_printable(*paragraph);
		const char *rest = printable;
		do {
			size_t length = line_length(rest, view->browser->width - 2 * MARGIN);
			g_ptr_array_add(self->lines, g_strndup(rest, length));
			rest += length;
		} while (*rest);
	}
}

static size_t count(const struct view *view)
{
	return text_of(view)->lines->len;
}

static void draw_title(const struct view *view, struct pen *pen)
{
	pen_write(pen, STYLE_PLAIN, text_of(view)->title);
	if (view->top + view->browser->page_height < count(view))
		pen_write_last(pen, STYLE_PLAIN, "↓ more ");
}

static void draw_line(const struct view *view, size_t index, struct pen *pen)
{
	pen_skip(pen, MARGIN);
	pen_write(pen, STYLE_PLAIN, text_of(view)->lines->pdata[index]);
}

static void destroy(struct view *view)
{
	g_strfreev(text_of(view)->paragraphs);
	g_ptr_array_unref(text_of(view)->lines);
	g_free(text_of(view));
}

static void close_view(struct view *view)
{
	browser_pop(view->browser);
}

static const struct view_class text_class = {
	.hints = "← back, q quit",
	.bindings = (const struct binding[]){ { .key = INPUT_ENTER, .act = close_view }, { 0 } },
	.has_no_cursor = true,
	.count = count,
	.draw_title = draw_title,
	.draw_line = draw_line,
	.prepare = wrap,
	.destroy = destroy,
};

void text_view_open(struct browser *browser, const char *title, const char *text)
{
	g_autofree char *trimmed = g_strchomp(g_strdup(text));
	struct text_view *self = g_new(struct text_view, 1);
	*self = (struct text_view){
		.view.class = &text_class,
		.title = title,
		.paragraphs = g_strsplit(trimmed, "\n", 0),
		.lines = g_ptr_array_new_with_free_func(g_free),
	};
	browser_push(browser, &self->view);
}
