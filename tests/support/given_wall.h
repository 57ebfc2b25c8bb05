// Made-up recordings for wall-clock time. Times are in microseconds. Threads are of the default
// process, and the thread N is named "tN". A stack is outermost first, with semicolons between;
// a name that starts with "k:" is the kernel's. The program finds the names WITH_JIT_NAMES.
#pragma once

#include "support/given_sched.h"
#include "support/toy.h"

// Call first.
void given_wall_events(void);
// perf runs in a container. Tracepoints name the thread N by the host's id, N + `offset`.
void given_host_ids(int32_t offset);

// It is forked, and gets a CPU at once.
void given_start(uint64_t time, int32_t tid);
void given_end(uint64_t time, int32_t tid);
void given_tick(uint64_t time, int32_t tid, const char *stack);
// `state` is PREEMPTED, SLEEPING and so on. The scheduler's frames are added.
void given_leaving(uint64_t time, int32_t tid, int64_t state, const char *stack);
void given_arrival(uint64_t time, int32_t tid);

enum {
	IN_THREAD = 0,
	IN_HARDIRQ = 0x08,
	IN_SOFTIRQ = 0x10,
};
// `running` is the thread on the CPU at that time. It may be OUTSIDER.
#define OUTSIDER IDLE_PID // Of the container.
void given_wake(uint64_t time, int32_t running, uint8_t context, const char *stack, int32_t woken);

// 101 waits 800 us for a lock that 102 holds, while that waits 500 us for the disk. Each lives 1
// ms.
void write_lock_and_disk(void);
