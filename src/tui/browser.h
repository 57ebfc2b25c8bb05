// The browser's model: keys go in, and screens come out. It is a stack of views, and needs no
// terminal.
// Threads: only its pool's creator. Ownership: it borrows all that its options point to.
#pragma once

#include "annotate/wording.h"
#include "profile/trees/call_tree.h"
#include "tui/canvas.h"

// A key is a Unicode character, or one of these.
enum special_key {
	INPUT_QUIT = 'C' & 0x1f,
	INPUT_TAB = '\t',
	INPUT_ENTER = '\r',
	INPUT_ESCAPE = 0x1b,
	INPUT_BACKSPACE = 0x7f,
	INPUT_UP = 0x110000,
	INPUT_DOWN,
	INPUT_LEFT,
	INPUT_RIGHT,
	INPUT_PAGE_UP,
	INPUT_PAGE_DOWN,
	INPUT_HOME,
	INPUT_END,
	INPUT_BACK_TAB,
};

// How the first screen looks.
struct browser_options {
	struct row_query query;	 // The browser sets `event_count` and `admits`.
	struct key_list columns; // Measures, and keys of the query. None: "overhead" and all keys.
	bool groups;		 // The events of a group share a table.
	bool all_events_together;
	bool is_nested; // One key to a level.
	bool no_trees;
	struct call_tree_options trees;
	double least_percent; // Of a row.
	const char *search;   // May be NULL.
	enum listing_column listing_column;
	const struct profile_function *annotated; // Starts in its listing. May be NULL.
};

// What the browser shows and works with.
struct browser_input {
	const struct profile *profile;
	struct pool *pool;
	struct annotator annotator;
	struct listing_style listing_style;
	const char *const *warnings; // NULL-ended.

	// For a profile that is still growing; else NULL. The table lasts as long as the annotator,
	// and holds the modules that are annotated.
	struct feed *feed;
	struct module_table *modules;
};

// A newer profile, with the same events and labels.
struct browser_update {
	const struct profile *profile;
	const bool *is_parent; // As in struct key_settings.
	const char *const *warnings;
	bool is_final;
};

struct browser;

struct browser *browser_create(const struct browser_input *input,
			       const struct browser_options *options);
void browser_destroy(struct browser *browser);
DEFINE_SCOPED(struct browser, browser_destroy)

// Keeps the user's place, folds and zooms. The old profile is needed until this returns.
void browser_show(struct browser *browser, const struct browser_update *update);
// Words for the title, such as "reading, 40%". NULL for none.
void browser_set_status(struct browser *browser, const char *status);
// Whether a newer profile may come.
bool browser_is_live(const struct browser *browser);
// Takes the feed's news, unless the user has paused or is in a menu. False if it is time to end.
bool browser_refresh(struct browser *browser);

// False once the user has quit.
bool browser_press(struct browser *browser, uint32_t key);
// The canvas is blank. Its size also says how far later keys scroll.
void browser_draw(struct browser *browser, struct canvas *canvas);
