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

void given_switch(uint64_t time, uint32_t cpu, int32_t from, int64_t state, int32_t to)
{
	given_sample(.time = US(time), .cpu = cpu, .pid = from ?: IDLE_PID, .ip = 0x10,
		     TRACE_DATA(SWITCH, struct switch_fields, fields_of(from), state,
				fields_of(to)));
}

void given_waking(uint64_t time, uint32_t cpu, int32_t waker, int32_t woken)
{
	given_sample(.time = US(time), .cpu = cpu, .pid = waker ?: IDLE_PID, .ip = 0x10,
		     TRACE_DATA(WAKING, struct move_fields, fields_of(woken), { cpu }));
}

void given_migration(uint64_t time, int32_t mover, int32_t moved, uint32_t from, uint32_t to)
{
	given_sample(.time = US(time), .cpu = from, .pid = mover ?: IDLE_PID, .ip = 0x10,
		     TRACE_DATA(MIGRATION, struct move_fields, fields_of(moved), { from, to }));
}
