#include "profile/narrow.h"

#include <linux/perf_event.h>

// Entries are marked for dropping by having no samples.
static void drop_empty_entries(struct profile *profile)
{
	size_t kept = 0;
	for (size_t i = 0; i < profile->entry_count; i++)
		if (profile->entries[i]->samples)
			profile->entries[kept++] = profile->entries[i];
	profile->entry_count = kept;
}

// Which functions match a regular expression; for g_free().
static bool *matching_functions(const struct profile *profile, const struct filter *filter,
				enum filter_key key)
{
	bool *matches = g_new(bool, profile->function_count + 1);
	for (uint32_t i = 0; i < profile->function_count; i++)
		matches[i] = filter_matches(filter, key, profile->functions[i].name);
	return matches;
}

static bool location_has(const struct profile *profile, uint32_t location, const bool *functions)
{
	const struct profile_location *at = &profile->locations[location];
	for (uint32_t i = 0; i < at->frame_count; i++)
		if (functions[at->frames[i].function])
			return true;
	return false;
}

static bool entry_has(const struct profile *profile, const struct profile_entry *entry,
		      const bool *functions)
{
	for (size_t level = 0; level < entry->labels.depth; level++)
		if (location_has(profile, entry->stack[level], functions))
			return true;
	return location_has(profile, entry->labels.leaf, functions);
}

// These two part the filter as a selector's verdicts do.
static bool is_outside(const struct profile *profile, const struct filter *filter,
		       const struct profile_labels *labels)
{
	const struct profile_detail *detail = &profile->details[labels->detail];
	return !filter_admits_event(filter, profile->events[labels->event].name) ||
	       !filter_admits_input(filter, detail->host, detail->file) ||
	       !filter_admits_number(filter, FILTER_CPU, labels->cpu);
}

static bool is_rejected(const struct profile *profile, const struct filter *filter,
			const struct profile_labels *labels)
{
	const struct profile_function *leaf =
		&profile->functions[profile_real_function(profile, labels->leaf)];
	return !filter_admits_number(filter, FILTER_PID, labels->pid) ||
	       !filter_admits_number(filter, FILTER_TID, labels->tid) ||
	       !filter_admits_module(filter, leaf->module) ||
	       !filter_admits_name(filter, FILTER_SYMBOL, leaf->name);
}

static struct error *check_needs(const struct profile *profile, const struct filter *filter)
{
	static const struct {
		enum filter_key key;
		unsigned need;
		const char *what;
	} rows[] = {
		{ FILTER_PID, NEEDS_THREADS, "process ids" },
		{ FILTER_TID, NEEDS_THREADS, "thread ids" },
		{ FILTER_CPU, NEEDS_CPUS, "CPU numbers" },
		{ FILTER_TIME, 0, "the times of samples" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
		if (filter_has(filter, rows[i].key) && !(profile->needs & rows[i].need))
			return error_format(
				"%s needs %s, which the profile lacks; use the recording",
				filter_key_name(rows[i].key), rows[i].what);
	return NULL;
}

struct error *profile_narrow(struct profile *profile, const struct filter *filter)
{
	struct error *err = check_needs(profile, filter);
	if (err || filter_is_empty(filter))
		return err;
	g_autofree bool *in_focus = matching_functions(profile, filter, FILTER_FOCUS);
	g_autofree bool *ignored = matching_functions(profile, filter, FILTER_IGNORE);
	for (size_t i = 0; i < profile->entry_count; i++) {
		struct profile_entry *entry = profile->entries[i];
		if (is_outside(profile, filter, &entry->labels)) {
			struct profile_event *event = &profile->events[entry->labels.event];
			event->samples -= MIN(event->samples, entry->samples);
			event->period -= MIN(event->period, entry->period);
			entry->samples = 0;
		} else if (is_rejected(profile, filter, &entry->labels) ||
			   (filter_has(filter, FILTER_FOCUS) &&
			    !entry_has(profile, entry, in_focus)) ||
			   (filter_has(filter, FILTER_IGNORE) &&
			    entry_has(profile, entry, ignored))) {
			entry->samples = 0;
		}
	}
	drop_empty_entries(profile);
	profile_narrow_by_comm(profile, filter);
	return NULL;
}

void profile_narrow_by_comm(struct profile *profile, const struct filter *filter)
{
	if (!filter_has(filter, FILTER_COMM))
		return;
	for (size_t i = 0; i < profile->entry_count; i++) {
		struct profile_entry *entry = profile->entries[i];
		if (!filter_admits_name(filter, FILTER_COMM, profile->texts[entry->labels.comm]))
			entry->samples = 0;
	}
	drop_empty_entries(profile);
}

// Returns whether any frame is left. If none is, the location stays as it was.
static bool hide_in_location(struct profile *profile, struct profile_location *location,
			     const bool *hidden)
{
	struct profile_frame *frames =
		ARENA_NEW(&profile->arena, struct profile_frame, location->frame_count);
	uint32_t count = 0;
	for (uint32_t i = 0; i < location->frame_count; i++)
		if (!hidden[location->frames[i].function])
			frames[count++] = location->frames[i];
	if (count)
		*location = (struct profile_location){ location->module, location->offset, frames,
						       count };
	return count;
}

static uint8_t cpumode_of(const struct module *module)
{
	if (module->in_guest)
		return module->in_kernel ? PERF_RECORD_MISC_GUEST_KERNEL
					 : PERF_RECORD_MISC_GUEST_USER;
	return module->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

static void hide_in_entry(const struct profile *profile, struct profile_entry *entry,
			  const bool *is_shown)
{
	uint16_t depth = 0;
	for (size_t level = 0; level < entry->labels.depth; level++)
		if (is_shown[entry->stack[level]])
			entry->stack[depth++] = entry->stack[level];
	entry->labels.depth = depth;
	if (is_shown[entry->labels.leaf])
		return;
	if (!depth) {
		entry->samples = 0;
		return;
	}
	entry->labels.leaf = entry->stack[0];
	entry->labels.cpumode = cpumode_of(profile->locations[entry->stack[0]].module);
}

void profile_hide_frames(struct profile *profile, const struct filter *filter)
{
	if (!filter_has(filter, FILTER_HIDE))
		return;
	g_autofree bool *hidden = matching_functions(profile, filter, FILTER_HIDE);
	bool *is_shown = ARENA_NEW(&profile->arena, bool, profile->location_count);
	for (uint32_t i = 0; i < profile->location_count; i++)
		is_shown[i] = hide_in_location(profile, &profile->locations[i], hidden);
	for (size_t i = 0; i < profile->entry_count; i++)
		hide_in_entry(profile, profile->entries[i], is_shown);
	drop_empty_entries(profile);
}

void profile_retotal(struct profile *profile)
{
	for (uint32_t i = 0; i < profile->event_count; i++)
		profile->events[i].samples = profile->events[i].period = 0;
	for (size_t i = 0; i < profile->entry_count; i++) {
		const struct profile_entry *entry = profile->entries[i];
		profile->events[entry->labels.event].samples += entry->samples;
		profile->events[entry->labels.event].period += entry->period;
	}
}
