// Makes up a recording, record by record, in the order of the calls:
//
//	given_comm(.time = 5, .name = "app");
//	given_mmap(.time = 10, .start = 0x1000, .size = 0x1000, .path = "/old.so");
//	given_sample(.time = 20, .ip = 0x1010);
//	write_recording(); // To perf.data, in the scratch folder.
//
// A field that is left out has a default: `pid` is DEFAULT_PID, `tid` is the pid, and `event`
// (an index, in the order of given_event()) is the first. Events come before all records; a
// recording without any gets the default one.
#pragma once

#include <linux/perf_event.h>

#include "support/test.h"

#define DEFAULT_PID 100
#define IDLE_PID INT32_MIN // Stands for the id 0, which as a field means "the default".

#define FLAT_SAMPLE_TYPE                                                                           \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |            \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define CHAIN_SAMPLE_TYPE (FLAT_SAMPLE_TYPE | PERF_SAMPLE_CALLCHAIN)
#define DWARF_SAMPLE_TYPE (CHAIN_SAMPLE_TYPE | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

struct words {
	const uint64_t *items;
	size_t count;
};
#define WORDS(...)                                                                                 \
	((struct words){ (const uint64_t[]){ __VA_ARGS__ },                                        \
			 sizeof((uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t) })

struct given_event {
	const char *name;     // Default: "cpu-clock".
	uint64_t sample_type; // Default: CHAIN_SAMPLE_TYPE.
	bool no_sample_id_all;
	bool defers_chains;
	// Any other field, as in `.attr.read_format = PERF_FORMAT_GROUP`. The default is the CPU
	// clock, with period 1 and, where registers and stacks are sampled, perf's x86-64 choices.
	struct perf_event_attr attr;
};
// Returns the event's index.
#define given_event(...) add_event(&(struct given_event){ __VA_ARGS__ })
int add_event(const struct given_event *given);

// The id that the records of an event carry.
static inline uint64_t given_event_id(int event)
{
	return 1000 + (uint64_t)event;
}

// The fields that every kernel record has.
#define GIVEN_ORIGIN                                                                               \
	uint64_t time;                                                                             \
	int32_t pid, tid;                                                                          \
	uint32_t cpu;                                                                              \
	int event;                                                                                 \
	uint16_t misc // Added to the record's own bits. A cpumode here replaces the default.

struct given_mmap {
	GIVEN_ORIGIN;
	uint64_t start, size, pgoff;
	const char *path;
	const char *build_id; // In hex. Takes the place of the inode.
	uint64_t inode;
	bool data;   // Not executable.
	bool kernel; // Then the pid is -1.
	bool v1;     // MMAP instead of MMAP2.
};
#define given_mmap(...) add_mmap(&(struct given_mmap){ __VA_ARGS__ })
void add_mmap(const struct given_mmap *given);

struct given_comm {
	GIVEN_ORIGIN;
	const char *name;
	bool exec;
};
#define given_comm(...) add_comm(&(struct given_comm){ __VA_ARGS__ })
void add_comm(const struct given_comm *given);

// `pid` and `tid` are the child's. A new thread has the same `pid` and `ppid`.
struct given_task {
	GIVEN_ORIGIN;
	int32_t ppid, ptid;
};
#define given_fork(...) add_task(PERF_RECORD_FORK, &(struct given_task){ __VA_ARGS__ })
#define given_exit(...) add_task(PERF_RECORD_EXIT, &(struct given_task){ __VA_ARGS__ })
void add_task(uint32_t type, const struct given_task *given);

struct given_lost {
	GIVEN_ORIGIN;
	uint64_t count;
};
#define given_lost(...) add_lost(PERF_RECORD_LOST, &(struct given_lost){ __VA_ARGS__ })
#define given_lost_samples(...)                                                                    \
	add_lost(PERF_RECORD_LOST_SAMPLES, &(struct given_lost){ __VA_ARGS__ })
void add_lost(uint32_t type, const struct given_lost *given);

struct given_ksymbol {
	GIVEN_ORIGIN;
	uint64_t start;
	uint32_t size;
	const char *name;
	bool unregister;
};
#define given_ksymbol(...) add_ksymbol(&(struct given_ksymbol){ __VA_ARGS__ })
void add_ksymbol(const struct given_ksymbol *given);

// Only the fields in the event's sample_type are written; those with no member here are zero.
struct given_sample {
	GIVEN_ORIGIN;
	bool kernel;
	uint64_t ip;	 // Default: the first address of `chain`.
	uint64_t period; // Default: 1.
	uint64_t addr, weight, data_source, physical_address, cgroup, data_page_size,
		code_page_size;
	// Written as it is, innermost first. Default: the context marker and `ip`.
	struct words chain;
	struct words read;     // The whole field, laid out as the event's read_format says.
	struct words branches; // The whole field, from its count on.
	const void *raw;
	uint32_t raw_size;
	// One value for each bit of sample_regs_user; or, for x86-64, `sp` and `bp` beside `ip`.
	struct words regs;
	uint64_t sp, bp;
	bool regs_32_bit;
	struct words stack; // The valid part of the copy, from the stack pointer up.
};
#define given_sample(...) add_sample(&(struct given_sample){ __VA_ARGS__ })
void add_sample(const struct given_sample *given);

// The user frames of the samples whose chains end in GIVEN_DEFERRED and the cookie.
#define GIVEN_DEFERRED ((uint64_t)-640)
struct given_deferred {
	GIVEN_ORIGIN;
	uint64_t cookie;
	struct words chain;
};
#define given_deferred(...) add_deferred(&(struct given_deferred){ __VA_ARGS__ })
void add_deferred(const struct given_deferred *given);

// Any other record. Kernel types (below 64) get their sample_id trailer.
struct given_record {
	GIVEN_ORIGIN;
	uint32_t type;
	const void *body;
	size_t size;
};
#define given_record(...) add_record(&(struct given_record){ __VA_ARGS__ })
void add_record(const struct given_record *given);

void given_round(void);				  // FINISHED_ROUND.
void given_bytes(const void *bytes, size_t size); // Straight into the data section.
size_t given_data_size(void);			  // Of the data section so far.

// Feature sections, by bit. Each call appends to its section. EVENT_DESC is written unasked.
enum given_feature_bit {
	GIVEN_TRACING_DATA = 1,
	GIVEN_BUILD_ID = 2,
	GIVEN_HOSTNAME = 3,
	GIVEN_OSRELEASE = 4,
	GIVEN_ARCH = 6,
	GIVEN_CMDLINE = 11,
	GIVEN_EVENT_DESC = 12,
};
void given_feature(unsigned int bit, const void *bytes, size_t size);
void given_string_feature(unsigned int bit, const char *text);
void given_command_line(const char *words);		     // Parted by blanks.
void given_build_id(const char *path, const char *build_id); // A path in [ ] is the kernel's.

struct given_file {
	const char *path; // Default: "perf.data".
	bool pipe;	  // The layout of `perf record -o -`.
	bool no_event_desc;
};
// Returns the absolute path. The records stay, so that they can be written again or added to.
#define write_recording(...) write_given_file(&(struct given_file){ __VA_ARGS__ })
const char *write_given_file(const struct given_file *file);

// Call first: all numbers are then written big-endian, but for RAW data, stack copies and the bytes
// handed to given_record(), given_bytes() and given_feature().
void given_big_endian(void);

// Starts another recording.
void forget_recording(void);
