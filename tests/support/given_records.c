// The records of a made-up recording. Nothing here comes from src/, so that a mistake about the
// format cannot cancel itself out.
#include <sys/mman.h>

#include "support/given_draft.h"

#define RECORD_CALLCHAIN_DEFERRED 22
#define FIRST_USER_TYPE 64
#define RECORD_FINISHED_ROUND 68

// Positions among the values of perf's usual x86-64 register mask.
enum {
	X86_BP = 6,
	X86_SP = 7,
	X86_IP = 8,
	X86_VALUES = 20
};

// A record that is being written.
struct pen {
	GByteArray *out;
	size_t start;
	const struct perf_event_attr *attr;
	uint64_t id, time;
	uint32_t pid, tid, cpu;
};

static uint32_t id_or(int32_t given, uint32_t otherwise)
{
	if (given == IDLE_PID)
		return 0;
	return given ? (uint32_t)given : otherwise;
}

static struct pen pen_begin(const struct given_record *origin, uint16_t misc)
{
	struct draft *draft = draft_get();
	g_assert(origin->event < draft->event_count);
	if (origin->misc & PERF_RECORD_MISC_CPUMODE_MASK)
		misc &= ~PERF_RECORD_MISC_CPUMODE_MASK;
	uint32_t pid = id_or(origin->pid, DEFAULT_PID);
	return (struct pen){
		.out = draft->data,
		.start = begin_record(draft->data, origin->type, misc | origin->misc),
		.attr = &draft->events[origin->event].attr,
		.id = given_event_id(origin->event),
		.time = origin->time,
		.pid = pid,
		.tid = id_or(origin->tid, pid),
		.cpu = origin->cpu,
	};
}

// Takes the GIVEN_ORIGIN fields from any of the given_ structs.
#define BEGIN(given, record_type, own_misc)                                                        \
	pen_begin(&(struct given_record){ .type = (record_type),                                   \
					  .time = (given)->time,                                   \
					  .pid = (given)->pid,                                     \
					  .tid = (given)->tid,                                     \
					  .cpu = (given)->cpu,                                     \
					  .event = (given)->event,                                 \
					  .misc = (given)->misc },                                 \
		  own_misc)

static bool has(const struct pen *pen, uint64_t field)
{
	return (pen->attr->sample_type & field) != 0;
}

static void put_field(const struct pen *pen, uint64_t field, uint64_t value)
{
	if (has(pen, field))
		put_u64(pen->out, value);
}

static void put_pair(const struct pen *pen, uint32_t first, uint32_t second)
{
	put_u32(pen->out, first);
	put_u32(pen->out, second);
}

static void put_words(const struct pen *pen, struct words words)
{
	for (size_t i = 0; i < words.count; i++)
		put_u64(pen->out, words.items[i]);
}

static void put_thread_and_time(const struct pen *pen)
{
	if (has(pen, PERF_SAMPLE_TID))
		put_pair(pen, pen->pid, pen->tid);
	put_field(pen, PERF_SAMPLE_TIME, pen->time);
}

static void put_ids_and_cpu(const struct pen *pen)
{
	put_field(pen, PERF_SAMPLE_ID, pen->id);
	put_field(pen, PERF_SAMPLE_STREAM_ID, pen->id);
	if (has(pen, PERF_SAMPLE_CPU))
		put_pair(pen, pen->cpu, 0);
}

static void end_with_trailer(const struct pen *pen)
{
	if (pen->attr->sample_id_all) {
		put_thread_and_time(pen);
		put_ids_and_cpu(pen);
		put_field(pen, PERF_SAMPLE_IDENTIFIER, pen->id);
	}
	end_record(pen->out, pen->start);
}

