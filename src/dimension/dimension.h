// A dimension is something that observations differ in, such as their CPU or their cgroup, and a
// label is the value that one has in it. One row says all that the tally, sums, sort keys, filters,
// `script` and saved profiles know of a dimension. The rows that we ship are in table.c. One that
// is made at run time works the same, once a view has put it in its list.
// Threads: rows are immutable. Ownership: lists, and so profiles, borrow them.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/run/filter_rule.h"
#include "dimension/needs.h"

struct arena;
struct event;
struct observation;
struct recording;

// As it is taken from every observation, hashed and compared.
struct raw_value {
	uint64_t number;
	struct bytes bytes; // Its data is NULL if there are none. They hold until the next take.
};

// As a profile keeps it. All zero stands for none. Labels sort by number, and then by text.
struct label_value {
	uint64_t number;
	const char *text; // Users' text, unescaped.
};

enum label_type {
	LABEL_IS_NUMBER,
	LABEL_IS_TEXT,
	LABEL_IS_CODE, // The number is a site's id, and so a profile's location. Never saved.
};

struct label_style {
	bool nanoseconds; // Else times have six decimals.
};

// A sort key that a dimension gives.
struct dimension_key {
	const char *name, *title;
	enum {
		SHOWS_LABEL,
		SHOWS_TOTAL, // The number, times the samples of the row.
		// Of code.
		SHOWS_MODULE,
		SHOWS_FUNCTION,
	} shows;
};

// Where `script` prints it. Those of one place come in the order of the table.
enum field_place {
	FIELD_NOWHERE,
	FIELD_AFTER_ADDRESS, // That of the data.
	FIELD_BEFORE_CODE,
	FIELD_AT_END,
};

enum saving {
	SAVED_NEVER,
	SAVED_IF_KEPT,
	SAVED_UNLESS_DROPPED,
	SAVED_ALWAYS,
};

struct dimension {
	// Rows of one name are the same dimension. It is also the field of `script` and the label
	// in a saved profile, so it never changes, and is none of the other words in pprof/words.c.
	const char *name;
	const char *what; // For messages, as in "this view needs cgroups".
	enum label_type type;
	unsigned needs; // Of enum profile_needs, if only one kind of observation has it.

	// An event has it only if it samples one of these; 0 if all do.
	uint64_t sample_type;
	const char *record_flag; // What makes `perf record` sample that.
	// May be NULL. Fits the row to one recording, or refuses that; the next three get the
	// `layout`.
	struct error *(*bind)(const struct dimension *dimension, const struct recording *recording,
			      struct arena *arena, const void **layout);
	// May be NULL. False if the event's observations never have a label.
	bool (*is_in_event)(const void *layout, const struct event *event);
	// Runs for every observation. NULL for the rows that each entry or input has room for.
	struct raw_value (*take)(const struct observation *observation, const void *layout);
	// A tally runs it once for each distinct set of raw values, and copies the text. NULL keeps
	// the number, and makes a text of the bytes.
	struct label_value (*resolve)(const struct observation *observation, const void *layout,
				      struct raw_value raw);

	// Appends printable text, without padding. NULL prints the text, or else the number.
	void (*print)(struct buffer *out, struct label_value value, struct label_style style);
	const char *missing; // What sort keys show in place of a text that is NULL.
	// The filter's key that tests it, if any. With that key, an input that lacks it is refused.
	filter_keys filter;
	struct dimension_key keys[4];
	struct {
		enum field_place place;
		unsigned width;	     // To fill, from the right. With 0 it follows a blank.
		const char *missing; // As above.
	} field;

	enum saving saving;
	const char *group;	       // What --keep and --drop call it, if not by its name.
	bool may_hold_kernel_pointers; // They are blanked on saving.
};

// The rows that other code refers to. Others need no name here.
enum dimension_index {
	DIMENSION_COMM,
	DIMENSION_PID,
	DIMENSION_TID,
	DIMENSION_CPU,
	DIMENSION_HOST,
	DIMENSION_FILE,
	DIMENSION_CGROUP,
	DIMENSION_TRACE,
	DIMENSION_FIELDS,
	DIMENSION_BRANCH_TARGET,
	DIMENSION_STATE,
	DIMENSION_WAKER,
	DIMENSION_WAKER_TID,
	DIMENSION_PARALLELISM,
};

extern const struct dimension dimension_table[]; // Ended by a row without a name.
#define DIMENSION(name) (&dimension_table[DIMENSION_##name])

// A row of the table, or NULL.
const struct dimension *dimension_named(const char *name);
// The row that the key tests. NULL if it tests none, or if the filter lacks the key.
const struct dimension *dimension_tested_by(const struct filter *filter, enum filter_key key);

static inline const char *dimension_group(const struct dimension *dimension)
{
	return dimension->group ?: dimension->name;
}

void dimension_print(const struct dimension *dimension, struct buffer *out,
		     struct label_value value, struct label_style style);

// Of one view. There may be any number of rows to choose from.
#define MOST_DIMENSIONS 256

// A set: first the table's rows in their order, and then others by name. A zeroed one is empty.
struct dimension_list {
	unsigned count;
	const struct dimension *rows[MOST_DIMENSIONS];
};

#define FOR_EACH_DIMENSION(row, list)                                                              \
	for (const struct dimension *const *row##_at = (list)->rows, *row;                         \
	     row##_at < (list)->rows + (list)->count && (row = *row##_at); row##_at++)

// The index, or -1.
int dimension_list_find(const struct dimension_list *list, const struct dimension *dimension);

static inline bool dimension_list_has(const struct dimension_list *list,
				      const struct dimension *dimension)
{
	return dimension_list_find(list, dimension) >= 0;
}

// These do nothing if there is nothing to do.
void dimension_list_add(struct dimension_list *list, const struct dimension *dimension);
void dimension_list_remove(struct dimension_list *list, const struct dimension *dimension);
void dimension_list_add_all(struct dimension_list *list, const struct dimension_list *more);
void dimension_list_remove_all(struct dimension_list *list, const struct dimension_list *less);
// Adds the table's rows of that group or name.
void dimension_list_add_group(struct dimension_list *list, const char *group);
// Adds what tells threads apart, even those of different hosts.
void dimension_list_add_threads(struct dimension_list *list);
// Leaves the rows that `other` has too. Returns whether any had to go.
bool dimension_list_intersect(struct dimension_list *list, const struct dimension_list *other);
