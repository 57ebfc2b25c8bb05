#include "output/inspect/build_id_list.h"

#include "base/pages.h"
#include "base/text.h"
#include "ingest/features.h"
#include "output/hit_modules.h"

#define ID_WIDTH (2 * BUILD_ID_RECORDED_BYTES)

struct search {
	struct sink sink;
	struct selection *selection;
	struct hit_modules **hits; // By worker.
};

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

void build_id_list_recorded(const struct recording *recording, struct buffer *out)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	struct cursor section = feature_cursor(recording, FEATURE_BUILD_ID);
	for (struct build_id_record entry; feature_next_build_id(&section, &entry);)
		g_ptr_array_add(lines, line_of(&entry.id, entry.path));
	append_distinct(out, lines);
}

static void find_hits(struct sink *sink, unsigned worker, const struct chunk *chunk,
		      struct buffer *out G_GNUC_UNUSED)
{
	const struct search *search = CONTAINER_OF(sink, struct search, sink);
	struct sieve *sieve = selection_sieve(search->selection, worker);
	struct chunk_reader reader = chunk_read(chunk);
	struct sifted found;
	for (struct chunk_item item; chunk_next(&reader, &item);)
		if (sieve_sift(sieve, &item, true, &found) == VERDICT_ADMITTED)
			hit_modules_add(search->hits[worker], &found);
}

static int compare_by_path(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	return strcmp(a + ID_WIDTH, b + ID_WIDTH) ?: strcmp(a, b);
}

static void append_hits(struct buffer *out, const GPtrArray *hits)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	for (unsigned worker = 0; worker < hits->len; worker++) {
		const struct hit_modules *own = hits->pdata[worker];
		for (size_t i = 0; i < own->fresh.count; i++) {
			const struct module *module = own->fresh.items[i];
			if (module->kind != MODULE_UNKNOWN && module->kind != MODULE_FUNCTION)
				g_ptr_array_add(lines, line_of(&module->build_id, module->path));
		}
	}
	g_ptr_array_sort(lines, compare_by_path);
	append_distinct(out, lines);
}

static void destroy_hits(void *hits)
{
	hit_modules_deinit(hits);
	g_free(hits);
}

struct error *build_id_list_hit(struct recording *recording, struct symcache *cache,
				const struct selection_options *options, struct progress *progress,
				struct buffer *out)
{
	SCOPED(selection_destroy) struct selection *selection = NULL;
	struct error *err = selection_create(recording, cache, options, &selection);
	if (err)
		return err;
	g_autoptr(GPtrArray) hits = g_ptr_array_new_with_free_func(destroy_hits);
	while (hits->len < pool_size(recording->run->pool))
		g_ptr_array_add(hits, pages_alloc_zeroed(sizeof(struct hit_modules)));
	struct search search = {
		.sink = { .order = CHUNKS_IN_FILE_ORDER, .consume = find_hits },
		.selection = selection,
		.hits = (struct hit_modules **)hits->pdata,
	};
	err = pipeline_run(recording, &search.sink, progress);
	if (!err)
		append_hits(out, hits);
	return err;
}
