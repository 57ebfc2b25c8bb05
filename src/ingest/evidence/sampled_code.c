#include "ingest/evidence/sampled_code.h"

#include <inttypes.h>

#include "ingest/format/sample.h"

#define MOST_OFFSETS 256
#define MOST_HITS_PER_PROCESS 4096 // Each takes a search through all its mappings.

// Those that write into the file that is there, and can give it their source's time.
static const char *const copiers[] = { "cp", "rsync", "scp", "sftp-server", NULL };

struct code_range {
	uint64_t start, size, offset, time;
	struct file *file; // NULL for one that is of no interest.
};

typedef VECTOR(struct code_range) range_list;

struct hit {
	const range_list *ranges; // Of its process.
	uint64_t address, time;
};

struct file {
	struct sampled_file result;
	uint64_t first_mapped;
	GHashTable *hits; // An offset to the first struct hit there.
};

struct process {
	range_list all;
	GTree *of_interest; // By start, the index of the latest there.
	unsigned hits;
};

struct sampled_code {
	const struct event_list *events;
	GHashTable *files;     // By inode and path.
	GHashTable *processes; // By pid.
	uint64_t last_copier;  // When it started; 0 if none did.
};

static void file_destroy(void *data)
{
	struct file *file = data;
	g_free(file->result.offsets.items);
	g_hash_table_unref(file->hits);
	g_free(file);
}

static void process_destroy(void *data)
{
	struct process *process = data;
	g_free(process->all.items);
	g_tree_unref(process->of_interest);
	g_free(process);
}

static char *key_of(const struct mmap_record *mmap)
{
	return g_strdup_printf("%" PRIu64 " %s", mmap->inode, mmap->path);
}

