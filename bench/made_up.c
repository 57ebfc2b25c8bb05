// Writes MADE-UP recordings, to see how cost grows with size. No program ran and the files that
// they name do not exist, so they say nothing about speed on real recordings.
//
//   made_up stream BYTES | reader    pipe mode: samples with 8 KB stack copies, in rounds
//   made_up events COUNT | reader    pipe mode: a tracepoint, with a field that never repeats
//   made_up mmaps COUNT > file       one process with COUNT executable mappings
//   made_up processes COUNT > file   COUNT short-lived processes
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
	RECORD_HEADER_ATTR = 64,
	RECORD_HEADER_TRACING_DATA = 66,
	RECORD_FINISHED_ROUND = 68,
	FIRST_PID = 1000,
	PERIOD_NS = 100000,
	LIBRARY_COUNT = 64,
	LIBRARY_SIZE = 4096,
	STACK_COPY_SIZE = 8192,
	PIPE_SIZE = 1 << 20,
	STREAM_ROUND_SAMPLES = 2048,
	FILE_ROUND_ITEMS = 4096,
};

#define FILE_MAGIC 0x32454c4946524550 // "PERFILE2"
#define FIRST_ADDRESS 0x7e0000000000
#define HEADER(record, ...)                                                                        \
	{                                                                                          \
		.size = sizeof(record), __VA_ARGS__                                                \
	}
#define PUT(record) put(&(record), sizeof(record))

struct sample_id {
	uint32_t pid, tid;
	uint64_t time;
};

struct sample {
	struct perf_event_header header;
	uint64_t ip;
	struct sample_id id;
	uint64_t period;
};

struct stack_sample {
	struct sample sample;
	uint64_t chain_length;
	uint64_t abi, sp, ip;
	uint64_t stack_size;
	uint8_t stack[STACK_COPY_SIZE];
	uint64_t valid_stack_size;
};

static const struct perf_event_attr plain_attr = {
	.type = PERF_TYPE_SOFTWARE,
	.size = sizeof(struct perf_event_attr),
	.config = PERF_COUNT_SW_CPU_CLOCK,
	.sample_period = PERIOD_NS,
	.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD,
	.sample_id_all = 1,
};

static const struct perf_event_header finished_round =
	HEADER(finished_round, .type = RECORD_FINISHED_ROUND);

static struct sample_id next_id(uint32_t pid)
{
	static uint64_t now;
	now += PERIOD_NS;
	return (struct sample_id){ pid, pid, now };
}

static uint64_t slot_address(uint64_t slot)
{
	return FIRST_ADDRESS + slot * LIBRARY_SIZE;
}

// Sixteen addresses in each library keep the report's size the same for any length of input.
static struct sample sample_in(uint32_t pid, uint64_t slot)
{
	struct sample_id id = next_id(pid);
	return (struct sample){
		HEADER(struct sample, .type = PERF_RECORD_SAMPLE, .misc = PERF_RECORD_MISC_USER),
		.ip = slot_address(slot) + id.time / PERIOD_NS / LIBRARY_COUNT % 16 * 64,
		.id = id,
		.period = PERIOD_NS,
	};
}

static void put(const void *bytes, size_t size)
{
	if (fwrite(bytes, size, 1, stdout) != 1)
		err(1, "cannot write");
}

static void put_sample(uint32_t pid, uint64_t slot)
{
	struct sample sample = sample_in(pid, slot);
	PUT(sample);
}

static void put_exec(uint32_t pid)
{
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		char name[8];
		struct sample_id id;
	} record = {
		HEADER(record, .type = PERF_RECORD_COMM, .misc = PERF_RECORD_MISC_COMM_EXEC),
		.pid = pid,
		.tid = pid,
		.name = "made-up",
		.id = next_id(pid),
	};
	PUT(record);
}

