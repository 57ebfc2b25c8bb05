// What the user has narrowed the rows to, in the order of the steps.
#pragma once

#include "profile/rows/rows.h"

enum zoom_kind {
	// These choose samples, so the rows must be added up anew.
	ZOOM_THREAD,
	ZOOM_COMMAND,
	ZOOM_RUNTIME, // So must they for this, which chooses frames.
	// These only choose rows.
	ZOOM_DSO,
	ZOOM_KERNEL,
	ZOOM_SEARCH,
	ZOOM_KINDS,
};

struct zoom {
	enum zoom_kind kind;
	const char *text; // A name, or what is searched for.
	int32_t pid, tid;
	const char *host;
};

struct zooms {
	const struct profile *profile;
	struct zoom steps[ZOOM_KINDS]; // At most one of each kind. They own their texts.
	unsigned count;
};

static inline bool zoom_chooses_samples(enum zoom_kind kind)
{
	return kind <= ZOOM_COMMAND;
}

static inline bool zoom_changes_weights(enum zoom_kind kind)
{
	return kind <= ZOOM_RUNTIME;
}

// NULL if there is none of the kind.
const struct zoom *zooms_find(const struct zooms *zooms, enum zoom_kind kind);
// Takes the place of one of the same kind.
void zooms_add(struct zooms *zooms, const struct zoom *zoom);
void zooms_remove(struct zooms *zooms, enum zoom_kind kind);
void zooms_deinit(struct zooms *zooms);

// For struct row_query, with the zooms as its context.
bool zooms_admit_entry(const void *zooms, const struct profile_entry *entry);
bool zooms_admit_row(const struct zooms *zooms, const struct row_table *table,
		     const struct row *row);

// As in "thread worker (1234)", for g_free().
char *zoom_describe(const struct zoom *zoom);

// The thread that has most of a row's samples.
struct zoom zoom_for_thread_of(const struct row_table *table, const struct row *row);
