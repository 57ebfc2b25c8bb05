// Sort keys for the fields of tracepoints. Events differ in their fields, so each table has keys of
// its own: it lacks those that its events lack, and has one for each where all were asked for.
// Threads: any; a lock guards the making of keys. Ownership: keys are never freed.
#pragma once

#include "dimension/field_catalog.h"
#include "profile/rows/sort_key.h"

// The key for "[EVENT.]NAME[/raw]", or NULL if `word` has not that form. Equal words give the same.
// `is_raw` holds for all fields. `if_unknown` is as in struct field_dimension.
const struct sort_key *field_key_named(const char *word, bool is_raw, const char *if_unknown);
// `trace` as "name=value" for each field, without the event's print format.
const struct sort_key *raw_trace_key(void);

// Whether it stands for one field, or for all those of an event.
bool field_key_is_one(const struct sort_key *key);
bool field_key_is_all(const struct sort_key *key);
// Fails if such a key names an event that is not there. Others have been checked on loading.
struct error *field_keys_check(const struct key_list *keys, const struct profile *profile);
// The keys of a table of `count` events from `first` on.
struct key_list field_keys_fit(const struct key_list *keys, const struct profile *profile,
			       uint32_t first, uint32_t count);

// For row tables: what such keys read, by label set. NULL if there are none among `keys`.
const struct field_list *field_keys_prepare(const struct key_list *keys,
					    const struct profile *profile, uint32_t first,
					    uint32_t count, struct arena *arena);
struct key_value field_key_value(const struct sort_key *key, const struct key_source *source);
