// Records true branch stacks without branch hardware, by single-stepping one thread of x86-64 code.
//
//	stepper OUTPUT PAUSE MEGABYTES PROGRAM [ARGUMENT...]
//
// Between two stacks the program runs freely for PAUSE microseconds. With 0 it runs until it raises
// SIGURG, and from then on every branch is in one stack. OUTPUT is a perf.data like that of
// `perf record -b`, whose samples repeat until it has that size. Link with -lZydis.
#include <Zydis/Zydis.h>
#include <err.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEPTH 32
#define SAMPLES_PER_ROUND 1024
#define RECORD_FINISHED_ROUND 68
#define KNOWN_INSTRUCTIONS 65536

struct sample {
	struct perf_event_header header;
	uint64_t ip;
	uint32_t pid, tid;
	uint64_t time, period, count;
	struct perf_branch_entry branches[DEPTH];
};

struct trailer {
	uint32_t pid, tid;
	uint64_t time;
};

static pid_t child;
static struct sample *samples;
static size_t sample_count;

// 0 after a jump, which is taken even if it leads there.
static uint64_t next_instruction(uint64_t address)
{
	static struct {
		uint64_t address, next;
	} known[KNOWN_INSTRUCTIONS];
	size_t slot = address % KNOWN_INSTRUCTIONS;
	if (known[slot].address == address)
		return known[slot].next;
	long code[] = { ptrace(PTRACE_PEEKTEXT, child, address, 0),
			ptrace(PTRACE_PEEKTEXT, child, address + sizeof(long), 0) };
	ZydisDecoder decoder;
	ZydisDecodedInstruction instruction;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, sizeof(code),
						      &instruction)))
		errx(1, "no instruction at %#" PRIx64, address);
	known[slot].address = address;
	bool jumps = instruction.meta.category == ZYDIS_CATEGORY_UNCOND_BR;
	return known[slot].next = jumps ? 0 : address + instruction.length;
}

// False once the program is about to end.
static bool wait_for_stop(void)
{
	int status;
	if (waitpid(child, &status, 0) < 0 || !WIFSTOPPED(status))
		errx(1, "the program has gone");
	if (WSTOPSIG(status) != SIGTRAP && WSTOPSIG(status) != SIGURG)
		errx(1, "the program got signal %d", WSTOPSIG(status));
	return status >> 16 != PTRACE_EVENT_EXIT;
}

static uint64_t current_address(void)
{
	return (uint64_t)ptrace(PTRACE_PEEKUSER, child, offsetof(struct user, regs.rip), 0);
}

static bool take_sample(void)
{
	struct sample sample = {
		.header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof(sample) },
		.ip = current_address(),
		.pid = (uint32_t)child,
		.tid = (uint32_t)child,
		.period = 1,
	};
	while (sample.count < DEPTH) {
		uint64_t from = sample.ip;
		ptrace(PTRACE_SINGLESTEP, child, 0, 0);
		if (!wait_for_stop())
			return false;
		sample.ip = current_address();
		if (sample.ip != from && sample.ip != next_instruction(from)) // `rep` stays.
			sample.branches[DEPTH - ++sample.count] =
				(struct perf_branch_entry){ from, sample.ip, .predicted = 1 };
	}
	if (sample_count % SAMPLES_PER_ROUND == 0 &&
	    !(samples = realloc(samples, (sample_count + SAMPLES_PER_ROUND) * sizeof(sample))))
		errx(1, "out of memory");
	samples[sample_count++] = sample;
	return true;
}

static bool run_freely(unsigned pause)
{
	ptrace(PTRACE_CONT, child, 0, 0);
	if (pause) {
		usleep(pause);
		kill(child, SIGURG);
	}
	return wait_for_stop();
}

static void start(char **argv)
{
	if (!(child = fork())) {
		if (!ptrace(PTRACE_TRACEME, 0, 0, 0))
			execvp(argv[0], argv);
		err(1, "cannot trace %s", argv[0]);
	}
	wait_for_stop();
	ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL);
}

