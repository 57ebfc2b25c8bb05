#include "profile/narrow.h"

#include <linux/perf_event.h>

#include "base/code/frame_kind.h"
#include "base/run/filter_rule.h"

// Stands for a stack of which --only leaves nothing.
#define NO_MATCHING_FRAME "[no matching frame]"

// Entries are marked for dropping by having no samples.
static void drop_empty_entries(struct profile *profile)
{
	size_t kept = 0;
	for (size_t i = 0; i < profile->entry_count; i++)
		if (profile->entries[i]->samples)
			profile->entries[kept++] = profile->entries[i];
	profile->entry_count = kept;
}

// What the rule says of each function, as a leaf and as a frame.
struct judged_function {
	filter_keys objections, matches;
};

// For g_free().
static struct judged_function *judge_functions(const struct profile *profile,
					       const struct filter *filter)
{
	struct judged_function *judged = g_new(struct judged_function, profile->function_count);
	for (uint32_t i = 0; i < profile->function_count; i++) {
		const struct profile_function *function = &profile->functions[i];
		const char *name = profile_function_plain_name(function);
		judged[i] = (struct judged_function){
			objections_to_leaf(filter, function->module, name, function->declaration),
			matches_of_frame(filter, name),
		};
	}
	return judged;
}

static filter_keys match_location(const struct profile_location *at,
				  const struct judged_function *functions)
{
	filter_keys matches = 0;
	for (uint32_t i = 0; i < at->frame_count; i++)
		matches |= functions[at->frames[i].function].matches;
	return matches;
}

static filter_keys judge_stack(const struct profile *profile, const struct filter *filter,
			       const struct profile_entry *entry,
			       const struct judged_function *functions)
{
	if (!filter_has(filter, FILTER_FOCUS) && !filter_has(filter, FILTER_IGNORE))
		return 0;
	filter_keys matches = match_location(&profile->locations[entry->labels.leaf], functions);
	for (size_t level = 0; level < entry->labels.depth; level++)
		matches |= match_location(&profile->locations[entry->stack[level]], functions);
	return objections_to_stack(filter, matches);
}

static enum verdict judge_entry(const struct profile *profile, const struct filter *filter,
				const struct profile_entry *entry,
				const struct judged_function *functions)
{
	const struct profile_labels *labels = &entry->labels;
	filter_keys objections = objections_to_event(filter, profile->events[labels->event].name) |
				 objections_to_input(filter, profile_host(profile, labels->set),
						     profile_file(profile, labels->set)) |
				 objections_to_ids(filter, labels->pid, labels->tid, labels->cpu) |
				 objections_to_comm(filter, profile->texts[labels->comm]) |
				 functions[profile_real_function(profile, labels->leaf)].objections;
	return verdict_of(objections ?: judge_stack(profile, filter, entry, functions));
}

static struct error *check_needs(const struct profile *profile, const struct filter *filter)
{
	for (enum filter_key key = 0; key < FILTER_KEY_COUNT; key++) {
		const struct dimension *row = dimension_tested_by(filter, key);
		if (row && !profile_has(profile, row))
			return error_format(
				"%s needs %s, which the profile lacks; use the recording",
				filter_key_name(key), row->what);
	}
	return NULL;
}

struct error *profile_narrow(struct profile *profile, const struct filter *filter)
{
	struct error *err = check_needs(profile, filter);
	if (!err)
		profile_drop_rejected(profile, filter);
	return err;
}

void profile_drop_rejected(struct profile *profile, const struct filter *filter)
{
	if (filter_is_empty(filter))
		return;
	g_autofree struct judged_function *functions = judge_functions(profile, filter);
	for (size_t i = 0; i < profile->entry_count; i++) {
		struct profile_entry *entry = profile->entries[i];
		enum verdict verdict = judge_entry(profile, filter, entry, functions);
		if (verdict == VERDICT_OUTSIDE) {
			struct profile_event *event = &profile->events[entry->labels.event];
			event->samples -= MIN(event->samples, entry->samples);
			event->period -= MIN(event->period, entry->period);
		}
		if (verdict != VERDICT_ADMITTED)
			entry->samples = 0;
	}
	drop_empty_entries(profile);
}

