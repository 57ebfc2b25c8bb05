#include "ingest/evidence/attached_process.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/code/tiers.h"
#include "base/search.h"

// A runtime's first code is the likeliest to be there still.
#define MOST_LINES 10000
// Without ASLR the kernel puts the dynamic loader 128 MB below the top of user space. With it, the
// room that it leaves for the stack alone is larger than this.
#define FIXED_LOADER_DISTANCE ((uint64_t)256 << 20)

static int compare_starts(const void *left, const void *right)
{
	const struct mmap_record *a = left, *b = right;
	return COMPARE(a->start, b->start);
}

// perf writes what it finds in /proc before all else, and never compresses it.
static bool ends_the_opening(const struct record *record)
{
	return record->type == PERF_RECORD_SAMPLE || record->type == RECORD_FINISHED_ROUND ||
	       record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2;
}

void attached_process_read(struct attached_process *process, const struct recording *recording,
			   int32_t pid)
{
	struct bytes rest = recording->file && !recording->is_swapped
				    ? recording_main_records(recording)
				    : recording->opening;
	for (const struct record *record;
	     (record = record_take(&rest, false)) && !ends_the_opening(record);) {
		struct mmap_record mmap;
		if ((record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2) ||
		    !mmap_record_decode(record, &mmap) || mmap.pid != pid)
			continue;
		if (record->misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT) {
			process->code.count = 0;
			return;
		}
		if (mmap.is_executable)
			*VECTOR_PUSH(&process->code) = mmap;
	}
	if (process->code.count)
		qsort(process->code.items, process->code.count, sizeof(struct mmap_record),
		      compare_starts);
}

void attached_process_deinit(struct attached_process *process)
{
	g_free(process->code.items);
}

// The kernel puts a program below its libraries. NULL if the lowest file is one of those.
static const struct mmap_record *program_of(const struct attached_process *process)
{
	for (size_t i = 0; i < process->code.count; i++) {
		const struct mmap_record *mmap = &process->code.items[i];
		if (mmap_has_no_file(mmap))
			continue;
		const char *name = strrchr(mmap->path, '/');
		return name && !strstr(name, ".so") && !strstr(name, ".dll") ? mmap : NULL;
	}
	return NULL;
}

int64_t attached_process_earliest_start(const struct attached_process *process)
{
	const struct mmap_record *program = program_of(process);
	int fd = program && g_file_test(program->path, G_FILE_TEST_IS_REGULAR)
			 ? open(program->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
			 : -1;
	if (fd < 0)
		return 0;
	const struct file_evidence evidence = { .device = makedev(program->major, program->minor),
						.inode = program->inode,
						.generation = (uint32_t)program->inode_generation };
	struct file_facts facts;
	bool has_run = file_facts_read(fd, &evidence, &facts) &&
		       file_has_recorded_inode(&evidence, &facts);
	close(fd);
	return has_run ? file_birth(&facts) : 0;
}

// The mapping in which the range starts, if that and those that touch it hold all of it.
static const struct mmap_record *holder_of(const struct attached_process *process, uint64_t start,
					   uint64_t size)
{
	const struct mmap_record *code = process->code.items;
	size_t count = process->code.count;
	size_t first = PARTITION_POINT(i, 0, count, code[i].start + code[i].size <= start);
	uint64_t held_until = start;
	for (size_t i = first; i < count && code[i].start <= held_until; i++) {
		held_until = code[i].start + code[i].size;
		if (held_until - start >= size)
			return &code[first];
	}
	return NULL;
}

struct fit {
	size_t lines, held;
	bool holds_first;
};

static void add_line(struct fit *fit, const struct attached_process *process, char *line)
{
	uint64_t start = g_ascii_strtoull(line, &line, 16),
		 size = g_ascii_strtoull(line, &line, 16);
	// V8 also lists bytecode, which is data.
	if (!size || g_strcmp0(tier_of_name(g_strchug(line)), "interpreted") == 0)
		return;
	const struct mmap_record *holder = holder_of(process, start, size);
	// And the code in its own program, which may be at one address in all processes.
	if (holder && !mmap_has_no_file(holder))
		return;
	fit->holds_first |= holder && !fit->lines;
	fit->held += holder != NULL;
	fit->lines++;
}

bool mmap_shows_fixed_layout(const struct mmap_record *file)
{
	static const unsigned address_bits[] = { 32, 39, 42, 47, 48 };
	if (file->path[0] != '/' || mmap_has_no_file(file))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(address_bits); i++) {
		uint64_t top = (uint64_t)1 << address_bits[i];
		// A position-independent program is at two thirds, rounded down to its alignment.
		if (top - file->start < FIXED_LOADER_DISTANCE ||
		    top / 3 * 2 - (file->start - file->file_offset) < (64 << 10))
			return true;
	}
	return false;
}

// Then any earlier run of the program has left a map that fits.
static bool has_fixed_layout(const struct attached_process *process)
{
	for (size_t i = 0; i < process->code.count; i++)
		if (mmap_shows_fixed_layout(&process->code.items[i]))
			return true;
	return false;
}

bool attached_process_disowns_map(const struct attached_process *process, const char *path)
{
	if (has_fixed_layout(process))
		return true;
	FILE *map = process->code.count && g_file_test(path, G_FILE_TEST_IS_REGULAR)
			    ? fopen(path, "re")
			    : NULL;
	if (!map)
		return false;
	struct fit fit = { 0 };
	g_autofree char *line = NULL;
	for (size_t capacity = 0; fit.lines < MOST_LINES && getline(&line, &capacity, map) > 0;)
		add_line(&fit, process, line);
	fclose(map);
	// A runtime may have given some memory back, but hardly both its first code and most of
	// all.
	return !fit.holds_first && 2 * fit.held < fit.lines;
}
