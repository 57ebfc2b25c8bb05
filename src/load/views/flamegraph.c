#include "load/views/flamegraph.h"

#include "load/views/one_event.h"
#include "output/flame/flame_page.h"
#include "output/flame/flame_svg.h"

// The names of a profile's inputs, in a few words. For g_free().
static char *name_inputs(const struct profile *profile)
{
	g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
	const char *first = NULL;
	for (uint32_t i = 0; i < profile->label_set_count; i++) {
		const char *file = profile_file(profile, i);
		if (strcmp(file, LABEL_MERGED) == 0)
			continue;
		g_hash_table_add(files, (void *)file);
		first = !first || strcmp(file, first) < 0 ? file : first;
	}
	g_autofree char *name = g_path_get_basename(first ?: "Flame graph");
	unsigned count = g_hash_table_size(files);
	return count > 1 ? g_strdup_printf("%s and %u more", name, count - 1) : TAKE(name);
}

// Without samples of the same event in the base, everything would look new.
static struct error *check_base(struct warnings *warnings, const char *base,
				const struct flame_tree *tree)
{
	g_autoptr(GString) missing = g_string_new(NULL);
	bool compares_any = false;
	for (uint32_t root = 0; root < tree->stacks.node_count; root++) {
		if (tree->stacks.nodes[root].depth || !tree->total[SIDE_SHOWN][root])
			continue;
		if (tree->total[SIDE_BASE][root])
			compares_any = true;
		else
			g_string_append_printf(missing, "%s%s", missing->len ? ", " : "",
					       flame_tree_label(tree, root)->name);
	}
	if (missing->len && !compares_any)
		return error_format("cannot compare with %s: it has no samples of %s", base,
				    missing->str);
	if (missing->len)
		warnings_add(warnings, WARNING_NOTICE,
			     "%s has no samples of %s, so that is shown without a comparison", base,
			     missing->str);
	return NULL;
}

static struct error *load_tree(struct loader *loader, const struct flamegraph_request *request,
			       struct flame_options *options, struct flame_tree **ret)
{
	const struct run *run = loader->run;
	bool is_page = request->format == FORMAT_HTML;
	const struct view_needs base_needs = {
		.required = NEEDS_SYMBOLS | NEEDS_STACKS,
		.detail = is_page ? DETAIL_ALL : DETAIL_INLINES,
	};
	struct view_needs needs = base_needs;
	dimension_list_add(&needs.optional_dimensions, DIMENSION(STATE));
	dimension_list_add(&needs.optional_dimensions, DIMENSION(WAKER));
	if (is_page) {
		needs.optional = NEEDS_MOMENTS;
		dimension_list_add_threads(&needs.optional_dimensions);
	}
	struct error *err = load_profile(loader, NULL, &needs, &options->profiles[SIDE_SHOWN]);
	if (!err && request->base)
		err = load_profile(loader, request->base, &base_needs,
				   &options->profiles[SIDE_BASE]);
	if (err)
		return err;
	const struct profile *both[] = { options->profiles[SIDE_BASE],
					 options->profiles[SIDE_SHOWN] };
	if (request->base)
		load_match_names(loader, both, G_N_ELEMENTS(both));
	if (!is_page)
		options->event = choose_one_event(run->warnings, options->profiles[SIDE_SHOWN]);
	*ret = flame_tree_create(run->pool, options);
	timings_end_pass(run->timings, "call tree");
	return request->base ? check_base(run->warnings, request->base, *ret) : NULL;
}

struct error *flamegraph_draw(struct loader *loader, const struct flamegraph_request *request,
			      struct buffer *out)
{
	struct flame_options flame = {
		.event = ALL_EVENTS,
		.omits_thread_names = request->joins_threads && request->format == FORMAT_SVG,
		.joins_small_threads = request->format == FORMAT_SVG,
	};
	SCOPED(flame_tree_destroy) struct flame_tree *tree = NULL;
	struct error *err = load_tree(loader, request, &flame, &tree);
	if (err)
		return err;
	g_autofree char *inputs = name_inputs(flame.profiles[SIDE_SHOWN]);
	const char *base = request->base;
	g_autofree char *title =
		base ? g_strdup_printf("%s against %s", inputs, base) : TAKE(inputs);
	if (request->format == FORMAT_SVG) {
		flame_svg_append(loader->run->pool, tree, flame.event, request->title ?: title,
				 out);
		return NULL;
	}
	const struct page_options page = { request->title ?: title, base, request->most_bytes };
	return flame_page_append(loader->run->pool, tree, &page, out);
}
