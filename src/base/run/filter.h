// Which samples the user wants to see, key by key. filter_rule.h puts the keys together.
// Threads: immutable once made.
#pragma once

#include <regex.h>

#include <stdbool.h>
#include <stdint.h>

#include "base/code/declaration.h"
#include "base/code/module.h"
#include "base/error.h"
#include "base/run/time_ranges.h"
#include "base/run/where.h"

#define FILTER_LIST_PREFIX "file://"

enum filter_key {
	// Lists of names.
	FILTER_COMM,
	FILTER_DSO,
	FILTER_SYMBOL,
	FILTER_EVENT,
	FILTER_HOST,
	FILTER_FILE,
	// Lists of numbers and ranges.
	FILTER_PID,
	FILTER_TID,
	FILTER_CPU,
	// Regular expressions on the names of frames.
	FILTER_FOCUS,
	FILTER_IGNORE,
	FILTER_HIDE,
	FILTER_ONLY,
	FILTER_TIME,
	FILTER_WHERE,
	FILTER_IGNORE_CALLEES, // A regular expression too. It objects to no sample.
	FILTER_KEY_COUNT,
};

struct filter;

// `texts` are as typed, and NULL where the user asked for nothing.
struct error *filter_create(const char *const texts[FILTER_KEY_COUNT], struct filter **ret);
void filter_destroy(struct filter *filter);
DEFINE_SCOPED(struct filter, filter_destroy)

// For messages.
const char *filter_key_name(enum filter_key key);
// The key's value as it was given, or NULL.
const char *filter_text(const struct filter *filter, enum filter_key key);
// The same text for all ways to give that value, for g_free(). The filter must have the key. Given
// as a value, it has itself as its meaning.
char *filter_meaning(const struct filter *filter, enum filter_key key);
bool filter_has(const struct filter *filter, enum filter_key key);
bool filter_is_empty(const struct filter *filter);
// NULL unless the key is a list of just one name.
const char *filter_only_name(const struct filter *filter, enum filter_key key);
// Whether it looks at the names of all frames, inlined ones too.
bool filter_reads_frames(const struct filter *filter);

// These are true if the filter lacks the key. A name may be NULL.
bool filter_admits_name(const struct filter *filter, enum filter_key key, const char *name);
bool filter_admits_number(const struct filter *filter, enum filter_key key, int64_t number);
bool filter_admits_event(const struct filter *filter, const char *name);
bool filter_admits_input(const struct filter *filter, const char *host, const char *path);
// A name with a tag in the list admits only the function that the tag fits.
bool filter_admits_function(const struct filter *filter, const char *name,
			    const struct declaration *declaration);
// The list of functions may hold run-time addresses, as in "0x401000". This is false unless one of
// them is from `first` to `last`.
bool filter_lists_address(const struct filter *filter, uint64_t first, uint64_t last);
bool filter_admits_module(const struct filter *filter, const struct module *module);
// For the regular expressions. False if the filter lacks the key, or the name is NULL.
bool filter_matches(const struct filter *filter, enum filter_key key, const char *name);

// Of struct typed_time_range; NULL if the filter lacks the key.
const GArray *filter_times(const struct filter *filter);
// NULL if the filter lacks the key.
const struct where *filter_where(const struct filter *filter);

// A user's regular expression, in the filters' dialect; for regfree().
struct error *pattern_compile(const char *text, regex_t *ret);