static void put_mmap(uint32_t pid, uint64_t slot)
{
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		uint64_t start, size, file_offset, device, inode, generation;
		uint32_t protection, flags;
		char path[24];
		struct sample_id id;
	} record = {
		HEADER(record, .type = PERF_RECORD_MMAP2, .misc = PERF_RECORD_MISC_USER),
		.pid = pid,
		.tid = pid,
		.start = slot_address(slot),
		.size = LIBRARY_SIZE,
		.inode = 1 + slot % LIBRARY_COUNT,
		.protection = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
		.id = next_id(pid),
	};
	(void)snprintf(record.path, sizeof(record.path), "/made-up/lib%d.so",
		       (int)(slot % LIBRARY_COUNT));
	PUT(record);
}

static void put_fork_or_exit(uint32_t type, uint32_t pid)
{
	struct sample_id id = next_id(pid);
	struct {
		struct perf_event_header header;
		uint32_t pid, parent_pid, tid, parent_tid;
		uint64_t time;
		struct sample_id id;
	} record = { HEADER(record, .type = type), pid, FIRST_PID, pid, FIRST_PID, id.time, id };
	PUT(record);
}

static void put_first_process(void)
{
	put_exec(FIRST_PID);
	for (uint64_t slot = 0; slot < LIBRARY_COUNT; slot++)
		put_mmap(FIRST_PID, slot);
}

// An odd multiplier permutes the slots, so that mappings arrive in no order and never overlap.
static void put_sampled_mmap(uint64_t number)
{
	uint64_t slot = LIBRARY_COUNT + number * 2654435761 % (1 << 28);
	put_mmap(FIRST_PID, slot);
	put_sample(FIRST_PID, slot);
}

static void put_short_process(uint64_t number)
{
	uint32_t pid = FIRST_PID + 1 + number;
	put_fork_or_exit(PERF_RECORD_FORK, pid);
	put_sample(pid, number % LIBRARY_COUNT);
	put_exec(pid);
	for (uint64_t library = 0; library < 4; library++) {
		uint64_t slot = LIBRARY_COUNT + number * 4 + library;
		put_mmap(pid, slot);
		put_sample(pid, slot);
	}
	put_fork_or_exit(PERF_RECORD_EXIT, pid);
}

static void write_file(void (*put_item)(uint64_t number), uint64_t count)
{
	struct {
		uint64_t magic, header_size, attr_size, attrs_offset, attrs_size;
		uint64_t data_offset, data_size, unused[2], features[4];
	} header = { .magic = FILE_MAGIC, .header_size = sizeof(header) };
	const uint64_t no_ids[2] = { 0 };
	header.attrs_offset = sizeof(header);
	header.attrs_size = header.attr_size = sizeof(plain_attr) + sizeof(no_ids);
	header.data_offset = header.attrs_offset + header.attrs_size;

	PUT(header);
	PUT(plain_attr);
	PUT(no_ids);
	put_first_process();
	for (uint64_t number = 1; number <= count; number++) {
		put_item(number);
		if (number % FILE_ROUND_ITEMS == 0)
			PUT(finished_round);
	}
	header.data_size = ftell(stdout) - header.data_offset;
	if (fseek(stdout, 0, SEEK_SET))
		err(1, "the output must be a file");
	PUT(header);
}

static void put_pipe_header(struct perf_event_attr attr)
{
	struct {
		uint64_t magic, header_size;
		struct perf_event_header attr_header;
		struct perf_event_attr attr;
	} start = { .magic = FILE_MAGIC, .header_size = 16, .attr = attr };
	start.attr_header.type = RECORD_HEADER_ATTR;
	start.attr_header.size = sizeof(start.attr_header) + sizeof(start.attr);
	PUT(start);
}

static void put_stream_header(void)
{
	struct perf_event_attr attr = plain_attr;
	attr.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr.exclude_callchain_user = 1;
	attr.sample_regs_user = 1 << 7 | 1 << 8; // x86's SP and IP.
	attr.sample_stack_user = STACK_COPY_SIZE;
	put_pipe_header(attr);
}

#define TICK_ID 1
#define TICK_FORMAT                                                                                \
	"name: tick\nID: 1\nformat:\n"                                                             \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"                   \
	"\tfield:short state;\toffset:2;\tsize:2;\tsigned:1;\n"                                    \
	"\tfield:u64 serial;\toffset:4;\tsize:8;\tsigned:0;\n\n"                                   \
	"print fmt: \"state=%d\", REC->state\n"

