#include "tui/live_keys.h"

#include "tui/feed.h"

static void toggle_pause(struct view *view)
{
	view->browser->is_paused ^= true;
}

static char *offer_pause(struct view *view)
{
	return g_strdup(view->browser->is_paused ? "Go on" : "Pause");
}

static void reset(struct view *view)
{
	struct feed *feed = view->browser->input.feed;
	feed->reset(feed);
	view->browser->is_paused = false;
}

static char *offer_reset(struct view *view G_GNUC_UNUSED)
{
	return g_strdup("Forget the samples so far");
}

static void save(struct view *view)
{
	struct feed *feed = view->browser->input.feed;
	g_autofree char *outcome = feed->save(feed);
	browser_say(view->browser, "%s", outcome);
}

static char *offer_save(struct view *view G_GNUC_UNUSED)
{
	return g_strdup("Save the profile");
}

#define PAUSE_KEYS                                                                                 \
	{ 'f', "Pause the screen, or go on", toggle_pause, offer_pause },                          \
	{                                                                                          \
		'p', NULL, toggle_pause, NULL                                                      \
	}
#define SAVE_KEY                                                                                   \
	{                                                                                          \
		'S', "Save the profile that is shown", save, offer_save                            \
	}

// By whether more is to come, and then by whether the feed can reset and save.
static const struct {
	const struct binding *bindings;
	const char *hints;
} key_sets[2][2] = {
	[false][false] = { (const struct binding[]){ { 0 } }, "" },
	[false][true] = { (const struct binding[]){ SAVE_KEY, { 0 } }, "S save" },
	[true][false] = { (const struct binding[]){ PAUSE_KEYS, { 0 } }, "f pause" },
	[true][true] = { (const struct binding[]){
				 PAUSE_KEYS,
				 { 'z', "Forget the samples so far", reset, offer_reset },
				 SAVE_KEY,
				 { 0 } },
			 "f pause, z reset, S save" },
};

static bool can_save(const struct browser *browser)
{
	return browser->input.feed && browser->input.feed->save;
}

const struct binding *live_bindings(const struct browser *browser)
{
	return key_sets[browser_is_live(browser)][can_save(browser)].bindings;
}

const char *live_hints(const struct browser *browser)
{
	return key_sets[browser_is_live(browser)][can_save(browser)].hints;
}
