#include "support/given_sched.h"

#define SWITCH_FIELDS                                                                              \
	FIELD("char prev_comm[16]", 8, 16, 0)                                                      \
	FIELD("pid_t prev_pid", 24, 4, 1)                                                          \
	FIELD("int prev_prio", 28, 4, 1)                                                           \
	FIELD("long prev_state", 32, 8, 1)                                                         \
	FIELD("char next_comm[16]", 40, 16, 0)                                                     \
	FIELD("pid_t next_pid", 56, 4, 1) FIELD("int next_prio", 60, 4, 1)
#define THREAD_FIELDS                                                                              \
	FIELD("char comm[16]", 8, 16, 0) FIELD("pid_t pid", 24, 4, 1) FIELD("int prio", 28, 4, 1)

struct thread_fields {
	char name[16];
	int32_t tid, priority;
};

struct switch_fields {
	struct thread_fields from;
	int64_t state;
	struct thread_fields to;
};

struct move_fields {
	struct thread_fields thread;
	uint32_t cpus[2];
};

enum {
	SWITCH,
	MIGRATION,
	WAKING
};

void add_sched_events(const struct given_sched_events *given)
{
	given_tracepoint(.name = "sched:sched_switch", .fields = SWITCH_FIELDS,
			 .print = given->switch_print, .attr = given->attr);
	given_tracepoint(.name = "sched:sched_migrate_task", .attr = given->attr,
			 .fields = THREAD_FIELDS FIELD("int orig_cpu", 32, 4, 1)
				 FIELD("int dest_cpu", 36, 4, 1));
	if (!given->without_wakeups)
		given_tracepoint(.name = "sched:sched_waking", .attr = given->attr,
				 .fields = THREAD_FIELDS FIELD("int target_cpu", 32, 4, 1));
}

void given_threads(int32_t first, int32_t last)
{
	for (int32_t tid = first; tid <= last; tid++)
		given_comm(.pid = tid, .name = format("t%d", tid));
}

static struct thread_fields fields_of(int32_t tid)
{
	struct thread_fields fields = { .tid = tid, .priority = 120 };
	g_snprintf(fields.name, sizeof(fields.name), "t%d", tid);
	return fields;
}

// The thread on the CPU has its id in the sample, and the host's in common_pid.
static void add_sched_sample(struct given_sample sample, int32_t tid, int32_t host_tid)
{
	sample.pid = tid ?: IDLE_PID;
	sample.ip = 0x10;
	memcpy((uint8_t *)sample.raw + 4, &host_tid, sizeof(host_tid));
	add_sample(&sample);
}

void given_switch(uint64_t time, uint32_t cpu, int32_t from, int64_t state, int32_t to)
{
	const struct given_sample sample = { .time = US(time),
					     .cpu = cpu,
					     TRACE_DATA(SWITCH, struct switch_fields,
							fields_of(from), state, fields_of(to)) };
	add_sched_sample(sample, from, from);
}

void given_switch_in_container(uint64_t time, int32_t tid, int32_t host_tid, int64_t state)
{
	const struct given_sample sample = { .time = US(time),
					     TRACE_DATA(SWITCH, struct switch_fields,
							fields_of(host_tid), state, fields_of(0)) };
	add_sched_sample(sample, tid, host_tid);
}

void given_waking(uint64_t time, uint32_t cpu, int32_t waker, int32_t woken)
{
	const struct given_sample sample = { .time = US(time),
					     .cpu = cpu,
					     TRACE_DATA(WAKING, struct move_fields,
							fields_of(woken), { cpu }) };
	add_sched_sample(sample, waker, waker);
}

void given_migration(uint64_t time, int32_t mover, int32_t moved, uint32_t from, uint32_t to)
{
	const struct given_sample sample = { .time = US(time),
					     .cpu = from,
					     TRACE_DATA(MIGRATION, struct move_fields,
							fields_of(moved), { from, to }) };
	add_sched_sample(sample, mover, mover);
}
