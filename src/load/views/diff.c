#include "load/views/diff.h"

#include "base/advice.h"
#include "load/inputs.h"
#include "profile/diff/event_match.h"

struct error *comparison_load(struct loader *loader, const char *const *paths,
			      const struct diff_query *query, struct comparison *ret)
{
	struct view_needs needs = {
		.required = key_list_needs(&query->keys) | (query->children ? NEEDS_STACKS : 0),
		.required_dimensions = key_list_dimensions(&query->keys),
		.detail = (query->children ? DETAIL_INLINES : 0) |
			  (key_list_needs_lines(&query->keys) ? DETAIL_LINES : 0),
	};
	unsigned count = 0;
	for (; paths[count]; count++)
		needs.kernel_offsets |= *paths[count] == '@' || input_is_saved(paths[count]);
	struct diff_side *sides = loader_keep(loader, g_new0(struct diff_side, count), g_free);
	*ret = (struct comparison){ loader->run, *query, sides, count };
	g_autofree const struct profile **profiles = g_new(const struct profile *, count);
	for (unsigned i = 0; i < count; i++) {
		struct error *err = load_profile(loader, paths[i], &needs, &profiles[i]);
		if (err)
			return err;
		sides[i] = (struct diff_side){ .path = paths[i], .profile = profiles[i] };
	}
	load_match_names(loader, profiles, count);
	return NULL;
}

bool comparison_has_samples(const struct comparison *comparison)
{
	for (unsigned i = 0; i < comparison->side_count; i++)
		if (comparison->sides[i].profile->entry_count)
			return true;
	return false;
}

// Points `side` at its counterpart of the baseline's event. Warns if it has none.
static bool match_event(const struct comparison *comparison, uint32_t index, struct diff_side *side)
{
	struct warnings *warnings = comparison->run->warnings;
	const struct profile *baseline = comparison->sides[0].profile;
	const char *name = baseline->events[index].name;
	side->event = matching_event(baseline, index, side->profile);
	if (side->event == NO_MATCHING_EVENT) {
		warnings_add(warnings, WARNING_NOTICE, "%s has no samples of event '%s'",
			     side->path, name);
		return false;
	}
	const struct profile_event *own = &side->profile->events[side->event];
	if (strcmp(own->name, name) != 0)
		warnings_add(warnings, WARNING_NOTICE, "'%s' of %s is compared with '%s'",
			     own->name, side->path, name);
	if (comparison->query.children && !own->has_stacks)
		warnings_add(warnings, WARNING_NOTICE,
			     "%s has no call chains, so %s shows its self time", side->path,
			     setting_name(SETTING_CHILDREN));
	return true;
}

struct diff *comparison_of_event(struct comparison *comparison, uint32_t event)
{
	if (!comparison->sides[0].profile->events[event].samples)
		return NULL;
	for (unsigned i = 0; i < comparison->side_count; i++)
		if (!match_event(comparison, event, &comparison->sides[i]))
			return NULL;
	return diff_create(comparison->run, comparison->sides, comparison->side_count,
			   &comparison->query);
}

static void describe_growth(GPtrArray *growths, const struct diff *diff, const struct diff_row *row,
			    unsigned side)
{
	struct buffer text = { 0 };
	for (unsigned i = 0; i < diff->query.keys.count; i++) {
		diff_append_key(&text, diff, row, i);
		buffer_append_string(&text, " ");
	}
	buffer_printf(&text, "grew by %.2f points in %s, from %.2f%% to %.2f%%%s",
		      diff_delta(diff, row, side), diff->sides[side].path, diff_share(diff, row, 0),
		      diff_share(diff, row, side),
		      diff_is_noise(diff, row, side, DIFF_DELTA) ? " (noise could explain it)"
								 : "");
	g_ptr_array_add(growths, buffer_as_string(&text));
}

void diff_find_growths(const struct diff *diff, double limit, GPtrArray *growths)
{
	// Shares that are equal as fractions may differ in their last bits.
	const double rounding = 1e-9;
	for (const struct diff_row *row = diff->rows; row < diff->rows + diff->count; row++)
		for (unsigned side = 1; side < diff->side_count; side++)
			if (diff_delta(diff, row, side) > limit + rounding &&
			    !(diff->query.skips_noise &&
			      diff_is_noise(diff, row, side, DIFF_DELTA)))
				describe_growth(growths, diff, row, side);
}
