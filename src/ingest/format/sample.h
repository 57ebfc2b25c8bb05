// Decodes samples, and the sample_id fields that end other kernel records.
#pragma once

#include "ingest/format/event.h"

#define NO_CPU UINT32_MAX

// What <linux/perf_event.h> may lack.
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

// Who, where and when. Missing fields are -1 (pid, tid), NO_CPU, or 0.
struct origin {
	int32_t pid, tid;
	uint64_t time;
	uint32_t cpu;
};

// `perf record --off-cpu` ends with a sample for each stack's sum of short sleeps. Their times are
// made up, from this one on, so that they sort last.
#define FIRST_MADE_UP_TIME (UINT64_MAX << 32)

static inline bool time_is_made_up(uint64_t time)
{
	return time >= FIRST_MADE_UP_TIME;
}

struct branch {
	uint64_t from, to, flags;
} __attribute__((packed, may_alias));

// Points into its record. Fields that the event lacks are 0.
struct sample {
	struct origin origin;
	unsigned cpumode;
	uint64_t ip, addr, period;
	uint64_t weight; // With PERF_SAMPLE_WEIGHT_STRUCT, a union perf_sample_weight.
	uint64_t data_source, physical_address, cgroup;
	uint64_t data_page_size, code_page_size;
	struct bytes counters; // PERF_SAMPLE_READ, undecoded.
	struct bytes raw;

	const unaligned_u64 *chain; // With its context markers.
	uint64_t chain_length;
	// The callers in its user part are the call instructions, not the addresses after them.
	bool chain_holds_calls;
	const struct branch *branches;
	uint64_t branch_count;

	uint64_t register_abi;		// PERF_SAMPLE_REGS_ABI_NONE if there are no `registers`.
	const unaligned_u64 *registers; // One per bit of attr.sample_regs_user.
	struct bytes stack; // The valid part of the copy; it starts at the stack pointer.
	bool stack_is_full; // The copy is as large as it could be.

	uint64_t interrupt_abi;
	const unaligned_u64 *interrupt_registers; // One per bit of attr.sample_regs_intr.

	// Where the fields lie in the record, for rewriting it. An absent field is empty, but in
	// place.
	struct bytes chain_field; // The count and the addresses.
	struct bytes user_fields; // REGS_USER and STACK_USER.
};

enum sample_fit {
	SAMPLE_FITS,
	SAMPLE_TOO_SHORT,
	SAMPLE_UNKNOWN_LAYOUT, // It holds more than we know of, so any field may be out of place.
};

// `ret` is of use only if the sample fits.
enum sample_fit sample_read(const struct event *event, const struct record *record,
			    struct sample *ret);

static inline bool sample_decode(const struct event *event, const struct record *record,
				 struct sample *ret)
{
	return sample_read(event, record, ret) == SAMPLE_FITS;
}

// `layout` is the event that wrote the sample.
static inline uint64_t sample_weight(const struct event *layout, const struct sample *sample)
{
	return event_has(layout, PERF_SAMPLE_WEIGHT_STRUCT) ? (uint32_t)sample->weight
							    : sample->weight;
}

// For a kernel record of any type; reads no more than it must. False if the record is too short.
bool origin_decode(const struct event *event, const struct record *record, struct origin *ret);

struct counter_value {
	uint64_t value, id;
};

// Reads the value at `index` of a decoded sample's `counters`. False past the last.
bool sample_counter(const struct event *event, const struct sample *sample, uint64_t index,
		    struct counter_value *ret);
