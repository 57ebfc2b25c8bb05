#include "ingest/timeline/change.h"

#include "base/run_sort.h"
#include "ingest/header/simpleperf.h"
#include "ingest/timeline/jit_code.h"

static bool is_data_of_process(const struct mmap_record *mmap)
{
	return !mmap->is_executable && !cpumode_is_kernel(mmap->cpumode) &&
	       !cpumode_is_guest(mmap->cpumode) && !path_is_jitdump(mmap->path) &&
	       !path_is_bytecode(mmap->path);
}

struct change change_of(const struct record *record, uint64_t time)
{
	struct mmap_record mmap;
	if ((record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2) ||
	    !mmap_record_decode(record, &mmap) || !is_data_of_process(&mmap))
		return (struct change){ time, record, .is_exit = record->type == PERF_RECORD_EXIT };
	struct mapping range = mapping_of_range(mmap.start, mmap.size);
	return (struct change){ time, record, range.start, range.end, mmap.pid, .maps_data = true };
}

static inline uint64_t time_of_change(const void *change)
{
	return ((const struct change *)change)->time;
}

void changes_sort(struct change *changes, size_t count)
{
	run_sort(changes, count, sizeof(*changes), time_of_change);
}
