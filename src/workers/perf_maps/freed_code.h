// A JVM writes its perf map at one moment, and lists only the code that it has then. Where it frees
// code, one address is several functions' in turn. No test on addresses tells them apart, as
// classes from one template give the very same bytes. But code is found dead only by a collection
// or a sweep, and those are long enough to be sampled. The compilation that fills its place is not,
// so that may follow at once. A method that runs during a marking has come through it.
//
//	the JVM:     collects         marks           dump         collects
//	a method:    m        m  m   [ m  ]   m   m     |     m              m
//	shown as:    ambiguous |---------------- its name ---------| ambiguous
//
// A frame between the map's entries is of freed code. If no work explains it, the samples have
// missed some, and nothing tells when.
// Threads: any; it only computes.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

#define MOST_MARKINGS 64

// Of several in one stack, the later one counts.
enum sign_kind {
	SIGN_NONE,
	SIGN_MARKING,  // Beside the program.
	SIGN_FREEING,  // Any other collection that unloads classes, or a sweep.
	SIGN_UNLISTED, // A frame between the entries.
};

struct jvm_sign {
	uint64_t time;
	enum sign_kind kind;
};

// By the recording's clock. The end is not included.
struct time_span {
	uint64_t from, until;
};

static inline bool time_span_holds(struct time_span span, uint64_t time)
{
	return time >= span.from && time < span.until;
}

struct jvm_history {
	VECTOR(struct jvm_sign) signs;
	struct time_span dump; // The map was written somewhere within.
};

// What a sample in that function of libjvm tells. `name` may be NULL.
enum sign_kind sign_of_function(const char *name);
// The same by its thread's name, which takes any work of the collector for the worst.
enum sign_kind sign_of_thread(const char *name);

struct map_times {
	struct time_span dump;
	struct time_span bounds; // No method has its name outside.
	struct time_span markings[MOST_MARKINGS];
	unsigned count;
};

// Sorts the signs.
struct map_times map_times_of(struct jvm_history *history);
// A bit for each marking that has the time.
uint64_t map_times_markings_at(const struct map_times *times, uint64_t time);
// When a method has its name, if it ran in those markings. The result may be empty.
struct time_span map_times_of_method(const struct map_times *times, uint64_t markings);
