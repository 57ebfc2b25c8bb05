// Writes a row for each stretch of wall-clock time. Those are the moments of a finished profile.
#include <stdlib.h>

#include "output/sql/sql_export.h"
#include "profile/moment_reader.h"

struct ranked_block {
	int32_t first_tid; // Of its writer.
	size_t index;
};
typedef VECTOR(struct ranked_block) block_list;

static int compare_blocks(const void *a, const void *b)
{
	const struct ranked_block *left = a, *right = b;
	return COMPARE(left->first_tid, right->first_tid) ?: COMPARE(left->index, right->index);
}

// A writer of the log has whole threads, in an order that follows from the recording. Only how the
// writers' blocks are interleaved depends on timing.
static block_list order_blocks(const struct profile *profile, const struct moment_reader *reader)
{
	g_autoptr(GHashTable) first_tids = g_hash_table_new(NULL, NULL); // By writer.
	block_list blocks = { 0 };
	for (size_t i = 0; i < reader->block_count; i++) {
		const struct moment_writer *writer = moment_log_block_writer(reader->log, i);
		int32_t tid = GPOINTER_TO_INT(g_hash_table_lookup(first_tids, writer));
		struct moment moments[MOMENTS_PER_BLOCK];
		if (!tid && moment_reader_read(reader, i, moments)) {
			tid = profile->entries[moments[0].number]->labels.tid;
			g_hash_table_insert(first_tids, (void *)writer, GINT_TO_POINTER(tid));
		}
		if (tid)
			*VECTOR_PUSH(&blocks) = (struct ranked_block){ tid, i };
	}
	if (blocks.count)
		qsort(blocks.items, blocks.count, sizeof(*blocks.items), compare_blocks);
	return blocks;
}

void sql_export_add_stretches(struct sql_export *export, struct pool *pool, struct profile *profile)
{
	struct moment_reader reader = moment_reader_create(pool, profile);
	block_list blocks = order_blocks(profile, &reader);
	size_t *context_ids = g_new0(size_t, profile->entry_count);
	SCOPED(row_writer_finish)
	struct row_writer *rows = row_writer_create(export->database, SAMPLE_ROWS, 4);
	for (size_t i = 0; i < blocks.count; i++) {
		struct moment moments[MOMENTS_PER_BLOCK];
		size_t count = moment_reader_read(&reader, blocks.items[i].index, moments);
		for (const struct moment *stretch = moments; stretch < moments + count; stretch++) {
			if (!context_ids[stretch->number]) {
				*VECTOR_PUSH(&export->contexts) =
					(struct context){ profile->entries[stretch->number],
							  export->profiles->len };
				context_ids[stretch->number] = export->contexts.count;
			}
			row_integer(rows, (int64_t)stretch->time);
			row_null(rows);
			row_integer(rows, (int64_t)stretch->period);
			row_integer(rows, (int64_t)context_ids[stretch->number]);
		}
	}
	g_free(context_ids);
	g_free(blocks.items);
	moment_reader_deinit(&reader);
	g_ptr_array_add(export->profiles, profile);
}
