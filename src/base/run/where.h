// A condition on the fields of tracepoints, in the syntax of the kernel's event filters:
//
//	prev_state == 2 && next_comm ~ "post*"
//
// A test of a field that a sample lacks never holds, and neither does its negation.
// Threads: immutable once parsed.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/run/field_value.h"

#define WHERE_MOST_NAMES 64
#define WHERE_LONGEST_TEXT 65536

// The first three are the outcomes of a comparison, and a test has those that pass it.
enum where_operator {
	WHERE_LESS = 1,
	WHERE_EQUAL = 2,
	WHERE_GREATER = 4,
	WHERE_UNEQUAL = WHERE_LESS | WHERE_GREATER,
	WHERE_SHARES_BITS = 8,
	WHERE_MATCHES,
	// Of its operands.
	WHERE_ALL,
	WHERE_ANY,
};

// The parser moves all negations down to the tests.
struct where_node {
	enum where_operator op;
	const struct where_node *next;	   // The next operand of its parent.
	const struct where_node *operands; // The first of two or more.

	// Of a test.
	unsigned name;
	struct field_value constant;
	bool is_negated; // Only WHERE_SHARES_BITS and WHERE_MATCHES need it.
};

struct where {
	const struct where_node *root;
	struct where_name {
		const char *text;
		enum field_type type; // That of the constants that it is tested against.
	} names[WHERE_MOST_NAMES];
	unsigned name_count;
	struct arena arena;
};

struct error *where_parse(const char *text, struct where **ret);
void where_destroy(struct where *where);
DEFINE_SCOPED(struct where, where_destroy)

// `values` has one for each of the names.
bool where_holds(const struct where *where, const struct field_value *values);
// One spelling for all that differ in blanks, brackets, the bases of numbers or the order of
// operands. It parses to itself. For g_free().
char *where_meaning(const struct where *where);

// As in the kernel, these stand in for a field of that name that an event lacks.
enum where_stand_in {
	WHERE_NO_STAND_IN,
	WHERE_COMM,
	WHERE_CPU,
};
enum where_stand_in where_stand_in_for(const struct where_name *name);

// Says that the name is compared as it should not be. `found` is the type that its field has.
struct error *where_type_error(const struct where_name *name, enum field_type found);