static struct file *add_file(struct sampled_code *code, const struct mmap_record *mmap)
{
	g_autofree char *key = key_of(mmap);
	struct file *file = g_hash_table_lookup(code->files, key);
	if (!file) {
		file = g_new(struct file, 1);
		*file = (struct file){ .first_mapped = UINT64_MAX,
				       .hits = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
		g_hash_table_insert(code->files, g_steal_pointer(&key), file);
	}
	file->first_mapped = MIN(file->first_mapped, mmap->time);
	return file;
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(GPOINTER_TO_SIZE(a), GPOINTER_TO_SIZE(b));
}

static void note_mmap(struct sampled_code *code, const struct mmap_record *mmap)
{
	struct process *process = g_hash_table_lookup(code->processes, GINT_TO_POINTER(mmap->pid));
	if (!process) {
		process = g_new(struct process, 1);
		*process = (struct process){ .of_interest = g_tree_new(compare_addresses) };
		g_hash_table_insert(code->processes, GINT_TO_POINTER(mmap->pid), process);
	}
	bool is_of_interest = mmap->inode && !path_is_packaged(mmap->path);
	struct code_range range = { mmap->start, mmap->size, mmap->file_offset, mmap->time,
				    is_of_interest ? add_file(code, mmap) : NULL };
	if (is_of_interest)
		g_tree_insert(process->of_interest, GSIZE_TO_POINTER(range.start),
			      GSIZE_TO_POINTER(process->all.count));
	*VECTOR_PUSH(&process->all) = range;
}

// The last to have been mapped there by then; NULL if there is none.
static const struct code_range *range_at(const range_list *ranges, uint64_t address, uint64_t time)
{
	const struct code_range *found = NULL;
	for (size_t i = 0; i < ranges->count; i++) {
		const struct code_range *range = &ranges->items[i];
		if (address - range->start < range->size && range->time <= time &&
		    (!found || range->time >= found->time))
			found = range;
	}
	return found;
}

// Only a guess, which conclude() checks. NULL if there is none.
static const struct code_range *likely_range(const struct process *process, uint64_t address,
					     uint64_t time)
{
	GTreeNode *node = g_tree_upper_bound(process->of_interest, GSIZE_TO_POINTER(address));
	if (node)
		node = g_tree_node_previous(node);
	else
		node = g_tree_node_last(process->of_interest);
	const struct code_range *range =
		node ? &process->all.items[GPOINTER_TO_SIZE(g_tree_node_value(node))] : NULL;
	return range && address - range->start < range->size && range->time <= time ? range : NULL;
}

static void note_sample(struct sampled_code *code, const struct sample *sample)
{
	struct process *process =
		g_hash_table_lookup(code->processes, GINT_TO_POINTER(sample->origin.pid));
	const struct code_range *range =
		process ? likely_range(process, sample->ip, sample->origin.time) : NULL;
	if (!range || process->hits == MOST_HITS_PER_PROCESS ||
	    g_hash_table_size(range->file->hits) == MOST_OFFSETS)
		return;
	void *offset = GSIZE_TO_POINTER(sample->ip - range->start + range->offset);
	if (g_hash_table_contains(range->file->hits, offset))
		return;
	struct hit hit = { &process->all, sample->ip, sample->origin.time };
	g_hash_table_insert(range->file->hits, offset, g_memdup2(&hit, sizeof(hit)));
	process->hits++;
}

static void note_record(void *context, const struct record *record)
{
	struct sampled_code *code = context;
	const struct event *event =
		record->type < PERF_RECORD_MAX ? event_of_record(code->events, record) : NULL;
	struct sample sample;
	struct origin origin;
	struct mmap_record mmap;
	struct comm_record comm;
	if (!event)
		return;
	if (record->type == PERF_RECORD_SAMPLE) {
		if (sample_decode(event, record, &sample) &&
		    sample.cpumode == PERF_RECORD_MISC_USER)
			note_sample(code, &sample);
	} else if (record->type == PERF_RECORD_MMAP2) {
		if (!mmap_record_decode(record, &mmap) || !mmap.is_executable ||
		    !origin_decode(event, record, &origin))
			return;
		mmap.time = origin.time;
		note_mmap(code, &mmap);
	} else if (record->type == PERF_RECORD_COMM && comm_record_decode(record, &comm) &&
		   comm.is_exec && g_strv_contains(copiers, comm.name) &&
		   origin_decode(event, record, &origin)) {
		code->last_copier = MAX(code->last_copier, origin.time);
	}
}

// Records are out of order, so only now is it sure which mapping a sample was in.
static void conclude(void *key G_GNUC_UNUSED, void *value, void *context)
{
	const struct sampled_code *code = context;
	struct file *file = value;
	GHashTableIter iter;
	void *offset, *item;
	for (g_hash_table_iter_init(&iter, file->hits);
	     g_hash_table_iter_next(&iter, &offset, &item);) {
		const struct hit *hit = item;
		const struct code_range *range = range_at(hit->ranges, hit->address, hit->time);
		if (range->file == file &&
		    hit->address - range->start + range->offset == GPOINTER_TO_SIZE(offset))
			*VECTOR_PUSH(&file->result.offsets) = GPOINTER_TO_SIZE(offset);
	}
	file->result.precedes_copier = code->last_copier > file->first_mapped;
}

struct sampled_code *sampled_code_find(const struct recording *recording, record_walk *walk)
{
	struct sampled_code *code = g_new(struct sampled_code, 1);
	*code = (struct sampled_code){
		.events = &recording->events,
		.files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, file_destroy),
		.processes = g_hash_table_new_full(NULL, NULL, NULL, process_destroy),
	};
	walk(recording, note_record, code);
	g_hash_table_foreach(code->files, conclude, code);
	g_clear_pointer(&code->processes, g_hash_table_unref);
	return code;
}

void sampled_code_destroy(struct sampled_code *code)
{
	g_hash_table_unref(code->files);
	g_free(code);
}

const struct sampled_file *sampled_code_of(const struct sampled_code *code,
					   const struct mmap_record *mmap)
{
	g_autofree char *key = key_of(mmap);
	const struct file *file = g_hash_table_lookup(code->files, key);
	return file ? &file->result : NULL;
}
