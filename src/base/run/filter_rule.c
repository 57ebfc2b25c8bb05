#include "base/run/filter_rule.h"

#include "base/code/frame_kind.h"
#include "base/code/marks.h"

_Static_assert(FILTER_IGNORE_CALLEES < 8 * sizeof(filter_keys),
	       "callers use the top bit, so no key that objects may have it");

static filter_keys unless(bool is_admitted, enum filter_key key)
{
	return is_admitted ? 0 : FILTER_BIT(key);
}

filter_keys objections_to_event(const struct filter *filter, const char *name)
{
	return unless(filter_admits_event(filter, name), FILTER_EVENT);
}

filter_keys objections_to_input(const struct filter *filter, const char *host, const char *path)
{
	return unless(filter_admits_input(filter, host, path), FILTER_FILE);
}

filter_keys objections_to_ids(const struct filter *filter, int32_t pid, int32_t tid, uint32_t cpu)
{
	return unless(filter_admits_number(filter, FILTER_PID, pid), FILTER_PID) |
	       unless(filter_admits_number(filter, FILTER_TID, tid), FILTER_TID) |
	       unless(filter_admits_number(filter, FILTER_CPU, cpu), FILTER_CPU);
}

filter_keys objections_to_comm(const struct filter *filter, const char *name)
{
	return unless(filter_admits_name(filter, FILTER_COMM, name), FILTER_COMM);
}

filter_keys objections_to_leaf(const struct filter *filter, const struct module *module,
			       const char *name, const struct declaration *declaration)
{
	return unless(filter_admits_module(filter, module), FILTER_DSO)
		       ?: unless(filter_admits_function(filter, name, declaration), FILTER_SYMBOL);
}

filter_keys matches_of_frame(const struct filter *filter, const char *name)
{
	return unless(!filter_matches(filter, FILTER_FOCUS, name), FILTER_FOCUS) |
	       unless(!filter_matches(filter, FILTER_IGNORE, name), FILTER_IGNORE);
}

filter_keys objections_to_stack(const struct filter *filter, filter_keys matches)
{
	bool in_focus = matches & FILTER_BIT(FILTER_FOCUS) || !filter_has(filter, FILTER_FOCUS);
	return unless(in_focus, FILTER_FOCUS) | (matches & FILTER_BIT(FILTER_IGNORE));
}

bool filter_drops_frames(const struct filter *filter)
{
	return filter_has(filter, FILTER_HIDE) || filter_has(filter, FILTER_ONLY) ||
	       filter_has(filter, FILTER_IGNORE_CALLEES);
}

// It may be any function of its runtime, so its time is not known to be its caller's.
static bool is_unknown_generated_code(const struct module *module, const char *name)
{
	return frame_kind_of(module) == FRAME_GENERATED &&
	       (!name || strcmp(name, AMBIGUOUS_NAME) == 0);
}

bool filter_shows_frame(const struct filter *filter, const struct module *module, const char *name)
{
	return !filter_matches(filter, FILTER_HIDE, name) &&
	       (!filter_has(filter, FILTER_ONLY) || filter_matches(filter, FILTER_ONLY, name) ||
		is_unknown_generated_code(module, name));
}