static uint16_t cpumode(bool kernel)
{
	return kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

static void put_file_identity(const struct pen *pen, const struct given_mmap *given)
{
	if (given->build_id) {
		put_build_id_size(pen->out, given->build_id);
		put_build_id(pen->out, given->build_id);
	} else {
		put_pair(pen, 0, 0); // The device.
		put_u64(pen->out, given->inode);
		put_u64(pen->out, 0); // The inode's generation.
	}
}

void add_mmap(const struct given_mmap *given)
{
	uint16_t misc = cpumode(given->kernel) | (given->data ? PERF_RECORD_MISC_MMAP_DATA : 0) |
			(given->build_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0);
	struct pen pen = BEGIN(given, given->v1 ? PERF_RECORD_MMAP : PERF_RECORD_MMAP2, misc);
	if (given->kernel && !given->pid) {
		pen.pid = UINT32_MAX;
		pen.tid = 0;
	}
	put_pair(&pen, pen.pid, pen.tid);
	put_words(&pen, WORDS(given->start, given->size, given->pgoff));
	if (!given->v1) {
		put_file_identity(&pen, given);
		put_pair(&pen, PROT_READ | (given->data ? PROT_WRITE : PROT_EXEC), MAP_PRIVATE);
	}
	put_padded(pen.out, given->path);
	end_with_trailer(&pen);
}

void add_comm(const struct given_comm *given)
{
	struct pen pen =
		BEGIN(given, PERF_RECORD_COMM, given->exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
	put_pair(&pen, pen.pid, pen.tid);
	put_padded(pen.out, given->name);
	end_with_trailer(&pen);
}

void add_task(uint32_t type, const struct given_task *given)
{
	struct pen pen = BEGIN(given, type, 0);
	uint32_t ppid = id_or(given->ppid, DEFAULT_PID);
	put_pair(&pen, pen.pid, ppid);
	put_pair(&pen, pen.tid, id_or(given->ptid, ppid));
	put_u64(pen.out, pen.time);
	end_with_trailer(&pen);
}

void add_lost(uint32_t type, const struct given_lost *given)
{
	struct pen pen = BEGIN(given, type, 0);
	if (type == PERF_RECORD_LOST)
		put_u64(pen.out, pen.id);
	put_u64(pen.out, given->count);
	end_with_trailer(&pen);
}

void add_ksymbol(const struct given_ksymbol *given)
{
	struct pen pen = BEGIN(given, PERF_RECORD_KSYMBOL, 0);
	put_u64(pen.out, given->start);
	put_u32(pen.out, given->size);
	put_u16(pen.out, PERF_RECORD_KSYMBOL_TYPE_BPF);
	put_u16(pen.out, given->unregister ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER : 0);
	put_padded(pen.out, given->name);
	end_with_trailer(&pen);
}

static uint64_t sampled_ip(const struct given_sample *given)
{
	for (size_t i = 0; !given->ip && i < given->chain.count; i++)
		if (given->chain.items[i] < (uint64_t)PERF_CONTEXT_MAX)
			return given->chain.items[i];
	return given->ip;
}

static void put_chain(const struct pen *pen, const struct given_sample *given)
{
	if (given->chain.items) {
		put_u64(pen->out, given->chain.count);
		put_words(pen, given->chain);
	} else if (given->kernel) {
		put_words(pen, WORDS(2, PERF_CONTEXT_KERNEL, given->ip));
	} else if (!pen->attr->exclude_callchain_user) {
		put_words(pen, WORDS(2, PERF_CONTEXT_USER, given->ip));
	} else {
		put_u64(pen->out, 0);
	}
}

// As in the kernel, the size counts the padding that makes the field whole words.
static void put_raw(const struct pen *pen, const struct given_sample *given)
{
	uint32_t padding = -(given->raw_size + sizeof(uint32_t)) % 8;
	put_u32(pen->out, given->raw_size + padding);
	put_bytes(pen->out, given->raw, given->raw_size);
	put_zeros(pen->out, padding);
}

static void put_branches(const struct pen *pen, struct words branches)
{
	if (branches.items)
		put_words(pen, branches);
	else
		put_zeros(pen->out,
			  pen->attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX ? 16 : 8);
}

static void put_user_regs(const struct pen *pen, const struct given_sample *given)
{
	if (!given->regs.items && !given->sp) {
		put_u64(pen->out, PERF_SAMPLE_REGS_ABI_NONE);
		return;
	}
	uint64_t x86[X86_VALUES] = {
		[X86_BP] = given->bp, [X86_SP] = given->sp, [X86_IP] = sampled_ip(given)
	};
	struct words regs = given->regs.items ? given->regs : (struct words){ x86, X86_VALUES };
	g_assert(regs.count == (size_t)__builtin_popcountll(pen->attr->sample_regs_user));
	put_u64(pen->out, given->regs_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64);
	put_words(pen, regs);
}

static void put_user_stack(const struct pen *pen, struct words stack)
{
	if (!stack.items) {
		put_u64(pen->out, 0);
		return;
	}
	size_t valid = stack.count * sizeof(uint64_t);
	g_assert(valid <= pen->attr->sample_stack_user);
	put_u64(pen->out, pen->attr->sample_stack_user);
	put_bytes(pen->out, stack.items, valid);
	put_zeros(pen->out, pen->attr->sample_stack_user - valid);
	put_u64(pen->out, valid);
}

void add_sample(const struct given_sample *given)
{
	struct pen pen = BEGIN(given, PERF_RECORD_SAMPLE, cpumode(given->kernel));
	put_field(&pen, PERF_SAMPLE_IDENTIFIER, pen.id);
	put_field(&pen, PERF_SAMPLE_IP, sampled_ip(given));
	put_thread_and_time(&pen);
	put_field(&pen, PERF_SAMPLE_ADDR, given->addr);
	put_ids_and_cpu(&pen);
	put_field(&pen, PERF_SAMPLE_PERIOD, given->period ?: 1);
	if (has(&pen, PERF_SAMPLE_READ))
		put_words(&pen, given->read);
	if (has(&pen, PERF_SAMPLE_CALLCHAIN))
		put_chain(&pen, given);
	if (has(&pen, PERF_SAMPLE_RAW))
		put_raw(&pen, given);
	if (has(&pen, PERF_SAMPLE_BRANCH_STACK))
		put_branches(&pen, given->branches);
	if (has(&pen, PERF_SAMPLE_REGS_USER))
		put_user_regs(&pen, given);
	if (has(&pen, PERF_SAMPLE_STACK_USER))
		put_user_stack(&pen, given->stack);
	put_field(&pen, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, given->weight);
	put_field(&pen, PERF_SAMPLE_DATA_SRC, given->data_source);
	put_field(&pen, PERF_SAMPLE_TRANSACTION, 0);
	put_field(&pen, PERF_SAMPLE_REGS_INTR, 0); // Without an ABI there are no registers.
	put_field(&pen, PERF_SAMPLE_PHYS_ADDR, given->physical_address);
	put_field(&pen, PERF_SAMPLE_CGROUP, given->cgroup);
	put_field(&pen, PERF_SAMPLE_DATA_PAGE_SIZE, given->data_page_size);
	put_field(&pen, PERF_SAMPLE_CODE_PAGE_SIZE, given->code_page_size);
	put_field(&pen, PERF_SAMPLE_AUX, 0);
	end_record(pen.out, pen.start);
}

void add_deferred(const struct given_deferred *given)
{
	struct pen pen = BEGIN(given, RECORD_CALLCHAIN_DEFERRED, PERF_RECORD_MISC_USER);
	put_words(&pen, WORDS(given->cookie, given->chain.count));
	put_words(&pen, given->chain);
	end_with_trailer(&pen);
}

void add_record(const struct given_record *given)
{
	struct pen pen = pen_begin(given, 0);
	put_bytes(pen.out, given->body, given->size);
	if (given->type < FIRST_USER_TYPE && given->type != PERF_RECORD_SAMPLE)
		end_with_trailer(&pen);
	else
		end_record(pen.out, pen.start);
}

void given_round(void)
{
	given_record(.type = RECORD_FINISHED_ROUND);
}

void given_bytes(const void *bytes, size_t size)
{
	put_bytes(draft_get()->data, bytes, size);
}

size_t given_data_size(void)
{
	return draft_get()->data->len;
}
