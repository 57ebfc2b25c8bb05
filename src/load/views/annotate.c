#include "load/views/annotate.h"

#include "base/advice.h"
#include "output/text/pieces.h"

// The same for all events that share their listings.
static uint32_t group_of(const struct annotate_view *view, uint32_t event)
{
	const struct hits *hits = view->hits->pdata[event];
	return view->grouping == GROUP_ALL    ? 0
	       : view->grouping == GROUP_NONE ? event
					      : hits->event->leader;
}

// False if the function has been chosen for the group already. `listed` notes those that have.
static bool is_new_to_group(GHashTable *listed, uint32_t group, const struct hot_function *function)
{
	const struct profile_location *at = function->hits->location;
	return g_hash_table_add(listed, g_strdup_printf("%u %p %u", group, (const void *)at->module,
							at->frames[at->frame_count - 1].function));
}

static void choose(struct annotate_view *view, const struct annotate_request *request,
		   enum name_match match)
{
	g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (unsigned i = 0; i < view->hits->len; i++) {
		const struct hits *hits = view->hits->pdata[i];
		for (unsigned j = 0; j < hits->functions->len; j++) {
			const struct hot_function *function =
				&g_array_index(hits->functions, struct hot_function, j);
			struct chosen_function chosen = { hits, function };
			double share = percent_of(function->tally.period, hits->event->period);
			if (share >= request->least_percent &&
			    (!request->symbol ||
			     hot_function_answers_to(hits, function, request->symbol, match)) &&
			    is_new_to_group(listed, group_of(view, i), function))
				g_array_append_val(view->chosen, chosen);
		}
	}
}

struct error *annotate_view_load(struct loader *loader, const struct annotate_request *request,
				 struct annotate_view *ret)
{
	struct view_needs needs = { NEEDS_SYMBOLS, .detail = DETAIL_ALL };
	if (request->is_for_browser)
		dimension_list_add_threads(&needs.optional_dimensions);
	const struct profile *profile;
	struct error *err = load_profile(loader, NULL, &needs, &profile);
	if (err)
		return err;
	*ret = (struct annotate_view){
		.run = loader->run,
		.grouping = request->grouping,
		.hits = g_ptr_array_new_with_free_func((GDestroyNotify)hits_destroy),
		.chosen = g_array_new(FALSE, FALSE, sizeof(struct chosen_function)),
	};
	loader_keep(loader, ret->hits, (GDestroyNotify)g_ptr_array_unref);
	loader_keep(loader, ret->chosen, (GDestroyNotify)g_array_unref);
	for (uint32_t i = 0; i < profile->event_count; i++)
		g_ptr_array_add(ret->hits,
				hits_create(profile, i, profile->entries, profile->entry_count));
	choose(ret, request, MATCH_OWN_NAME);
	if (!ret->chosen->len)
		choose(ret, request, MATCH_INLINED_NAME);
	return NULL;
}

static const struct chosen_function *chosen_at(const struct annotate_view *view, size_t index)
{
	return &g_array_index(view->chosen, struct chosen_function, index);
}

static struct error *list(const struct annotator *annotator, const struct chosen_function *chosen,
			  struct listing **ret)
{
	const struct profile_location *place = chosen->function->hits->location;
	return listing_create(annotator, chosen->hits, place->module, place->offset, ret);
}

struct error *annotate_view_first(const struct annotate_view *view,
				  const struct annotator *annotator,
				  const struct chosen_function **ret)
{
	SCOPED(error_destroy) struct error *first_error = NULL;
	for (unsigned i = 0; i < view->chosen->len; i++) {
		SCOPED(listing_destroy) struct listing *listing = NULL;
		*ret = chosen_at(view, i);
		SCOPED(error_destroy) struct error *err = list(annotator, *ret, &listing);
		if (!err)
			return NULL;
		first_error = first_error ?: TAKE(err);
	}
	return error_wrap(TAKE(first_error), "cannot annotate %s",
			  chosen_at(view, 0)->function->name);
}

// A listing for each event with samples in the group of the one for which the function was chosen.
static struct error *list_group(const struct annotate_view *view, const struct annotator *annotator,
				const struct chosen_function *chosen, GPtrArray *listings)
{
	uint32_t group =
		group_of(view, (uint32_t)(chosen->hits->event - chosen->hits->profile->events));
	for (uint32_t i = 0; i < view->hits->len; i++) {
		const struct hits *hits = view->hits->pdata[i];
		if (hits != chosen->hits && (group_of(view, i) != group || !hits->event->samples))
			continue;
		struct listing *listing;
		struct error *err = list(
			annotator, &(struct chosen_function){ hits, chosen->function }, &listing);
		if (err)
			return err;
		g_ptr_array_add(listings, listing);
	}
	return NULL;
}

struct writing {
	const struct annotate_view *view;
	const struct annotator *annotator;
	const struct annotation_options *options;
};

static void write_listing(void *context, size_t index, struct buffer *out)
{
	const struct writing *writing = context;
	struct warnings *warnings = writing->view->run->warnings;
	g_autoptr(GPtrArray) listings =
		g_ptr_array_new_with_free_func((GDestroyNotify)listing_destroy);
	SCOPED(error_destroy)
	struct error *err = list_group(writing->view, writing->annotator,
				       chosen_at(writing->view, index), listings);
	if (err) {
		warnings_count(warnings, WARNING_NOTICE, 1, "functions left out (%s)",
			       err->message);
		return;
	}
	const struct listing *listing = listings->pdata[0];
	if (listing->changed_source && !writing->options->style.hide_source)
		warnings_add(warnings, WARNING_NOTICE,
			     "%s is newer than %s, so its text is left out%s",
			     listing->changed_source, listing->module->short_name,
			     advice_text(ADVICE_TRUST_SOURCES));
	annotation_append(out, (const struct listing *const *)listings->pdata, listings->len,
			  writing->options);
}

struct error *annotate_view_write(const struct annotate_view *view,
				  const struct annotator *annotator,
				  const struct annotation_options *options, int fd)
{
	struct writing writing = { view, annotator, options };
	return pieces_write(view->run->pool, view->chosen->len, write_listing, &writing, fd);
}
