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
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_AUXTRACE_ERROR = 72,
	RECORD_THREAD_MAP = 73,
	RECORD_CPU_MAP = 74,
	RECORD_STAT_CONFIG = 75,
	RECORD_STAT = 76,
	RECORD_STAT_ROUND = 77,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_HEADER_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
	RECORD_LAST_OF_PERF = 86,
	RECORD_TYPE_LIMIT = 256, // Types from here are counted together.
	RECORD_FIRST_OF_SIMPLEPERF = 32768,
};

enum event_update_kind {
	EVENT_UPDATE_UNIT,
	EVENT_UPDATE_SCALE,
	EVENT_UPDATE_NAME,
	EVENT_UPDATE_CPUS,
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

struct task_id {
	int32_t pid, tid;
	bool in_guest;
};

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
static inline bool record_header_is_sound(struct perf_event_header header)
{
	return header.size >= sizeof(header) && header.type &&
	       (header.type & ~(uint32_t)RECORD_FIRST_OF_SIMPLEPERF) < RECORD_TYPE_LIMIT;
}

// The header of a record that may still be in the other byte order.
static inline struct perf_event_header record_header(const void *start, bool is_swapped)
{
	const struct record *record = start;
	if (!is_swapped)
		return (struct perf_event_header){ record->type, record->misc, record->size };
	return (struct perf_event_header){ __builtin_bswap32(record->type),
					   __builtin_bswap16(record->misc),
					   __builtin_bswap16(record->size) };
}

#define LARGEST_TRACING_DATA_HEAD 16

// Two types are followed by a payload that `size` leaves out. Early versions of simpleperf count
// the tracing data in, which makes that record larger than any of perf's.
static inline uint64_t record_extent_in(const void *start, bool is_swapped)
{
	struct perf_event_header header = record_header(start, is_swapped);
	struct cursor body =
		cursor_over((const uint8_t *)start + sizeof(header), header.size - sizeof(header));
	uint64_t payload = 0;
	if (header.type == RECORD_AUXTRACE)
		payload = is_swapped ? __builtin_bswap64(cursor_u64(&body)) : cursor_u64(&body);
	else if (header.type == RECORD_HEADER_TRACING_DATA &&
		 header.size <= LARGEST_TRACING_DATA_HEAD)
		payload = is_swapped ? __builtin_bswap32(cursor_u32(&body)) : cursor_u32(&body);
	return payload > UINT64_MAX - header.size ? UINT64_MAX : header.size + payload;
}

// The distance to the next record. All `size` bytes must be readable.
static inline uint64_t record_extent(const struct record *record)
{
	return record_extent_in(record, false);
}

// The extent of the record that `bytes` start with, or 0 if they start none. A result beyond their
// end only says how many it takes to tell more.
static inline uint64_t record_measure(struct bytes bytes, bool is_swapped)
{
	if (bytes.size < sizeof(struct record))
		return sizeof(struct record);
	struct perf_event_header header = record_header(bytes.data, is_swapped);
	if (!record_header_is_sound(header))
		return 0;
	return header.size > bytes.size ? header.size : record_extent_in(bytes.data, is_swapped);
}

// Takes the record that `bytes` start with off them. NULL at their end, and at damage.
static inline const struct record *record_take(struct bytes *bytes, bool is_swapped)
{
	uint64_t extent = record_measure(*bytes, is_swapped);
	if (!extent || extent > bytes->size)
		return NULL;
	const struct record *record = (const void *)bytes->data;
	*bytes = (struct bytes){ bytes->data + extent, bytes->size - extent };
	return record;
}

#define MISC_LOST_SAMPLES_FILTERED (1 << 15) // Dropped on purpose, by `perf record --filter`.
