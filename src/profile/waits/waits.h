// The waits of a profile of wall-clock time: who waited where, who ended it, and what that one was
// itself held up by. All lists are ordered by weight, and then by content.
// Threads: immutable once built. Ownership: it borrows from its profile.
#pragma once

#include "base/code/thread_state.h"
#include "base/threads/pool.h"
#include "base/vector.h"
#include "profile/profile.h"

struct wait_frame {
	const char *name; // Printable.
	enum {
		IN_PROGRAM,
		IN_RUNTIME,
		IN_KERNEL,
	} owner;
	uint32_t has_symbol; // Else the name is made of its binary's. It fills the struct.
};

// Innermost first. Equal stacks have the same `frames`.
struct wait_stack {
	const struct wait_frame *const *frames;
	size_t depth;
};

struct wait_total {
	uint64_t count, length, longest;
};

// Names of threads, each once. Many threads that run the same code differ only in a number.
struct weighed_name {
	const char *name;
	uint64_t weight;
};
typedef VECTOR(struct weighed_name) name_list;

struct wait_thread {
	const char *file;
	int32_t pid, tid;
	uint64_t known; // Its time in all states but the unknown one.
};

struct waiter {
	const struct wait_thread *thread;
	const char *name;
	uint64_t length;
	bool is_unmeasured; // In part, at least.
};
typedef VECTOR(struct waiter) waiter_list;

struct wait_ending {
	name_list wakers;
	struct wait_stack stack;
	struct wait_total total;
};

// What a thread did while another was waiting for it.
struct chain_link {
	name_list threads;
	enum thread_state state;
	struct wait_stack stack;
};

// Stands for all chains with the same last link and end, and has the links of the commonest.
struct wait_chain {
	struct chain_link *links;
	size_t link_count;
	const char *end; // What ended the last link, as in WAKER_TIMER; NULL if that is no sleep.
	uint32_t instants;
};

// Why a wait is taken to hold nothing up.
enum idleness {
	NOT_IDLE,
	IDLE_POOL,
	IDLE_BACKGROUND,
	IDLE_JOINING,
};

// All time in one state at one stack. For a CPU, all time of the threads of one name.
struct wait {
	enum thread_state state;
	struct wait_stack stack;
	struct wait_total total;
	uint64_t unsplit;    // This much of it lacks a wake-up. If all does, the state says so.
	uint64_t unmeasured; // Likewise, this much is of sleeps whose end is only estimated.
	enum idleness idleness;
	waiter_list waiters;
	name_list names; // Of those.
	VECTOR(struct wait_ending) endings;
	VECTOR(struct wait_chain) chains;
	uint32_t instants; // At which chains were followed. Their shares are of this.
	// Those that were never woken, and those that were killed while they waited for a lock.
	waiter_list blocked, killed;
};

struct waits {
	uint64_t of_state[STATE_COUNT], observed;
	uint64_t unknown_wakers; // How many sleeps have one.
	VECTOR(struct wait_thread) threads;
	VECTOR(struct wait) all; // Those that are not idle come first.
	size_t idle_count;
	bool has_times; // Else there are no chains.
	struct arena arena;
};

// The profile has states, threads and wakers; their stacks and its moments are optional.
struct waits *waits_create(struct pool *pool, const struct profile *profile);
void waits_destroy(struct waits *waits);
DEFINE_SCOPED(struct waits, waits_destroy)

// As in "pool". NULL for NOT_IDLE.
const char *idleness_name(enum idleness idleness);
