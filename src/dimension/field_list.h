// All fields of a tracepoint's sample in one text, which is the label `fields`:
//
//	prev_comm="sh" prev_state=1"S" target_cpu=1'001' args='ARRAY[01, 02]'
//
// A value has up to three parts: its number, in single quotes its raw form, and in double quotes
// what is shown. A part that equals the one before it is left out. A string has only the last, and
// an array no number. A backslash escapes itself and the closing quote.
// Threads: any. It may come from a file, so reading trusts nothing.
#pragma once

#include "base/arena.h"
#include "base/run/field_value.h"
#include "dimension/dimension.h"

struct listed_field {
	const char *name;
	struct field_value value;
	const char *raw, *shown;
	bool is_blanked; // Its number was a kernel pointer.
};

struct field_list {
	const struct listed_field *items;
	size_t count;
};

// Numbers that may be addresses go in hex, by which they are known when they are to be blanked.
void field_list_append(struct buffer *out, const struct listed_field *field, bool in_hex);
// Ends at the first item that makes no sense. `text` may be NULL, and is not borrowed.
struct field_list field_list_parse(const char *text, struct arena *arena);
// NULL if there is none of that name.
const struct listed_field *field_list_find(struct field_list list, const char *name);
// Two lists of one event as one, which does not depend on their order. For g_free().
char *field_lists_join(const char *a, const char *b);

// The label of a field that is shown as `text`, which it borrows.
struct label_value field_label(struct field_value value, const char *text);
// Whether that text is nothing but the label's number, taken with a sign.
bool field_label_is_number(struct label_value label);

// None if `field` is NULL.
static inline struct label_value listed_field_label(const struct listed_field *field, bool is_raw)
{
	return field ? field_label(field->value, is_raw ? field->raw : field->shown)
		     : (struct label_value){ 0 };
}