void profile_narrow_by_comm(struct profile *profile, const struct filter *filter)
{
	if (!filter_has(filter, FILTER_COMM))
		return;
	for (size_t i = 0; i < profile->entry_count; i++) {
		struct profile_entry *entry = profile->entries[i];
		if (objections_to_comm(filter, profile->texts[entry->labels.comm]))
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

#define NO_LOCATION UINT32_MAX

static uint32_t add_stand_in(struct profile *profile)
{
	const struct module *module = module_unknown(false, false);
	struct arena *arena = &profile->arena;
	struct profile_function *functions =
		ARENA_NEW(arena, struct profile_function, profile->function_count + 1);
	for (uint32_t i = 0; i < profile->function_count; i++)
		functions[i] = profile->functions[i];
	struct profile_frame frame = { .function = profile->function_count++ };
	functions[frame.function] =
		(struct profile_function){ .module = module, .name = NO_MATCHING_FRAME };
	profile->functions = functions;

	struct profile_location *locations =
		ARENA_NEW(arena, struct profile_location, profile->location_count + 1);
	for (uint32_t i = 0; i < profile->location_count; i++)
		locations[i] = profile->locations[i];
	locations[profile->location_count] =
		(struct profile_location){ module, 0, arena_copy(arena, &frame, sizeof(frame)), 1 };
	profile->locations = locations;
	return profile->location_count++;
}

// An entry that has no frame left is dropped, unless there is a location to stand in.
static void hide_in_entry(const struct profile *profile, struct profile_entry *entry,
			  const bool *is_shown, uint32_t stand_in)
{
	bool had_stack = entry->labels.depth;
	uint16_t depth = 0;
	size_t caller = SIZE_MAX; // Of the leaf, which in a wait is not the innermost frame.
	for (size_t level = 0; level < entry->labels.depth; level++) {
		if (entry->stack[level] == entry->labels.leaf)
			caller = MIN(caller, depth);
		if (is_shown[entry->stack[level]])
			entry->stack[depth++] = entry->stack[level];
	}
	entry->labels.depth = depth;
	if (is_shown[entry->labels.leaf])
		return;
	if (depth) {
		entry->labels.leaf = entry->stack[caller < depth ? caller : 0];
		entry->labels.cpumode = cpumode_of(profile->locations[entry->labels.leaf].module);
	} else if (stand_in == NO_LOCATION) {
		entry->samples = 0;
	} else {
		entry->labels.leaf = stand_in;
		if (had_stack)
			entry->stack[entry->labels.depth++] = stand_in;
	}
}

// `hidden` has a flag for each function.
static void hide_functions(struct profile *profile, const bool *hidden, bool keeps_all_entries)
{
	bool *is_shown = ARENA_NEW(&profile->arena, bool, profile->location_count);
	for (uint32_t i = 0; i < profile->location_count; i++)
		is_shown[i] = hide_in_location(profile, &profile->locations[i], hidden);
	uint32_t stand_in = keeps_all_entries ? add_stand_in(profile) : NO_LOCATION;
	for (size_t i = 0; i < profile->entry_count; i++)
		hide_in_entry(profile, profile->entries[i], is_shown, stand_in);
	drop_empty_entries(profile);
}

// Takes out what is inlined into the outermost frame that matches. False if none does.
static bool cut_location(struct profile_location *location, const bool *matches)
{
	for (uint32_t i = location->frame_count; i--;) {
		if (!matches[location->frames[i].function])
			continue;
		location->frames += i;
		location->frame_count -= i;
		return true;
	}
	return false;
}

static void cut_entry(const struct profile *profile, struct profile_entry *entry,
		      const bool *is_cut)
{
	size_t level = entry->labels.depth;
	while (level && !is_cut[entry->stack[level - 1]])
		level--;
	if (!level--)
		return;
	entry->labels.depth -= level;
	memmove(entry->stack, entry->stack + level, entry->labels.depth * sizeof(*entry->stack));
	entry->labels.leaf = entry->stack[0];
	entry->labels.cpumode = cpumode_of(profile->locations[entry->stack[0]].module);
}

// The outermost frame that matches becomes the sampled one.
static void cut_callees(struct profile *profile, const struct filter *filter)
{
	bool *matches = ARENA_NEW(&profile->arena, bool, profile->function_count);
	for (uint32_t i = 0; i < profile->function_count; i++)
		matches[i] = filter_matches(filter, FILTER_IGNORE_CALLEES,
					    profile_function_plain_name(&profile->functions[i]));
	bool *is_cut = ARENA_NEW(&profile->arena, bool, profile->location_count);
	for (uint32_t i = 0; i < profile->location_count; i++)
		is_cut[i] = cut_location(&profile->locations[i], matches);
	for (size_t i = 0; i < profile->entry_count; i++)
		cut_entry(profile, profile->entries[i], is_cut);
}

void profile_hide_frames(struct profile *profile, const struct filter *filter)
{
	if (!filter_drops_frames(filter))
		return;
	if (filter_has(filter, FILTER_IGNORE_CALLEES))
		cut_callees(profile, filter);
	bool *hidden = ARENA_NEW(&profile->arena, bool, profile->function_count);
	for (uint32_t i = 0; i < profile->function_count; i++)
		hidden[i] =
			!filter_shows_frame(filter, profile->functions[i].module,
					    profile_function_plain_name(&profile->functions[i]));
	hide_functions(profile, hidden, filter_has(filter, FILTER_ONLY));
}

static bool is_of_runtime(const struct profile_function *function)
{
	return frame_kind_of(function->module) == FRAME_GENERATED;
}

bool profile_has_runtime_frames(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->function_count; i++)
		if (is_of_runtime(&profile->functions[i]))
			return true;
	return false;
}

// Has its own of all that hiding changes, and no moments.
static struct profile *copy_for_hiding(const struct profile *profile)
{
	struct profile *copy = g_memdup2(profile, sizeof(*profile));
	struct arena *arena = &copy->arena;
	*arena = (struct arena){ 0 };
	copy->needs &= ~NEEDS_MOMENTS;
	copy->moments = NULL;
	copy->moment_entry_count = 0;
	copy->locations = arena_copy(arena, profile->locations,
				     profile->location_count * sizeof(*profile->locations));
	copy->entries = ARENA_NEW(arena, struct profile_entry *, profile->entry_count);
	for (size_t i = 0; i < profile->entry_count; i++) {
		const struct profile_entry *entry = profile->entries[i];
		copy->entries[i] = arena_copy(
			arena, entry, sizeof(*entry) + entry->labels.depth * sizeof(*entry->stack));
	}
	return copy;
}

struct profile *profile_of_runtime_frames(const struct profile *profile)
{
	struct profile *copy = copy_for_hiding(profile);
	bool *hidden = ARENA_NEW(&copy->arena, bool, profile->function_count);
	for (uint32_t i = 0; i < profile->function_count; i++)
		hidden[i] = !is_of_runtime(&profile->functions[i]);
	hide_functions(copy, hidden, true);
	return copy;
}

void profile_retotal(struct profile *profile)
{
	bool has_latency = profile_has(profile, DIMENSION(PARALLELISM));
	for (uint32_t i = 0; i < profile->event_count; i++)
		profile->events[i].samples = profile->events[i].period =
			profile->events[i].latency = 0;
	for (size_t i = 0; i < profile->entry_count; i++) {
		const struct profile_entry *entry = profile->entries[i];
		profile->events[entry->labels.event].samples += entry->samples;
		profile->events[entry->labels.event].period += entry->period;
		if (has_latency)
			profile->events[entry->labels.event].latency +=
				profile_entry_latency(profile, entry);
	}
}
