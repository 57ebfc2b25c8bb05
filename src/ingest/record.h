// The framing of records. A record is a view of the input, at any alignment.
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"

// Types that <linux/perf_event.h> lacks, or may lack. Those from 64 are perf's own.
enum {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_FIRST_OF_PERF = 64,
	RECORD_HEADER_ATTR = 64,
	RECORD_HEADER_EVENT_TYPE = 65,
	RECORD_HEADER_TRACING_DATA = 66,
	RECORD_HEADER_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_HEADER_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
	RECORD_LAST_OF_PERF = 86,
	RECORD_TYPE_LIMIT = 256, // Types from here are counted together.
	RECORD_FIRST_OF_SIMPLEPERF = 32768,
};

struct record {
	uint32_t type;
	uint16_t misc;
	uint16_t size; // With this header.
	uint8_t body[];
} __attribute__((packed, may_alias));

static inline struct cursor record_body(const struct record *record)
{
	return cursor_over(record->body, record->size - sizeof(*record));
}

static inline unsigned record_cpumode(const struct record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static inline bool cpumode_is_guest(unsigned cpumode)
{
	return cpumode == PERF_RECORD_MISC_GUEST_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_USER;
}

static inline bool cpumode_is_kernel(unsigned cpumode)
{
	return cpumode == PERF_RECORD_MISC_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_KERNEL;
}

static inline bool record_type_is_known(uint32_t type)
{
	return (type >= PERF_RECORD_MMAP && type <= RECORD_CALLCHAIN_DEFERRED) ||
	       (type >= RECORD_FIRST_OF_PERF && type <= RECORD_LAST_OF_PERF);
}

// Whether the header could be that of a record, if perhaps of a later perf. Garbage hardly ever is.
static inline bool record_header_is_sound(const struct record *record)
{
	return record->size >= sizeof(*record) && record->type &&
	       (record->type & ~(uint32_t)RECORD_FIRST_OF_SIMPLEPERF) < RECORD_TYPE_LIMIT;
}

// The distance to the next record: two types are followed by a payload that `size` leaves out.
// All `size` bytes must be readable.
static inline uint64_t record_extent(const struct record *record)
{
	struct cursor body = record_body(record);
	uint64_t payload = 0;
	if (record->type == RECORD_AUXTRACE)
		payload = cursor_u64(&body);
	else if (record->type == RECORD_HEADER_TRACING_DATA)
		payload = cursor_u32(&body);
	return payload > UINT64_MAX - record->size ? UINT64_MAX : record->size + payload;
}
