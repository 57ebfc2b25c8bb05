#include "ingest/evidence/sampled_code.h"

#include <inttypes.h>

#include "ingest/format/sample.h"

#define MOST_OFFSETS 128
#define FIRST_PAUSE 1024	   // In records.
#define MOST_HITS_PER_PROCESS 4096 // Each takes a search through all its mappings.

struct file {
	struct sampled_file result;
	uint64_t first_mapped;
};

struct code_range {
	uint64_t start, size, offset, time;
	struct file *file; // NULL for one that is of no interest.
};

struct hit {
	uint64_t address, time;
};

// A sample can come before its mapping, so they are matched up in the end.
struct process {
	VECTOR(struct code_range) ranges;
	VECTOR(struct hit) hits;
	GHashTable *addresses; // Of the hits.
	bool is_of_interest;
};

struct sampled_code {
	const struct event_list *events;
	GHashTable *files;     // By inode and path.
	GHashTable *processes; // By pid.
	uint64_t last_cp;      // When it started; 0 if none did.
	const struct mmap_record *wanted;
	uint64_t records, next_pause;
	bool has_ended_early;
};

static void file_destroy(void *data)
{
	struct file *file = data;
	g_free(file->result.offsets.items);
	g_free(file);
}

static void process_destroy(void *data)
{
	struct process *process = data;
	g_free(process->ranges.items);
	g_free(process->hits.items);
	g_hash_table_unref(process->addresses);
	g_free(process);
}

static struct process *process_of(struct sampled_code *code, int32_t pid)
{
	struct process *process = g_hash_table_lookup(code->processes, GINT_TO_POINTER(pid));
	if (!process) {
		process = g_new(struct process, 1);
		*process = (struct process){ .addresses = g_hash_table_new(NULL, NULL) };
		g_hash_table_insert(code->processes, GINT_TO_POINTER(pid), process);
	}
	return process;
}

static char *key_of(const struct mmap_record *mmap)
{
	return g_strdup_printf("%" PRIu64 " %" PRIu64 " %s", mmap->inode, mmap->inode_generation,
			       mmap->path);
}

static struct file *add_file(struct sampled_code *code, const struct mmap_record *mmap)
{
	g_autofree char *key = key_of(mmap);
	struct file *file = g_hash_table_lookup(code->files, key);
	if (!file) {
		file = g_new(struct file, 1);
		*file = (struct file){ .first_mapped = UINT64_MAX };
		g_hash_table_insert(code->files, g_steal_pointer(&key), file);
	}
	file->first_mapped = MIN(file->first_mapped, mmap->time);
	return file;
}

static void note_mmap(struct sampled_code *code, const struct mmap_record *mmap)
{
	struct process *process = process_of(code, mmap->pid);
	bool is_of_interest = mmap->inode && !path_is_packaged(mmap->path);
	*VECTOR_PUSH(&process->ranges) =
		(struct code_range){ mmap->start, mmap->size, mmap->file_offset, mmap->time,
				     is_of_interest ? add_file(code, mmap) : NULL };
	process->is_of_interest |= is_of_interest;
}

static void note_sample(struct sampled_code *code, const struct sample *sample)
{
	struct process *process = process_of(code, sample->origin.pid);
	if (process->hits.count < MOST_HITS_PER_PROCESS &&
	    g_hash_table_add(process->addresses, GSIZE_TO_POINTER(sample->ip)))
		*VECTOR_PUSH(&process->hits) = (struct hit){ sample->ip, sample->origin.time };
}

static void note_record(struct sampled_code *code, const struct record *record)
{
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
		   comm.is_exec && strcmp(comm.name, "cp") == 0 &&
		   origin_decode(event, record, &origin)) {
		code->last_cp = MAX(code->last_cp, origin.time);
	}
}

// The last to have been mapped there by then; NULL if there is none.
static const struct code_range *range_of(const struct process *process, struct hit hit)
{
	const struct code_range *found = NULL;
	for (size_t i = 0; i < process->ranges.count; i++) {
		const struct code_range *range = &process->ranges.items[i];
		if (hit.address - range->start < range->size && range->time <= hit.time &&
		    (!found || range->time >= found->time))
			found = range;
	}
	return found;
}

static void add_offset(struct sampled_file *file, uint64_t offset)
{
	if (file->offsets.count == MOST_OFFSETS)
		return;
	for (size_t i = 0; i < file->offsets.count; i++)
		if (file->offsets.items[i] == offset)
			return;
	*VECTOR_PUSH(&file->offsets) = offset;
}

static void place_hits(void *pid G_GNUC_UNUSED, void *value, void *context G_GNUC_UNUSED)
{
	const struct process *process = value;
	for (size_t i = 0; process->is_of_interest && i < process->hits.count; i++) {
		struct hit hit = process->hits.items[i];
		const struct code_range *range = range_of(process, hit);
		if (range && range->file)
			add_offset(&range->file->result,
				   hit.address - range->start + range->offset);
	}
}

static void start_file(void *key G_GNUC_UNUSED, void *value, void *context)
{
	const struct sampled_code *code = context;
	struct file *file = value;
	file->result.offsets.count = 0;
	file->result.precedes_cp = code->last_cp > file->first_mapped;
}

static void conclude(struct sampled_code *code)
{
	g_hash_table_foreach(code->files, start_file, code);
	g_hash_table_foreach(code->processes, place_hits, NULL);
}

static bool visit(void *context, const struct record *record)
{
	struct sampled_code *code = context;
	note_record(code, record);
	if (!code->wanted || ++code->records < code->next_pause)
		return true;
	code->next_pause *= 4;
	conclude(code);
	const struct sampled_file *file = sampled_code_of(code, code->wanted);
	code->has_ended_early = file && file->offsets.count == MOST_OFFSETS;
	return !code->has_ended_early;
}

struct sampled_code *sampled_code_find(const struct recording *recording, record_walk *walk,
				       const struct mmap_record *wanted)
{
	struct sampled_code *code = g_new(struct sampled_code, 1);
	*code = (struct sampled_code){
		.events = &recording->events,
		.files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, file_destroy),
		.processes = g_hash_table_new_full(NULL, NULL, NULL, process_destroy),
		.wanted = wanted,
		.next_pause = FIRST_PAUSE,
	};
	walk(recording, visit, code);
	conclude(code);
	g_clear_pointer(&code->processes, g_hash_table_unref);
	return code;
}

bool sampled_code_is_whole(const struct sampled_code *code)
{
	return !code->has_ended_early;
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
	bool is_done =
		file && (!code->has_ended_early || file->result.offsets.count == MOST_OFFSETS);
	return is_done ? &file->result : NULL;
}
