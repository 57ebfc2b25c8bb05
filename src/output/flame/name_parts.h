// The parts of a function's name, in any language, as far as shortening it needs them.
#pragma once

#include <glib.h>

struct stretch {
	const char *start, *end;
};

// The first *detail* of `name` from `from` on: its template arguments, its parameters, or the
// folders of its file. Empty, at the end of the name, if there is none.
struct stretch next_detail(const char *name, const char *from);

// The first word from `from` on, such as "std::string const&". Empty if there is none.
struct stretch next_word(const char *from);
// "string const&" for that.
struct stretch word_without_scope(struct stretch word);

// Where the first scope of `name` ends: after "std::", "net/" or "java.util.". NULL if only the
// function's own name is left.
const char *end_of_scope(const char *name);
