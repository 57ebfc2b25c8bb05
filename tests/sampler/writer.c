#include "writer.h"

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define ATTR_SIZE PERF_ATTR_SIZE_VER5 // Old enough for any perf.
#define RECORD_FINISHED_ROUND 68
#define FEATURE_OSRELEASE 4
#define FEATURE_ARCH 6
#define FEATURE_NRCPUS 7
#define FEATURE_EVENT_DESC 12
#define SAMPLES_PER_ROUND 64

struct section {
	uint64_t offset, size;
};

struct file_head {
	char magic[8];
	uint64_t header_size, attr_entry_size;
	struct section attrs, data, unused;
	uint64_t features[4];
	// The header ends here, and the one attr entry follows.
	char attr[ATTR_SIZE];
	struct section ids;
};

struct feature_string {
	uint32_t size;
	char text[68];
};

struct file_tail {
	struct section release_section, arch_section, cpus_section, event_section;
	struct feature_string release, arch;
	struct {
		uint32_t present, online;
	} cpus;
	struct {
		uint32_t count, attr_size;
		char attr[ATTR_SIZE];
		uint32_t id_count;
		struct feature_string name;
	} event;
};

static struct sampler_settings settings;
static struct file_head head = {
	.magic = { 'P', 'E', 'R', 'F', 'I', 'L', 'E', '2' },
	.header_size = offsetof(struct file_head, attr),
	.attr_entry_size = ATTR_SIZE + sizeof(struct section),
	.attrs = { offsetof(struct file_head, attr), ATTR_SIZE + sizeof(struct section) },
	.data = { .offset = sizeof(struct file_head) },
	.features = { 1 << FEATURE_OSRELEASE | 1 << FEATURE_ARCH | 1 << FEATURE_NRCPUS |
		      1 << FEATURE_EVENT_DESC },
};
static int data_fd, truth_fd;
static uint64_t last_time, sample_count;

// The record that is being put together.
static char record[UINT16_MAX];
static uint16_t record_size;

static void write_all(int fd, const void *bytes, size_t size)
{
	if (write(fd, bytes, size) != (ssize_t)size) {
		warn("sampler: cannot write %s", settings.path);
		_exit(EXIT_FAILURE);
	}
}

static int create(const char *suffix)
{
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "%s%s", settings.path, suffix);
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0)
		err(EXIT_FAILURE, "sampler: cannot create %s", path);
	return fd;
}

void writer_open(const struct sampler_settings *wanted)
{
	settings = *wanted;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = ATTR_SIZE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = settings.period_ns,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
			       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_id_all = true,
		.exclude_callchain_user = true,
		.sample_regs_user = ARCH_REGISTER_MASK,
		.sample_stack_user = settings.stack_size,
	};
	memcpy(head.attr, &attr, ATTR_SIZE);
	data_fd = create("");
	truth_fd = create(TRUTH_SUFFIX);
	write_all(data_fd, &head, sizeof(head));
}

void writer_close(void)
{
	uint64_t end = head.data.offset + head.data.size;
	struct file_tail tail = {
		.release_section = { end + offsetof(struct file_tail, release),
				     sizeof(tail.release) },
		.arch_section = { end + offsetof(struct file_tail, arch), sizeof(tail.arch) },
		.cpus_section = { end + offsetof(struct file_tail, cpus), sizeof(tail.cpus) },
		.event_section = { end + offsetof(struct file_tail, event), sizeof(tail.event) },
		.release = { .size = sizeof(tail.release.text) },
		.arch = { sizeof(tail.arch.text), ARCH_NAME },
		.cpus = { get_nprocs_conf(), get_nprocs() },
		.event = { .count = 1,
			   .attr_size = ATTR_SIZE,
			   .name = { sizeof(tail.event.name.text), "cpu-clock" } },
	};
	struct utsname system;
	uname(&system);
	memcpy(tail.release.text, system.release, sizeof(system.release));
	memcpy(tail.event.attr, head.attr, ATTR_SIZE);
	write_all(data_fd, &tail, sizeof(tail));
	lseek(data_fd, 0, SEEK_SET);
	write_all(data_fd, &head, sizeof(head));
	close(data_fd);
	close(truth_fd);
}

