#include "load/views/diff.h"

#include "base/advice.h"
#include "load/inputs.h"
#include "profile/diff/event_match.h"

// Shares do not depend on how many recordings were added up, but periods do.
static struct error *load_side(struct loader *loader, const struct view_needs *needs,
			       struct comparison *comparison, unsigned index)
{
	struct diff_side *side = &comparison->sides[index];
	bool is_run = comparison->query.is_of_runs;
	bool may_be_sum = *side->path == '@' || input_is_saved(side->path);
	if (!is_run && !(may_be_sum && comparison->query.measure == DIFF_RATIO))
		return load_profile(loader, side->path, needs, &side->profile);
	struct profile_part part;
	struct error *err = load_sum(loader, (const char *[]){ side->path, NULL }, needs,
				     &(struct sum_options){ 0 },
				     is_run ? SHARDS_REQUIRED : SHARDS_EXPECTED, &part);
	if (err)
		return err;
	side->profile = loader_keep(loader, part.profile, (GDestroyNotify)profile_destroy);
	comparison->origins[index] = part.origins;
	if (!part.profile->entry_count)
		load_warn_of_no_samples(loader, side->path, part.profile);
	return NULL;
}

char *comparison_uneven_merges(const struct comparison *comparison)
{
	size_t first = MAX(comparison->origins[0].source_count, 1);
	for (unsigned i = 1; i < comparison->side_count; i++) {
		size_t own = MAX(comparison->origins[i].source_count, 1);
		if (own != first)
			return g_strdup_printf("%s holds %zu recording%s, and %s holds %zu",
					       comparison->sides[0].path, first,
					       first == 1 ? "" : "s", comparison->sides[i].path,
					       own);
	}
	return NULL;
}

// Only now is it known whether saved profiles are of wall-clock time.
static void add_state_key(struct comparison *comparison)
{
	for (unsigned i = 0; i < comparison->side_count; i++)
		if (!profile_has(comparison->sides[i].profile, DIMENSION(STATE)))
			return;
	struct key_list keys = key_list_of("state");
	key_list_add_all(&keys, &comparison->query.keys);
	comparison->query.keys = keys;
}

// The baseline's events are the ones that are compared.
static void warn_of_new_events(const struct comparison *comparison, const struct profile *later)
{
	const struct diff_side *baseline = comparison->sides;
	for (uint32_t i = 0; i < later->event_count; i++) {
		const char *name = later->events[i].name;
		if (!later->events[i].samples ||
		    matching_event(later, i, baseline->profile) != NO_MATCHING_EVENT ||
		    (comparison->query.is_of_runs && baseline->profile->entry_count &&
		     unsampled_event(baseline->profile, name) != NO_MATCHING_EVENT))
			continue;
		warnings_add(comparison->run->warnings, WARNING_NOTICE,
			     "%s has no samples of event '%s'", baseline->path, name);
	}
}

struct error *comparison_load(struct loader *loader, const char *const *paths,
			      const struct diff_query *query, struct comparison *ret)
{
	struct view_needs needs = {
		.required = key_list_needs(&query->keys) | (query->children ? NEEDS_STACKS : 0),
		.optional = query->is_of_runs ? NEEDS_SYMBOLS | NEEDS_STACKS : 0,
		.required_dimensions = key_list_dimensions(&query->keys),
		.detail = (query->children ? DETAIL_INLINES : 0) |
			  (key_list_needs_lines(&query->keys) ? DETAIL_LINES : 0),
	};
	dimension_list_add(&needs.optional_dimensions, DIMENSION(STATE));
	unsigned count = 0;
	for (; paths[count]; count++)
		needs.kernel_offsets |= *paths[count] == '@' || input_is_saved(paths[count]);
	struct diff_side *sides = loader_keep(loader, g_new0(struct diff_side, count), g_free);
	struct origins *origins = loader_keep(loader, g_new0(struct origins, count), g_free);
	*ret = (struct comparison){ loader->run, *query, sides, count, origins };
	const struct profile **profiles =
		loader_keep(loader, g_new(const struct profile *, count), g_free);
	for (unsigned i = 0; i < count; i++) {
		sides[i].path = paths[i];
		struct error *err = load_side(loader, &needs, ret, i);
		if (err)
			return err;
		profiles[i] = sides[i].profile;
	}
	load_match_names(loader, profiles, count);
	for (unsigned i = 1; i < count; i++)
		warn_of_new_events(ret, profiles[i]);
	if (query->has_default_keys)
		add_state_key(ret);
	return NULL;
}

bool comparison_has_samples(const struct comparison *comparison)
{
	for (unsigned i = 0; i < comparison->side_count; i++)
		if (comparison->sides[i].profile->entry_count)
			return true;
	return false;
}

// Without samples there are no shares, but a cost: none. Not so in a run that has no samples at
// all.
static uint32_t find_counterpart(const struct comparison *comparison, uint32_t index,
				 const struct profile *profile)
{
	const struct profile *baseline = comparison->sides[0].profile;
	uint32_t event = matching_event(baseline, index, profile);
	if (event == NO_MATCHING_EVENT && comparison->query.is_of_runs && profile->entry_count)
		return unsampled_event(profile, baseline->events[index].name);
	return event;
}

static bool is_worth_comparing(const struct comparison *comparison, uint32_t index)
{
	const struct profile *baseline = comparison->sides[0].profile;
	if (baseline->events[index].samples)
		return true;
	if (find_counterpart(comparison, index, baseline) != index)
		return false;
	for (unsigned i = 1; i < comparison->side_count; i++)
		if (matching_event(baseline, index, comparison->sides[i].profile) !=
		    NO_MATCHING_EVENT)
			return true;
	return false;
}

// Points `side` at its counterpart of the baseline's event. Warns if it has none.
static bool match_event(const struct comparison *comparison, uint32_t index, struct diff_side *side)
{
	struct warnings *warnings = comparison->run->warnings;
	const struct profile *baseline = comparison->sides[0].profile;
	const char *name = baseline->events[index].name;
	side->event = find_counterpart(comparison, index, side->profile);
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
	if (!is_worth_comparing(comparison, event))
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
	buffer_printf(&text, "grew by %.2f points in %s, from %.2f%% to %.2f%%",
		      diff_delta(diff, row, side), diff->sides[side].path, diff_share(diff, row, 0),
		      diff_share(diff, row, side));
	g_ptr_array_add(growths, buffer_as_string(&text));
}

void diff_find_growths(const struct diff *diff, double limit, GPtrArray *growths)
{
	// Shares that are equal as fractions may differ in their last bits.
	const double rounding = 1e-9;
	for (const struct diff_row *row = diff->rows; row < diff->rows + diff->count; row++)
		for (unsigned side = 1; side < diff->side_count; side++)
			if (diff_delta(diff, row, side) > limit + rounding &&
			    !diff_is_noise(diff, row, side, DIFF_DELTA))
				describe_growth(growths, diff, row, side);
}
