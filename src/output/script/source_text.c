#include "output/script/source_text.h"

#include "base/text.h"

// It starts with a NUL, which no text has.
struct mark {
	char start;
	int32_t tid;
	uint32_t line;
	const char *text;
} __attribute__((packed, may_alias));

struct source_writer {
	struct symcache *cache;
	struct source_files *files;
	GHashTable *last_lines; // From a tid to the text of a mark.
	struct buffer out;
};

struct source_writer *source_writer_create(struct symcache *cache)
{
	struct source_writer *writer = g_new(struct source_writer, 1);
	*writer = (struct source_writer){ cache,
					  source_files_create(&(struct source_relocation){ 0 }),
					  .last_lines = g_hash_table_new(NULL, NULL) };
	return writer;
}

void source_writer_destroy(struct source_writer *writer)
{
	source_files_destroy(writer->files);
	g_hash_table_unref(writer->last_lines);
	buffer_deinit(&writer->out);
	g_free(writer);
}

static struct source_place look_up(const struct source_writer *writer, const struct site *site)
{
	const struct source_frame *frame = symcache_names(writer->cache, site)->frames;
	const struct source_file *file =
		frame->file ? source_files_find(writer->files, frame->file) : NULL;
	struct code_place code;
	if (file && symcache_place(writer->cache, site->module, site->offset, &code) &&
	    source_file_is_stale(writer->files, file, code.modified))
		file = NULL;
	return (struct source_place){ file ? source_file_line(file, frame->line) : NULL,
				      frame->line, true };
}

void source_mark(const struct source_writer *writer, struct source_marker *marker,
		 const struct site *site, int32_t tid, struct buffer *out)
{
	struct source_place *place = VECTOR_REACH(&marker->by_site_id, site->id);
	if (!place->was_looked_up)
		*place = look_up(writer, site);
	if (place->text)
		buffer_append(out, &(struct mark){ '\0', tid, place->line, place->text },
			      sizeof(struct mark));
}

// Tabs stay, as they indent it.
static void append_line(struct buffer *out, const struct mark *mark)
{
	buffer_printf(out, "|%-8u ", mark->line);
	for (const char *at = mark->text; *at;) {
		size_t length = strcspn(at, "\t"), tabs = strspn(at + length, "\t"),
		       start = out->size;
		buffer_append(out, at, length);
		text_make_printable(out, start);
		buffer_append(out, at + length, tabs);
		at += length + tabs;
	}
	buffer_append_string(out, "\n");
}

struct error *source_writer_write(struct source_writer *writer, const uint8_t *text, size_t size,
				  struct destination to)
{
	const uint8_t *end = text + size;
	writer->out.size = 0;
	for (const struct mark *mark; (mark = memchr(text, '\0', (size_t)(end - text)));
	     text = (const uint8_t *)(mark + 1)) {
		buffer_append(&writer->out, text, (size_t)((const uint8_t *)mark - text));
		void *thread = GINT_TO_POINTER(mark->tid);
		if (g_hash_table_lookup(writer->last_lines, thread) == mark->text)
			continue;
		g_hash_table_insert(writer->last_lines, thread, (void *)mark->text);
		append_line(&writer->out, mark);
	}
	buffer_append(&writer->out, text, (size_t)(end - text));
	return destination_write(to, writer->out.data, writer->out.size);
}
