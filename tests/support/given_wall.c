#include "support/given_wall.h"

#include "support/given_draft.h"

#define KERNEL_START 0xffffffffa0000000
#define DEEPEST_STACK 32

// As given_sched_events() orders them.
enum {
	SWITCH,
	WAKING = 2,
	CLOCK,
};

struct named_thread {
	char name[16];
	int32_t tid, priority;
};

static GHashTable *addresses; // By name.
static int32_t host_id_offset;

void given_wall_events(void)
{
	given_sched_events(.attr.context_switch = 1);
	given_event(.name = "cpu-clock");
	for (int event = SWITCH; event <= WAKING; event++)
		draft_get()->events[event].attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	g_clear_pointer(&addresses, g_hash_table_unref);
	addresses = g_hash_table_new(g_str_hash, g_str_equal);
	host_id_offset = 0;
}

void given_host_ids(int32_t offset)
{
	host_id_offset = offset;
}

static uint64_t address_of(const char *name)
{
	const uint64_t *known = g_hash_table_lookup(addresses, name);
	if (known)
		return *known;
	uint64_t address = KERNEL_START + 0x100 * (uint64_t)g_hash_table_size(addresses) + 8;
	if (g_str_has_prefix(name, "k:"))
		given_ksymbol(.start = address - 8, .size = 0x100, .name = name + 2);
	else
		address = given_jit_function(name);
	g_hash_table_insert(addresses, (void *)format("%s", name),
			    keep(g_memdup2(&address, sizeof(address))));
	return address;
}

static void add_with_stack(struct given_sample sample, const char *stack)
{
	g_auto(GStrv) names = g_strsplit(stack, ";", DEEPEST_STACK);
	uint64_t chain[DEEPEST_STACK + 2] = { 0 }, context = 0;
	size_t count = 0;
	for (size_t level = g_strv_length(names); level--;) {
		uint64_t address = address_of(names[level]);
		uint64_t own = address >= KERNEL_START ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
		if (own != context)
			chain[count++] = context = own;
		else if (own == PERF_CONTEXT_USER) // Each callee has a call of its own.
			address += chain[count - 1] / 0x100 % 0x80;
		chain[count++] = address;
	}
	sample.kernel = chain[0] == PERF_CONTEXT_KERNEL;
	sample.ip = chain[1];
	sample.chain = (struct words){ chain, count };
	add_sample(&sample);
}

void given_start(uint64_t time, int32_t tid)
{
	if (tid != DEFAULT_PID)
		given_fork(.time = US(time), .tid = tid, .ppid = DEFAULT_PID);
	given_comm(.time = US(time), .tid = tid, .name = format("t%d", tid));
	given_arrival(time, tid);
}

void given_end(uint64_t time, int32_t tid)
{
	given_exit(.time = US(time), .tid = tid);
}

void given_tick(uint64_t time, int32_t tid, const char *stack)
{
	add_with_stack((struct given_sample){ .time = US(time), .tid = tid, .event = CLOCK },
		       stack);
}

void given_leaving(uint64_t time, int32_t tid, int64_t state, const char *stack)
{
	struct fields {
		struct named_thread from;
		int64_t state;
		struct named_thread to;
	};
	add_with_stack((struct given_sample){ .time = US(time),
					      .tid = tid,
					      TRACE_DATA(SWITCH, struct fields,
							 .from.tid = tid + host_id_offset,
							 .state = state) },
		       format("%s;k:schedule;k:__schedule", stack));
	given_record(.time = US(time), .tid = tid, .type = PERF_RECORD_SWITCH,
		     .misc = PERF_RECORD_MISC_SWITCH_OUT);
}

void given_arrival(uint64_t time, int32_t tid)
{
	given_record(.time = US(time), .tid = tid, .type = PERF_RECORD_SWITCH);
}

void given_wake(uint64_t time, int32_t running, uint8_t context, const char *stack, int32_t woken)
{
	struct fields {
		struct named_thread woken;
		int32_t cpu;
	};
	struct given_sample sample = { .time = US(time),
				       .pid = running == OUTSIDER ? IDLE_PID : 0,
				       .tid = running,
				       TRACE_DATA(WAKING, struct fields,
						  .woken.tid = woken + host_id_offset) };
	((uint8_t *)sample.raw)[2] = context; // That is common_flags.
	int32_t common_pid = running == OUTSIDER ? 1 : running + host_id_offset;
	memcpy((uint8_t *)sample.raw + 4, &common_pid, sizeof(common_pid));
	add_with_stack(sample, format("%s;k:try_to_wake_up", stack));
}

void write_lock_and_disk(void)
{
	given_wall_events();
	given_start(1000, 101);
	given_start(1000, 102);
	given_tick(1010, 101, "main;parse");
	given_leaving(1100, 101, SLEEPING, "main;update;pthread_mutex_lock;k:futex_wait");
	given_leaving(1200, 102, UNINTERRUPTIBLE, "main;save;k:submit_bio_wait");
	given_wake(1700, 103, IN_HARDIRQ,
		   "main;bystander;k:sys_x;k:asm_common_interrupt;k:disk_done", 102);
	given_arrival(1720, 102);
	given_wake(1900, 102, IN_THREAD, "main;release;k:futex_wake", 101);
	given_arrival(1930, 101);
	given_tick(1990, 101, "main;print");
	given_end(2000, 101);
	given_end(2000, 102);
	write_recording();
}
