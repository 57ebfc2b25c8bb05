// The menu: what the keys of a view would do at its cursor. Choosing an item presses its key.
#pragma once

#include "tui/view.h"

void menu_view_open(struct view *below);
// False for a key that the menu leaves to the browser. Otherwise the menu may be gone.
bool menu_view_press(struct view *view, uint32_t key);
