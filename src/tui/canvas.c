#include "tui/canvas.h"

#include "profile/heat.h"

#define ELLIPSIS 0x2026

static const struct cell blank = { .characters = { ' ' }, .width = 1 };

enum style style_of_share(double percent)
{
	static const enum style styles[] = {
		[HEAT_COLD] = STYLE_PLAIN,
		[HEAT_WARM] = STYLE_WARM,
		[HEAT_HOT] = STYLE_HOT,
	};
	return styles[heat_of(percent)];
}

struct canvas *canvas_create(int width, int height)
{
	struct canvas *canvas = g_new(struct canvas, 1);
	*canvas = (struct canvas){ width, height, g_new(struct cell, (size_t)width * height) };
	for (int i = 0; i < width * height; i++)
		canvas->cells[i] = blank;
	return canvas;
}

void canvas_destroy(struct canvas *canvas)
{
	g_free(canvas->cells);
	g_free(canvas);
}

struct pen canvas_pen(struct canvas *canvas, int row, int column, int width)
{
	width = MIN(width, canvas->width - column);
	if (row < 0 || row >= canvas->height || column < 0 || width <= 0)
		return (struct pen){ 0 };
	struct cell *cells = &canvas->cells[row * canvas->width + column];
	// No half of a wide character may stay.
	if (!cells[0].width)
		cells[-1] = blank;
	if (cells[width - 1].width == 2)
		cells[width] = blank;
	for (int i = 0; i < width; i++)
		cells[i] = blank;
	return (struct pen){ .cells = cells, .width = width };
}

void pen_scroll(struct pen *pen, int columns)
{
	int used = MIN(pen->column, pen->width);
	if (pen->cells)
		pen->cells += used;
	pen->width -= used;
	pen->column = -columns;
}

static void add_mark(struct pen *pen, gunichar mark)
{
	// Format characters, such as those that turn the direction of writing, are dropped.
	if (pen->column <= 0 || pen->column > pen->width || !g_unichar_ismark(mark))
		return;
	struct cell *cell = &pen->cells[pen->column - 1];
	if (!cell->width)
		cell--;
	for (int i = 1; i < CELL_CHARACTERS; i++) {
		if (!cell->characters[i]) {
			cell->characters[i] = mark;
			return;
		}
	}
}

static void end_in_ellipsis(struct pen *pen, enum style style)
{
	pen->column = pen->width + 1;
	if (!pen->width)
		return;
	struct cell *last = &pen->cells[pen->width - 1];
	if (!last->width)
		last[-1] = blank;
	*last = (struct cell){ { ELLIPSIS }, 1, style };
}

void pen_write(struct pen *pen, enum style style, const char *text)
{
	g_autofree char *printable = text_printable(text);
	for (const char *at = printable; *at; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);
		int width = character_columns(character);
		if (!width) {
			add_mark(pen, character);
			continue;
		}
		if (pen->column + width > pen->width) {
			end_in_ellipsis(pen, style);
			return;
		}
		for (int i = 0; i < width && pen->column >= 0; i++)
			pen->cells[pen->column + i] =
				(struct cell){ { i ? 0 : character }, i ? 0 : width, style };
		pen->column += width;
	}
}

void pen_printf(struct pen *pen, enum style style, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	pen_write(pen, style, text);
}

void pen_write_field(struct pen *pen, enum style style, const char *text, int width)
{
	struct pen field = *pen;
	field.width = CLAMP(pen->column + width, 0, pen->width);
	pen_write(&field, style, text);
	pen->column += width;
}

void pen_skip(struct pen *pen, int columns)
{
	pen->column += columns;
}

void pen_write_last(struct pen *pen, enum style style, const char *text)
{
	int start = pen->width - text_columns(text);
	if (start <= MAX(pen->column, 0))
		return;
	pen->column = start;
	pen_write(pen, style, text);
}

void pen_restyle(struct pen *pen, enum style style)
{
	for (int i = 0; i < pen->width; i++)
		pen->cells[i].style = style;
}