// A record whose fields are followed by a text.
static void write_record(FILE *out, uint32_t type, const void *fields, size_t size,
			 const char *text)
{
	size_t length = strlen(text), padding = 8 - length % 8;
	struct trailer trailer = { (uint32_t)child, (uint32_t)child, 1 };
	struct perf_event_header header = { .type = type, .misc = PERF_RECORD_MISC_USER };
	header.size = (uint16_t)(sizeof(header) + size + length + padding + sizeof(trailer));
	fwrite(&header, sizeof(header), 1, out);
	fwrite(fields, size, 1, out);
	fputs(text, out);
	fwrite(&(uint64_t){ 0 }, padding, 1, out);
	fwrite(&trailer, sizeof(trailer), 1, out);
}

static void write_mappings(FILE *out)
{
	char line[4096], path[4096], access[5];
	snprintf(path, sizeof(path), "/proc/%d/maps", child);
	FILE *maps = fopen(path, "r");
	struct {
		uint32_t pid, tid;
		uint64_t start, size, offset;
		uint32_t major, minor;
		uint64_t inode, generation;
		uint32_t protection, flags;
	} m = { (uint32_t)child, (uint32_t)child, .protection = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE };
	while (maps && fgets(line, sizeof(line), maps)) {
		if (sscanf(line, "%lx-%lx %4s %lx %x:%x %lu %4095[^\n]", &m.start, &m.size, access,
			   &m.offset, &m.major, &m.minor, &m.inode, path) != 8 ||
		    access[2] != 'x')
			continue;
		m.size -= m.start;
		write_record(out, PERF_RECORD_MMAP2, &m, sizeof(m), path);
	}
}

static void write_samples(FILE *out, size_t megabytes)
{
	const struct perf_event_header round = { RECORD_FINISHED_ROUND, 0, sizeof(round) };
	size_t wanted = sample_count ? megabytes * 1000000 / sizeof(struct sample) : 0;
	for (size_t i = 0; i < sample_count || i < wanted; i++) {
		struct sample *sample = &samples[i % sample_count];
		sample->time = 1000 + 250000 * i;
		fwrite(sample, sizeof(*sample), 1, out);
		if (i % SAMPLES_PER_ROUND == 0)
			fwrite(&round, sizeof(round), 1, out);
	}
}

static void write_recording(const char *path, size_t megabytes)
{
	struct {
		char magic[8];
		uint64_t size, attr_size, attrs[2], data[2], event_types[2], features[4];
		struct perf_event_attr attr;
		uint64_t ids[2];
	} head = { .magic = "PERFILE2" };
	head.size = head.attrs[0] = offsetof(__typeof__(head), attr);
	head.attr_size = head.attrs[1] = sizeof(head) - head.size;
	head.data[0] = sizeof(head);
	head.attr = (struct perf_event_attr){
		.size = sizeof(head.attr),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD | PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER,
		.sample_id_all = 1,
	};
	FILE *out = fopen(path, "w");
	if (!out)
		err(1, "cannot write %s", path);
	fwrite(&head, sizeof(head), 1, out);
	write_record(out, PERF_RECORD_COMM, (pid_t[]){ child, child }, 2 * sizeof(pid_t),
		     "stepped");
	write_mappings(out);
	write_samples(out, megabytes);
	head.data[1] = (uint64_t)ftell(out) - head.data[0];
	if (fseek(out, 0, SEEK_SET) || !fwrite(&head, sizeof(head), 1, out) || ferror(out) ||
	    fclose(out))
		err(1, "cannot write %s", path);
}

int main(int argc, char **argv)
{
	if (argc < 5)
		errx(2, "usage: stepper OUTPUT PAUSE MEGABYTES PROGRAM [ARGUMENT...]");
	unsigned pause = (unsigned)atoi(argv[2]);
	start(argv + 4);
	for (bool is_alive = run_freely(pause); is_alive;)
		is_alive = take_sample() && (!pause || run_freely(pause));
	write_recording(argv[1], (size_t)atoi(argv[3]));
	ptrace(PTRACE_DETACH, child, 0, 0);
	int status;
	return waitpid(child, &status, 0) < 0 || status;
}
