// A screenful of styled characters. Views draw on it, and only terminal.c knows of ncurses.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

enum style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_FAINT,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_SOURCE,
	STYLE_ACCENT,
	STYLE_TITLE,
	STYLE_SELECTED,
	STYLE_COUNT,
};

// The style of a share, as perf colours it.
enum style style_of_share(double percent);

#define CELL_CHARACTERS 3

struct cell {
	// A character and its combining marks, then zeros. All zeros in a wide one's second cell.
	gunichar characters[CELL_CHARACTERS];
	uint8_t width;
	uint8_t style;
};

struct canvas {
	int width, height;
	struct cell *cells; // Row by row.
};

struct canvas *canvas_create(int width, int height);
void canvas_destroy(struct canvas *canvas);
DEFINE_SCOPED(struct canvas, canvas_destroy)

// Writes from left to right within a stretch of one row. What does not fit ends in an ellipsis.
struct pen {
	struct cell *cells; // NULL if the stretch is off the canvas.
	int width;
	int column; // Negative while in the part that is scrolled off to the left.
};

// Blanks the stretch.
struct pen canvas_pen(struct canvas *canvas, int row, int column, int width);
// Leaves out the next `columns` of what is written.
void pen_scroll(struct pen *pen, int columns);

// Any text will do: control characters and invalid UTF-8 are spelled out.
void pen_write(struct pen *pen, enum style style, const char *text);
void pen_printf(struct pen *pen, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
// Takes exactly `width` columns.
void pen_write_field(struct pen *pen, enum style style, const char *text, int width);
void pen_skip(struct pen *pen, int columns);
// At the right end, if there is room for it.
void pen_write_last(struct pen *pen, enum style style, const char *text);
// The whole stretch, written or not.
void pen_restyle(struct pen *pen, enum style style);
