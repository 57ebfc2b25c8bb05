#include "tui/menu_view.h"

#include "tui/live_keys.h"

#define KEY_COLUMN_WIDTH 7

struct menu_item {
	uint32_t key;
	char *words;
};

struct menu_view {
	struct view view;
	GArray *items; // Of struct menu_item.
};

static struct menu_view *menu_of(const struct view *view)
{
	return CONTAINER_OF(view, struct menu_view, view);
}

static const struct menu_item *item_at(const struct view *view, size_t index)
{
	return &g_array_index(menu_of(view)->items, struct menu_item, index);
}

static size_t count(const struct view *view)
{
	return menu_of(view)->items->len;
}

static void draw_line(const struct view *view, size_t index, struct pen *pen)
{
	g_autofree char *key = key_name(item_at(view, index)->key);
	pen_skip(pen, 1);
	pen_write_field(pen, STYLE_ACCENT, key, KEY_COLUMN_WIDTH);
	pen_write(pen, STYLE_PLAIN, item_at(view, index)->words);
}

static void destroy(struct view *view)
{
	for (size_t i = 0; i < count(view); i++)
		g_free(item_at(view, i)->words);
	g_array_unref(menu_of(view)->items);
	g_free(menu_of(view));
}

static const struct view_class menu_class = {
	.hints = "Enter choose, ← back, q quit",
	.bindings = (const struct binding[]){ { 0 } },
	.is_menu = true,
	.count = count,
	.draw_line = draw_line,
	.destroy = destroy,
};

static void add_offers(GArray *items, struct view *view, const struct binding *binding)
{
	for (; binding->key; binding++) {
		struct menu_item item = { binding->key,
					  binding->offer ? binding->offer(view) : NULL };
		if (item.words)
			g_array_append_val(items, item);
	}
}

void menu_view_open(struct view *below)
{
	if (below->class->has_no_cursor)
		return;
	struct menu_view *menu = g_new0(struct menu_view, 1);
	menu->view.class = &menu_class;
	menu->items = g_array_new(FALSE, FALSE, sizeof(struct menu_item));
	add_offers(menu->items, below, below->class->bindings);
	add_offers(menu->items, below, live_bindings(below->browser));
	add_offers(menu->items, below, common_bindings);
	browser_push(below->browser, &menu->view);
}

bool menu_view_press(struct view *view, uint32_t key)
{
	if (key == INPUT_ENTER || key == INPUT_RIGHT)
		key = item_at(view, view->cursor)->key;
	else if (key >= INPUT_UP || key == INPUT_ESCAPE)
		return false;
	struct browser *browser = view->browser;
	browser_pop(browser);
	browser_press(browser, key);
	return true;
}
