// Sort keys: the columns of a report. Keys of code and measures are rows in sort_key.c, and each
// dimension brings its own. A key feeds parsing, titles, grouping, ordering and what a profile
// keeps.
#pragma once

#include "base/buffer.h"
#include "profile/functions/identity.h"
#include "profile/profile.h"

struct field_list;
struct field_spec;

// A place in code, as a view sees it: one frame of a location.
struct code_site {
	const struct profile_function *function;
	uint64_t offset;
	const char *file; // NULL if unknown.
	uint32_t line;
};

// From the start of the real function; 0 if that is unknown, or is of another build.
uint64_t code_site_displacement(const struct code_site *site);

// What the user may change about keys. A zeroed one is the default.
struct key_settings {
	bool verbose;			      // Paths of files, and addresses of symbols.
	bool full_source_path;		      // Else source files go by their base names.
	bool nanoseconds;		      // Else times have six decimals.
	const bool *is_parent;		      // By function, for the key "parent". May be NULL.
	const struct field_list *field_lists; // By label set. A row table fills it in.
};

// What a key reads. An entry key has no site, and a site key no entry.
struct key_source {
	const struct profile *profile;
	const struct key_settings *settings;
	const struct profile_entry *entry;
	struct code_site site;
};

// Compared by content, in this order. What a key does not use is 0.
struct key_value {
	uint64_t number;
	const char *text;
	// Only its module's short name and level count, and whether it is inlined.
	const struct profile_function *function;
	uint64_t offset;
};

enum cpu_level {
	LEVEL_SYSTEM,
	LEVEL_USER,
	LEVEL_GUEST_SYSTEM,
	LEVEL_GUEST_USER,
	LEVEL_COUNT,
};

// What one event adds up to in one row.
struct row_weight {
	uint64_t self_samples, self_period;
	// With the samples that have the row among their callers, if the query asks for children.
	uint64_t total_samples, total_period;
	uint64_t largest; // The period of the heaviest of those, or LARGEST_UNKNOWN.
	uint64_t level_period[LEVEL_COUNT];   // Of the self period.
	uint64_t self_latency, total_latency; // With the dimension `parallelism`.
};

enum key_kind {
	KEY_OF_ENTRY, // The same for all frames of a sample.
	KEY_OF_FUNCTION,
	KEY_OF_SITE, // Tells places within a function apart.
	// Measures tell no rows apart: they are shown and sorted by, largest first.
	KEY_SHARE,
	KEY_PERIOD, // That of one sample, which may be a time.
	KEY_COUNT,
};

struct sort_key {
	const char *name, *title;
	enum key_kind kind;
	unsigned needs; // Of enum profile_needs.
	bool needs_lines;
	const struct dimension *dimension; // That it reads; may be NULL.
	bool shows_total;		   // Its number is shown times the samples of the row.
	const struct field_spec *field;	   // Of a key from field_keys.h, else NULL.

	// Call these through sort_key_value() and sort_key_format(). Where they are NULL, the key
	// is the label in its dimension.
	struct key_value (*value_of)(const struct key_source *source);
	// Appends printable text, without padding.
	void (*format)(struct buffer *out, const struct key_value *value,
		       const struct key_settings *settings);
	size_t measure; // Of a measure: its offset in struct row_weight.
	bool is_mean;	// That is divided by the total samples.
};

// Of one view. There may be any number of keys to choose from.
#define MOST_SORT_KEYS 256
#define NO_PARENT "[other]"

struct key_list {
	const struct sort_key *keys[MOST_SORT_KEYS];
	unsigned count;
};

// With those of the table of dimensions, and ended by one without a name. An abbreviation means the
// first that it fits.
const struct sort_key *sort_keys(void);
// For a dimension that was made at run time. `key` is one of its own.
struct sort_key sort_key_of(const struct dimension *dimension, const struct dimension_key *key);

// Neither is for measures.
struct key_value sort_key_value(const struct sort_key *key, const struct key_source *source);
void sort_key_format(const struct sort_key *key, struct buffer *out, const struct key_value *value,
		     const struct key_settings *settings);

// By its exact name: "comm", "pid", "dso", "symbol", "function" (a symbol by name alone, so all
// inlined copies and any build), "srcline" and so on. NULL if there is none.
const struct sort_key *sort_key_named(const char *name);

// Beside a column of children, the overhead is called "Self".
static inline const char *sort_key_title(const struct sort_key *key, bool with_children)
{
	return with_children && strcmp(key->name, "overhead") == 0 ? "Self" : key->title;
}

static inline bool sort_key_is_measure(const struct sort_key *key)
{
	return key->kind >= KEY_SHARE;
}

static inline uint64_t sort_key_measure(const struct sort_key *key, const struct row_weight *weight)
{
	uint64_t value = *(const uint64_t *)((const char *)weight + key->measure);
	return key->is_mean ? value / MAX(weight->total_samples, 1) : value;
}

static inline bool sort_key_is_latency(const struct sort_key *key)
{
	return key->kind == KEY_SHARE && key->dimension == DIMENSION(PARALLELISM);
}

// What a KEY_SHARE is a share of.
static inline uint64_t sort_key_whole(const struct sort_key *key, const struct profile_event *event)
{
	return sort_key_is_latency(key) ? event->latency : event->period;
}

// The value of a KEY_PERIOD, as in "12.3 us", or with `is_exact` as a plain number.
#define PERIOD_TEXT_SIZE 24
char *period_format(uint64_t period, const struct profile_event *event, bool is_exact,
		    char text[PERIOD_TEXT_SIZE]);

// Does nothing if the list has the key.
void key_list_add(struct key_list *list, const struct sort_key *key);
void key_list_add_all(struct key_list *list, const struct key_list *more);
bool key_list_has(const struct key_list *list, const struct sort_key *key);
// From exact names with commas between, as in "comm,dso,symbol". Not for what users type.
struct key_list key_list_of(const char *names);
unsigned key_list_needs(const struct key_list *list); // Of enum profile_needs.
struct dimension_list key_list_dimensions(const struct key_list *list);
bool key_list_needs_lines(const struct key_list *list);

// For SAME_SYMBOL to SAME_FUNCTION.
struct key_value function_key_value(const struct profile_function *function, enum sameness level);
// Also orders values of different profiles.
int key_value_compare(const struct key_value *a, const struct key_value *b);
uint64_t key_value_hash(const struct key_value *value);

const char *source_file_name(const char *path, const struct key_settings *settings);
