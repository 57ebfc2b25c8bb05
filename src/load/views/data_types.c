#include "load/views/data_types.h"

static bool answers_to(const struct data_type *type, const char *name)
{
	static const char *const keywords[] = { "", "struct ", "class ", "union ", "enum " };
	for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
		if (g_str_has_prefix(type->name, keywords[i]) &&
		    strcmp(type->name + strlen(keywords[i]), name) == 0)
			return true;
	return false;
}

static bool has_several_events(const struct profile *profile)
{
	unsigned count = 0;
	for (uint32_t i = 0; i < profile->event_count; i++)
		count += profile->events[i].samples > 0;
	return count > 1;
}

static void append_event(struct symcache *cache, const struct hits *hits,
			 const struct data_types_request *request, struct buffer *out)
{
	const char *event = has_several_events(hits->profile) ? hits->event->name : NULL;
	g_autoptr(GPtrArray) types = hot_types_find(cache, hits, request->symbol);
	for (unsigned i = 0; i < types->len; i++) {
		const struct hot_type *hot = types->pdata[i];
		if ((!request->type || answers_to(hot->type, request->type)) &&
		    percent_of(hot->tally.period, hits->event->period) >= request->least_percent)
			type_annotation_append(out, hot, event, request->column);
	}
}

struct error *data_types_view_append(struct loader *loader,
				     const struct data_types_request *request, struct buffer *out)
{
	const struct view_needs needs = { NEEDS_SYMBOLS, .detail = DETAIL_ALL };
	const struct profile *profile;
	struct error *err = load_profile(loader, NULL, &needs, &profile);
	if (err)
		return err;
	size_t start = out->size;
	for (uint32_t i = 0; i < profile->event_count; i++) {
		SCOPED(hits_destroy)
		struct hits *hits = hits_create(profile, i, profile->entries, profile->entry_count);
		append_event(loader_symcache(loader, DETAIL_ALL), hits, request, out);
	}
	if (out->size > start)
		return NULL;
	if (request->type)
		return error_format("no sample is known to touch the type '%s'", request->type);
	if (request->symbol || request->least_percent)
		return error_format("no type of data has enough of the chosen samples");
	return error_format("no sample has a known type of data; that takes x86-64 code with debug "
			    "information");
}
