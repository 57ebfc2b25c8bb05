// A view is a list of lines with a cursor. The browser scrolls it, frames it and hands it keys.
#pragma once

#include "tui/browser.h"

struct view;

// One row feeds the handling of a key, the help and the menu.
struct binding {
	uint32_t key;
	const char *help; // NULL for a second key of the same action.
	void (*act)(struct view *view);
	// The menu's words for what the key would do now, for g_free(); NULL if it would do
	// nothing. Without the function, the key is in no menu.
	char *(*offer)(struct view *view);
};

struct view_class {
	const char *hints;		// For the bottom line: "KEY action", parted by commas.
	const struct binding *bindings; // Ended by a zero key.
	bool is_menu;			// It floats over the view below.
	bool has_no_cursor;

	size_t (*count)(const struct view *view);
	void (*draw_title)(const struct view *view, struct pen *pen);
	void (*draw_line)(const struct view *view, size_t index, struct pen *pen);
	void (*destroy)(struct view *view);

	// The rest may be NULL.
	void (*draw_heading)(const struct view *view, struct pen *pen);
	// Makes the lines within a screenful of the cursor ready.
	void (*prepare)(struct view *view);
	// Undoes the last step within the view. False if there is none.
	bool (*back)(struct view *view);
	// Called as the user types. "" undoes the search.
	void (*search)(struct view *view, const char *text);
	// The browser has a newer profile. The views below have been refreshed.
	void (*refresh)(struct view *view, const struct browser_update *update);
};

struct view {
	const struct view_class *class;
	struct browser *browser;
	size_t cursor, top;
	int scroll; // Columns to the right.
	bool wants_centring;
};

struct browser {
	struct browser_input input; // The user may change its listing style.
	GPtrArray *views;	    // The last one is in front.
	int width, page_height;
	char *message;	 // Shown until the next key; or NULL.
	GString *prompt; // The search being typed; or NULL.
	bool has_quit;

	char *status; // May be NULL.
	bool is_paused, is_final;
	uint64_t keys_pressed;
};

// Takes the view.
void browser_push(struct browser *browser, struct view *view);
void browser_pop(struct browser *browser);
void browser_say(struct browser *browser, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Puts the cursor on a line, and that in the middle of the screen unless it is in sight.
void view_show_line(struct view *view, size_t index);

// The keys that every view has, but for those that move the cursor.
extern const struct binding common_bindings[];
// As in "Enter" or "d", for g_free().
char *key_name(uint32_t key);

// Whether `text` has `wanted` in it. Case matters only if `wanted` has a capital.
bool search_matches(const char *text, const char *wanted);
