#include "output/inspect/build_id_list.h"

#include "base/text.h"
#include "ingest/header/features.h"
#include "output/hit_modules.h"
#include "output/path_ids.h"
#include "workers/sample_pass.h"

#define ID_WIDTH (2 * BUILD_ID_RECORDED_BYTES)

static char *line_of(const struct build_id *id, const char *path)
{
	char text[BUILD_ID_TEXT_SIZE];
	g_autofree char *printable = text_printable(path);
	struct build_id recorded = build_id_as_recorded(id); // perf's cache knows it by that.
	return g_strdup_printf("%-*s %s\n", ID_WIDTH, build_id_format(&recorded, text), printable);
}

static void append_distinct(struct buffer *out, const GPtrArray *lines)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	for (unsigned i = 0; i < lines->len; i++)
		if (g_hash_table_add(seen, lines->pdata[i]))
			buffer_append_string(out, lines->pdata[i]);
}

static void append_listed(struct buffer *out, const struct recording *recording,
			  const GPtrArray *modules)
{
	struct path_ids hit = { 0 };
	for (unsigned i = 0; i < modules->len; i++) {
		const struct module *module = modules->pdata[i];
		if (module->kind == MODULE_FILE && !module->in_guest)
			path_ids_add(&hit, module->path, &module->build_id);
	}
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	struct cursor section = feature_cursor(recording, FEATURE_BUILD_ID);
	for (struct build_id_record entry; feature_next_build_id(&section, &entry);)
		g_ptr_array_add(
			lines, line_of(path_ids_correction(&hit, &entry) ?: &entry.id, entry.path));
	append_distinct(out, lines);
	path_ids_deinit(&hit);
}

static int compare_by_path(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	return strcmp(a + ID_WIDTH, b + ID_WIDTH) ?: strcmp(a, b);
}

static void append_hits(struct buffer *out, const GPtrArray *modules)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	for (unsigned i = 0; i < modules->len; i++) {
		const struct module *module = modules->pdata[i];
		if (module->kind != MODULE_UNKNOWN && module->kind != MODULE_FUNCTION)
			g_ptr_array_add(lines, line_of(&module->build_id, module->path));
	}
	g_ptr_array_sort(lines, compare_by_path);
	append_distinct(out, lines);
}

static void note_hits(const void *context G_GNUC_UNUSED, void *hits,
		      const struct chunk_item *item G_GNUC_UNUSED,
		      const struct selected_sample *found)
{
	hit_modules_add(hits, found);
}

static void collect_hits(void *modules, void *state)
{
	struct hit_modules *hits = state;
	for (size_t i = 0; i < hits->fresh.count; i++)
		g_ptr_array_add(modules, (void *)hits->fresh.items[i]);
	hit_modules_deinit(hits);
}

static struct error *find_modules(struct recording *recording, struct symcache *cache,
				  const struct selection_options *options, bool wants_stacks,
				  struct progress *progress, GPtrArray *modules)
{
	SCOPED(selection_destroy) struct selection *selection = NULL;
	struct error *err = selection_create(recording, cache, options, &selection);
	if (err)
		return err;
	const struct sample_pass pass = {
		.context = modules,
		.selection = selection,
		.wants_stacks = wants_stacks,
		.state_size = sizeof(struct hit_modules),
		.visit = note_hits,
		.collect = collect_hits,
	};
	return sample_pass_run(&pass, recording, progress);
}

struct error *build_id_list(struct recording *recording, struct symcache *cache,
			    const struct selection_options *options, bool only_hits,
			    struct progress *progress, struct buffer *out)
{
	// Pipes and newer recordings keep their build ids among the records.
	only_hits |= !recording->features[FEATURE_BUILD_ID].size;
	g_autoptr(GPtrArray) modules = g_ptr_array_new();
	struct error *err = NULL;
	if (only_hits || listed_ids_can_be_checked(recording))
		err = find_modules(recording, cache, options, only_hits, progress, modules);
	if (err)
		return err;
	if (only_hits)
		append_hits(out, modules);
	else
		append_listed(out, recording, modules);
	return NULL;
}
