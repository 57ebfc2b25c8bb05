// Where things go on the screen: a title, a heading, a page of lines, and the bottom line.
#pragma once

#include "tui/view.h"

int frame_page_height(const struct canvas *canvas);
void frame_draw_page(const struct view *view, struct canvas *canvas);
// In a box, beside the cursor of the view below.
void frame_draw_menu(const struct view *menu, const struct view *below, struct canvas *canvas);
// The search being typed, a message, or the view's main keys.
void frame_draw_bottom_line(const struct view *view, struct canvas *canvas);
