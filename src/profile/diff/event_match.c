#include "profile/diff/event_match.h"

static bool is_sampled_as(const struct profile_event *event, const char *name)
{
	return event->samples && strcmp(event->name, name) == 0;
}

static uint32_t find_namesake(const struct profile *profile, const char *name, uint32_t skipped)
{
	for (uint32_t i = 0; i < profile->event_count; i++)
		if (is_sampled_as(&profile->events[i], name) && skipped-- == 0)
			return i;
	return NO_MATCHING_EVENT;
}

// For g_free().
static char *without_modifiers(const char *name)
{
	g_autoptr(GRegex) modifiers =
		g_regex_new("(:|(?<=/))[ukhIGHpPSDWebR]+$", G_REGEX_RAW, 0, NULL);
	return g_regex_replace_literal(modifiers, name, -1, 0, "", 0, NULL);
}

// The modes that an event counts in, as bits: user and kernel. Without a modifier for any, both.
static unsigned modes_of(const char *name)
{
	g_autofree char *stem = without_modifiers(name);
	const char *modifiers = name + strlen(stem);
	if (!strpbrk(modifiers, "ukh"))
		modifiers = "uk";
	return (strchr(modifiers, 'u') ? 1 : 0) | (strchr(modifiers, 'k') ? 2 : 0);
}

bool events_count_same_modes(const struct profile_event *a, const struct profile_event *b)
{
	return modes_of(a->name) == modes_of(b->name);
}

uint32_t unsampled_event(const struct profile *profile, const char *name)
{
	if (find_namesake(profile, name, 0) != NO_MATCHING_EVENT)
		return NO_MATCHING_EVENT;
	for (uint32_t i = 0; i < profile->event_count; i++)
		if (strcmp(profile->events[i].name, name) == 0)
			return i;
	return NO_MATCHING_EVENT;
}

// The only event of `profile` that has this stem, and no namesake in `other`.
static uint32_t find_lone_variant(const struct profile *profile, const char *stem,
				  const struct profile *other)
{
	uint32_t found = NO_MATCHING_EVENT, count = 0;
	for (uint32_t i = 0; i < profile->event_count; i++) {
		const struct profile_event *event = &profile->events[i];
		if (!event->samples || !g_str_has_prefix(event->name, stem) ||
		    find_namesake(other, event->name, 0) != NO_MATCHING_EVENT)
			continue;
		g_autofree char *own_stem = without_modifiers(event->name);
		if (strcmp(own_stem, stem) == 0) {
			found = i;
			count++;
		}
	}
	return count == 1 ? found : NO_MATCHING_EVENT;
}

// The first sampled one.
static uint32_t find_cpu_clock(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->event_count; i++) {
		const struct profile_event *event = &profile->events[i];
		if (event->samples && event->counts_time && is_cpu_clock_name(event->name))
			return i;
	}
	return NO_MATCHING_EVENT;
}

// Go's profiles have "cpu" where perf has a clock.
static uint32_t match_with_go(const struct profile *profile, uint32_t event,
			      const struct profile *other)
{
	uint32_t theirs = find_cpu_clock(other);
	if (find_cpu_clock(profile) != event || theirs == NO_MATCHING_EVENT)
		return NO_MATCHING_EVENT;
	const char *name = other->events[theirs].name;
	bool one_is_go = !strcmp(profile->events[event].name, "cpu") || !strcmp(name, "cpu");
	return one_is_go && find_namesake(profile, name, 0) == NO_MATCHING_EVENT
		       ? theirs
		       : NO_MATCHING_EVENT;
}

uint32_t matching_event(const struct profile *profile, uint32_t event, const struct profile *other)
{
	const char *name = profile->events[event].name;
	uint32_t namesakes_before = 0;
	for (uint32_t i = 0; i < event; i++)
		namesakes_before += is_sampled_as(&profile->events[i], name);
	uint32_t namesake = find_namesake(other, name, namesakes_before);
	if (namesake != NO_MATCHING_EVENT)
		return namesake;
	uint32_t of_go = match_with_go(profile, event, other);
	if (of_go != NO_MATCHING_EVENT)
		return of_go;
	g_autofree char *stem = without_modifiers(name);
	return find_lone_variant(profile, stem, other) == event
		       ? find_lone_variant(other, stem, profile)
		       : NO_MATCHING_EVENT;
}
