#include "ingest/format/side_band.h"

#include <sys/mman.h>

#define PROT_SIMPLEPERF_JIT 0x4000 // All the protection that simpleperf gives to generated code.

static void read_file_identity(struct cursor *c, const struct record *record,
			       struct mmap_record *ret)
{
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = cursor_u8(c);
		cursor_take(c, 3, 1);
		struct bytes id = cursor_bytes(c, BUILD_ID_RECORDED_BYTES);
		ret->build_id = build_id_from(id.data, MIN(size, id.size));
		return;
	}
	ret->major = cursor_u32(c);
	ret->minor = cursor_u32(c);
	ret->inode = cursor_u64(c);
	ret->inode_generation = cursor_u64(c);
}

bool mmap_record_decode(const struct record *record, struct mmap_record *ret)
{
	struct cursor c = record_body(record);
	*ret = (struct mmap_record){
		.cpumode = record_cpumode(record),
		.is_executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA),
	};
	ret->pid = (int32_t)cursor_u32(&c);
	ret->tid = (int32_t)cursor_u32(&c);
	ret->start = cursor_u64(&c);
	ret->size = cursor_u64(&c);
	ret->file_offset = cursor_u64(&c);
	if (record->type == PERF_RECORD_MMAP2) {
		read_file_identity(&c, record, ret);
		ret->protection = cursor_u32(&c);
		ret->flags = cursor_u32(&c);
		// Old versions of perf left the protection of the records that they made up at 0.
		if (ret->protection)
			ret->is_executable = ret->protection & (PROT_EXEC | PROT_SIMPLEPERF_JIT);
	}
	ret->path = cursor_string(&c);
	return !c.overrun;
}

bool comm_record_decode(const struct record *record, struct comm_record *ret)
{
	struct cursor c = record_body(record);
	ret->pid = (int32_t)cursor_u32(&c);
	ret->tid = (int32_t)cursor_u32(&c);
	ret->name = cursor_string(&c);
	ret->is_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	return !c.overrun;
}

bool task_record_decode(const struct record *record, struct task_record *ret)
{
	struct cursor c = record_body(record);
	ret->pid = (int32_t)cursor_u32(&c);
	ret->parent_pid = (int32_t)cursor_u32(&c);
	ret->tid = (int32_t)cursor_u32(&c);
	ret->parent_tid = (int32_t)cursor_u32(&c);
	ret->time = cursor_u64(&c);
	ret->is_made_up = record->misc & PERF_RECORD_MISC_FORK_EXEC;
	return !c.overrun;
}

bool ksymbol_record_decode(const struct record *record, struct ksymbol_record *ret)
{
	struct cursor c = record_body(record);
	ret->start = cursor_u64(&c);
	ret->size = cursor_u32(&c);
	ret->type = cursor_u16(&c);
	ret->flags = cursor_u16(&c);
	ret->name = cursor_string(&c);
	return !c.overrun;
}

bool cgroup_record_decode(const struct record *record, struct cgroup_record *ret)
{
	struct cursor c = record_body(record);
	ret->id = cursor_u64(&c);
	ret->path = cursor_string(&c);
	return !c.overrun;
}

bool deferred_record_decode(const struct record *record, struct deferred_record *ret)
{
	struct cursor c = record_body(record);
	ret->cookie = cursor_u64(&c);
	ret->count = cursor_u64(&c);
	ret->addresses = cursor_take(&c, ret->count, sizeof(*ret->addresses));
	return !c.overrun;
}

bool build_id_record_decode(const struct record *record, struct build_id_record *ret)
{
	struct cursor c = record_body(record);
	ret->cpumode = record_cpumode(record);
	ret->pid = (int32_t)cursor_u32(&c);
	struct bytes id = cursor_bytes(&c, BUILD_ID_RECORDED_BYTES);
	uint8_t size = cursor_u8(&c);
	cursor_take(&c, 3, 1);
	ret->id = build_id_from(id.data, record->misc & MISC_BUILD_ID_HAS_SIZE ? MIN(size, id.size)
									       : id.size);
	ret->path = cursor_string(&c);
	return !c.overrun;
}

bool lost_record_decode(const struct record *record, uint64_t *count)
{
	struct cursor c = record_body(record);
	if (record->type == PERF_RECORD_LOST)
		cursor_u64(&c); // The event's id.
	*count = cursor_u64(&c);
	return !c.overrun;
}

bool side_band_is_sound(const struct record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return mmap_record_decode(record, &(struct mmap_record){ 0 });
	case PERF_RECORD_COMM:
		return comm_record_decode(record, &(struct comm_record){ 0 });
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return task_record_decode(record, &(struct task_record){ 0 });
	case PERF_RECORD_KSYMBOL:
		return ksymbol_record_decode(record, &(struct ksymbol_record){ 0 });
	case PERF_RECORD_CGROUP:
		return cgroup_record_decode(record, &(struct cgroup_record){ 0 });
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return lost_record_decode(record, &(uint64_t){ 0 });
	case RECORD_CALLCHAIN_DEFERRED:
		return deferred_record_decode(record, &(struct deferred_record){ 0 });
	case RECORD_HEADER_BUILD_ID:
		return build_id_record_decode(record, &(struct build_id_record){ 0 });
	default:
		return true;
	}
}

bool mmap_has_no_file(const struct mmap_record *record)
{
	static const char *const prefixes[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "[stack", "[heap]", "[anon", "/SYSV",
	};
	if (record->build_id.size)
		return false;
	// A loader maps an ELF file in private. A compiler shares its code with a writable view.
	if (g_str_has_prefix(record->path, "/memfd:"))
		return !record->inode || !(record->flags & MAP_PRIVATE) ||
		       (record->protection & PROT_WRITE);
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (strncmp(record->path, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	// `perf inject -B` gives anonymous memory the name of its map.
	return record->flags & MAP_HUGETLB || (g_str_has_prefix(record->path, "/tmp/perf-") &&
					       g_str_has_suffix(record->path, ".map"));
}
