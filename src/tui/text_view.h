// A page of text to read, wrapped to the screen.
#pragma once

#include "tui/view.h"

// `title` is borrowed and `text` copied.
void text_view_open(struct browser *browser, const char *title, const char *text);