// Zeros fill the field after the bytes.
static void put_field(const void *bytes, size_t size, size_t field_size)
{
	memcpy(record + record_size, bytes, size);
	memset(record + record_size + size, 0, field_size - size);
	record_size += field_size;
}

static void put_word(uint64_t word)
{
	put_field(&word, sizeof(word), sizeof(word));
}

static void put_pair(uint32_t first, uint32_t second)
{
	uint32_t pair[] = { first, second };
	put_field(pair, sizeof(pair), sizeof(pair));
}

static void put_text(const char *text)
{
	put_field(text, strlen(text), (strlen(text) + 8) / 8 * 8);
}

// The thread, the time and the CPU: the trailer of most records, and a part of each sample.
static void put_origin(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	uint64_t time = now.tv_sec * 1000000000ULL + now.tv_nsec;
	last_time = time > last_time ? time : last_time + 1;
	put_pair(getpid(), gettid());
	put_word(last_time);
	put_pair(sched_getcpu(), 0);
}

static void write_record(uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { type, misc, sizeof(header) + record_size };
	write_all(data_fd, &header, sizeof(header));
	write_all(data_fd, record, record_size);
	head.data.size += header.size;
	record_size = 0;
}

void write_new_thread(void)
{
	put_pair(getpid(), getpid());
	put_pair(gettid(), getpid());
	put_word(last_time);
	put_origin();
	write_record(PERF_RECORD_FORK, 0);
}

void write_thread_name(const char *name)
{
	put_pair(getpid(), gettid());
	put_text(name);
	put_origin();
	write_record(PERF_RECORD_COMM, 0);
}

void write_mapping(const struct mapping *mapping)
{
	bool executable = mapping->protection & PROT_EXEC;
	if (!executable && !mapping->inode)
		return;
	uint16_t misc = PERF_RECORD_MISC_USER | (executable ? 0 : PERF_RECORD_MISC_MMAP_DATA);
	put_pair(getpid(), gettid());
	put_word(mapping->start);
	put_word(mapping->end - mapping->start);
	put_word(mapping->file_offset);

	struct {
		uint8_t size, reserved[3], bytes[MAX_BUILD_ID_SIZE];
	} id = { 0 };
	id.size = mapping_build_id(mapping, id.bytes);
	if (id.size > 0) {
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		put_field(&id, sizeof(id), sizeof(id));
	} else {
		put_pair(mapping->major, mapping->minor);
		put_word(mapping->inode);
		put_word(0); // The inode's generation.
	}
	put_pair(mapping->protection, MAP_PRIVATE);
	put_text(mapping->path);
	put_origin();
	write_record(PERF_RECORD_MMAP2, misc);
}

void write_sample(struct capture *capture)
{
	put_word(capture->registers[ARCH_PC]);
	put_origin();
	put_word(settings.period_ns);
	put_word(0); // The recorded chain, which would hold kernel frames.
	put_word(sizeof(void *) == 8 ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32);
	put_field(capture->registers, sizeof(capture->registers), sizeof(capture->registers));
	put_word(settings.stack_size);
	put_field(capture->stack, capture->stack_size, settings.stack_size);
	put_word(capture->stack_size);
	write_record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);

	capture->truth.time = last_time;
	capture->truth.tid = gettid();
	write_all(truth_fd, &capture->truth, sizeof(capture->truth));
	write_all(truth_fd, capture->frames, capture->truth.frame_count * sizeof(*capture->frames));
	if (++sample_count % SAMPLES_PER_ROUND == 0)
		write_record(RECORD_FINISHED_ROUND, 0);
}
