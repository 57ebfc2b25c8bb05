// A JVM writes its perf map at one moment, and lists only the code that it has then. Where it frees
// code, one address is several functions' in turn. No test on addresses tells them apart, as
// classes from one template give the very same bytes. But the samples show the JVM's own work: an
// address changes hands only if code is found dead, is freed, and other code is compiled. That
// stretch is a *turnover*, and a method that runs within it has come through.
//
//	the JVM:        collects   compiles        collects   compiles     dump
//	turnovers:             [---]                      [---]
//	a method:         m  m        m    m   m            m      m
//	shown as:       ambiguous |------------- its name -------------------|
//
// A frame between the map's entries is of freed code. If no work explains it, the samples have
// missed some, and nothing tells when.
//
// Sparse samples miss compilations, so there a turnover is taken to end soon after the freeing.
// After System.gc(), with which a program may be swapping classes, it ends at once. Threads: any;
// it only computes.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

#define MOST_TURNOVERS 64

// Of several in one stack, the later one counts.
enum sign_kind {
	SIGN_NONE,
	SIGN_COMPILING,
	SIGN_ALLOCATION, // A collection because the heap is full. It counts beside any other.
	SIGN_MARKING,	 // Beside the program. What runs meanwhile is kept.
	SIGN_COLLECTION, // Any other that unloads classes. From JDK 20 on, both free code.
	SIGN_SWEEP,	 // Up to JDK 19, only the sweeper does.
	SIGN_UNLISTED,	 // A frame between the entries.
};

struct jvm_sign {
	uint64_t time;
	enum sign_kind kind;
};

// By the recording's clock. The end is not included.
struct time_span {
	uint64_t from, until;
};

struct jvm_history {
	VECTOR(struct jvm_sign) signs;
	struct time_span dump; // The map was written somewhere within.
	bool is_recorded_until_dump;
	bool is_sampled_densely; // So that a compilation shows.
	bool has_sweeper;
	bool was_told_to_keep_code;
};

// What a sample in that function of libjvm tells. `name` may be NULL.
enum sign_kind sign_of_function(const char *name);
// The same by its thread's name, which takes any work of the collector for the worst.
enum sign_kind sign_of_thread(const char *name);

struct turnover {
	struct time_span span;
	bool may_precede_dump, may_follow_dump;
};

struct map_times {
	struct time_span bounds; // No method has its name outside.
	struct turnover turnovers[MOST_TURNOVERS];
	unsigned count;
};

// Sorts the signs.
struct map_times map_times_of(struct jvm_history *history);
// A bit for each turnover that has the time.
uint64_t map_times_turnovers_at(const struct map_times *times, uint64_t time);
// When a method has its name, if it ran in those turnovers. The result may be empty.
struct time_span map_times_of_method(const struct map_times *times, uint64_t turnovers);
