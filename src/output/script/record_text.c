#include "output/script/record_text.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/text.h"
#include "ingest/format/record_name.h"
#include "ingest/format/side_band.h"

static void append_file_identity(struct buffer *out, const struct record *record,
				 const struct mmap_record *map)
{
	char id[BUILD_ID_TEXT_SIZE];
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		buffer_printf(out, " <%s>", build_id_format(&map->build_id, id));
	else
		buffer_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, map->major, map->minor,
			      map->inode, map->inode_generation);
}

static void append_mmap(struct buffer *out, const struct record *record)
{
	struct mmap_record map;
	if (!mmap_record_decode(record, &map))
		return;
	buffer_printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, map.pid, map.tid,
		      map.start, map.size, map.file_offset);
	if (record->type == PERF_RECORD_MMAP) {
		buffer_printf(out, "]: %c ", map.is_executable ? 'x' : 'r');
	} else {
		append_file_identity(out, record, &map);
		buffer_printf(out, "]: %c%c%c%c ", map.protection & PROT_READ ? 'r' : '-',
			      map.protection & PROT_WRITE ? 'w' : '-',
			      map.protection & PROT_EXEC ? 'x' : '-',
			      map.flags & MAP_SHARED ? 's' : 'p');
	}
	text_append_printable(out, map.path);
}

static void append_comm(struct buffer *out, const struct record *record)
{
	struct comm_record comm;
	if (!comm_record_decode(record, &comm))
		return;
	buffer_append_string(out, comm.is_exec ? " exec: " : ": ");
	text_append_printable(out, comm.name);
	buffer_printf(out, ":%d/%d", comm.pid, comm.tid);
}

static void append_task(struct buffer *out, const struct record *record)
{
	struct task_record task;
	if (task_record_decode(record, &task))
		buffer_printf(out, "(%d:%d):(%d:%d)", task.pid, task.tid, task.parent_pid,
			      task.parent_tid);
}

static void append_lost(struct buffer *out, const struct record *record)
{
	uint64_t count;
	if (lost_record_decode(record, &count))
		buffer_printf(out, " lost %" PRIu64, count);
}

static void append_switch(struct buffer *out, const struct record *record)
{
	bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool is_preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	buffer_printf(out, " %-11s", !is_out ? "IN" : is_preempted ? "OUT preempt" : "OUT");
	struct cursor body = record_body(record);
	int32_t pid = (int32_t)cursor_u32(&body), tid = (int32_t)cursor_u32(&body);
	if (record->type == PERF_RECORD_SWITCH_CPU_WIDE && !body.overrun)
		buffer_printf(out, "  %s pid/tid: %5d/%-5d", is_out ? "next" : "prev", pid, tid);
}

static void append_ksymbol(struct buffer *out, const struct record *record)
{
	struct ksymbol_record symbol;
	if (!ksymbol_record_decode(record, &symbol))
		return;
	buffer_printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", symbol.start,
		      symbol.size, symbol.type, symbol.flags);
	text_append_printable(out, symbol.name);
}

static void append_bpf_event(struct buffer *out, const struct record *record)
{
	struct cursor body = record_body(record);
	unsigned type = cursor_u16(&body), flags = cursor_u16(&body), id = cursor_u32(&body);
	if (!body.overrun)
		buffer_printf(out, " type %u, flags %u, id %u", type, flags, id);
}

static void append_cgroup(struct buffer *out, const struct record *record)
{
	struct cgroup_record cgroup;
	if (!cgroup_record_decode(record, &cgroup))
		return;
	buffer_printf(out, " cgroup: %" PRIu64 " ", cgroup.id);
	text_append_printable(out, cgroup.path);
}

#define NAMESPACES_PER_LINE 4

static void append_namespaces(struct buffer *out, const struct record *record)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	struct cursor body = record_body(record);
	int32_t pid = (int32_t)cursor_u32(&body), tid = (int32_t)cursor_u32(&body);
	uint64_t count = cursor_u64(&body);
	const unaligned_u64 *links = cursor_take(&body, count, 2 * sizeof(*links));
	if (body.overrun)
		return;
	buffer_printf(out, " %d/%d - nr_namespaces: %" PRIu64 "\n\t\t[", pid, tid, count);
	for (uint64_t i = 0; i < count; i++)
		buffer_printf(out, "%s%s%" PRIu64 "/%s: %" PRIu64 "/%#" PRIx64, i ? ", " : "",
			      i && i % NAMESPACES_PER_LINE == 0 ? "\n\t\t " : "", i,
			      i < G_N_ELEMENTS(names) ? names[i] : "UNKNOWN", links[2 * i],
			      links[2 * i + 1]);
	buffer_append_string(out, "]");
}

void record_text_append(struct buffer *out, const struct record *record)
{
	static void (*const append_fields[])(struct buffer *, const struct record *) = {
		[PERF_RECORD_MMAP] = append_mmap,
		[PERF_RECORD_MMAP2] = append_mmap,
		[PERF_RECORD_COMM] = append_comm,
		[PERF_RECORD_FORK] = append_task,
		[PERF_RECORD_EXIT] = append_task,
		[PERF_RECORD_LOST] = append_lost,
		[PERF_RECORD_LOST_SAMPLES] = append_lost,
		[PERF_RECORD_SWITCH] = append_switch,
		[PERF_RECORD_SWITCH_CPU_WIDE] = append_switch,
		[PERF_RECORD_KSYMBOL] = append_ksymbol,
		[PERF_RECORD_BPF_EVENT] = append_bpf_event,
		[PERF_RECORD_CGROUP] = append_cgroup,
		[PERF_RECORD_NAMESPACES] = append_namespaces,
	};
	buffer_printf(out, "PERF_RECORD_%s", record_type_name(record->type) ?: "UNKNOWN");
	if (record->type < G_N_ELEMENTS(append_fields) && append_fields[record->type])
		append_fields[record->type](out, record);
}
