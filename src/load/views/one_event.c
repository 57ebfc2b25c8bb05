#include "load/views/one_event.h"

#include "base/advice.h"

uint32_t choose_one_event(struct warnings *warnings, const struct profile *profile)
{
	bool *is_sampled = g_new0(bool, profile->event_count);
	for (size_t i = 0; i < profile->entry_count; i++)
		is_sampled[profile->entries[i]->labels.event] = true;
	uint32_t first = 0, count = 0;
	g_autoptr(GString) others = g_string_new(NULL);
	for (uint32_t event = 0; event < profile->event_count; event++) {
		if (is_sampled[event] && count++ == 0)
			first = event;
		else if (is_sampled[event])
			g_string_append_printf(others, "%s%s", others->len ? ", " : "",
					       profile->events[event].name);
	}
	g_free(is_sampled);
	const char *advice = advice_text(ADVICE_CHOOSE_EVENT);
	if (others->len)
		warnings_add(warnings, WARNING_NOTICE,
			     "this format holds one event, so it shows %s%s: %s",
			     profile->events[first].name, *advice ? advice : ", and not",
			     others->str);
	return first;
}