// The parts that are left as zeros say that there is nothing of their kind.
static void put_tracing_data(void)
{
	struct __attribute__((packed)) {
		struct perf_event_header header;
		uint32_t size, padding;
		char magic[14];
		uint8_t is_big_endian, long_size, page_size_and_ftrace[26];
		uint32_t system_count;
		char system[8];
		uint32_t format_count;
		uint64_t format_size;
		char format[sizeof(TICK_FORMAT) / 8 * 8 + 16 + 6];
	} record = {
		{ RECORD_HEADER_TRACING_DATA, .size = 16 },
		sizeof(record) - 16,
		.magic = "\027\010Dtracing0.6",
		.long_size = 8,
		.system_count = 1,
		.system = "made_up",
		.format_count = 1,
		.format_size = sizeof(TICK_FORMAT) - 1,
		.format = TICK_FORMAT,
	};
	PUT(record);
}

static void write_events(uint64_t count)
{
	struct perf_event_attr attr = plain_attr;
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = TICK_ID;
	attr.sample_type |= PERF_SAMPLE_RAW;
	put_pipe_header(attr);
	put_tracing_data();
	put_first_process();
	for (uint64_t number = 1; number <= count; number++) {
		struct {
			struct sample sample;
			uint32_t raw_size;
			uint16_t type, state;
			uint64_t serial;
		} record = { sample_in(FIRST_PID, 0), 12, TICK_ID, number % 8, number };
		record.sample.header.size = sizeof(record);
		PUT(record);
		if (number % FILE_ROUND_ITEMS == 0)
			PUT(finished_round);
	}
}

// Lends pages to the pipe in place of copying them, so that the reader is what gets measured.
static void lend(void *bytes, size_t size)
{
	for (struct iovec rest = { bytes, size }; rest.iov_len;) {
		ssize_t taken = vmsplice(STDOUT_FILENO, &rest, 1, 0);
		if (taken < 0)
			err(1, "cannot write");
		rest.iov_base = (char *)rest.iov_base + taken;
		rest.iov_len -= taken;
	}
}

static void fill_stack_sample(struct stack_sample *record, uint64_t slot)
{
	record->sample = sample_in(FIRST_PID, slot);
	record->sample.header.size = sizeof(*record);
	record->abi = PERF_SAMPLE_REGS_ABI_64;
	record->sp = 0x7ffe00000000;
	record->ip = record->sample.ip;
	record->stack_size = record->valid_stack_size = STACK_COPY_SIZE;
}

static void write_stream(uint64_t bytes)
{
	// A round is larger than the pipe: once one is lent, the other has been read and is free.
	static struct {
		struct stack_sample samples[STREAM_ROUND_SAMPLES];
		struct perf_event_header end;
	} rounds[2];
	_Static_assert(sizeof(rounds[0]) > PIPE_SIZE, "lent pages would be overwritten");

	if (fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_SIZE) < 0)
		err(1, "the output must be a pipe");
	put_stream_header();
	put_first_process();
	if (fflush(stdout))
		err(1, "cannot write");
	for (uint64_t number = 0; number * sizeof(rounds[0]) < bytes; number++) {
		for (size_t i = 0; i < STREAM_ROUND_SAMPLES; i++)
			fill_stack_sample(&rounds[number % 2].samples[i], i % LIBRARY_COUNT);
		rounds[number % 2].end = finished_round;
		lend(&rounds[number % 2], sizeof(rounds[0]));
	}
}

int main(int argc, char **argv)
{
	const char *kind = argc == 3 ? argv[1] : "";
	uint64_t amount = argc == 3 ? strtoull(argv[2], NULL, 10) : 0;
	if (strcmp(kind, "stream") == 0)
		write_stream(amount);
	else if (strcmp(kind, "events") == 0)
		write_events(amount);
	else if (strcmp(kind, "mmaps") == 0)
		write_file(put_sampled_mmap, amount);
	else if (strcmp(kind, "processes") == 0)
		write_file(put_short_process, amount);
	else
		errx(2,
		     "usage: made_up stream BYTES | events COUNT | mmaps COUNT | processes COUNT");
	if (fflush(stdout))
		err(1, "cannot write");
	return 0;
}
