// Where a function is written: what tells it from other functions of its name. No line is part of
// it, so it holds from one build to the next.
// Threads: any may read one. Ownership: it belongs to the symcache or profile that has its name.
#pragma once

#include <stdbool.h>

struct declaration {
	// Of a function that other files cannot see, else NULL. It has no "." or ".." in it.
	const char *file;
	const char *scope; // What the name leaves out, as in "parse::{lambda#2}". May be NULL.

	// Few names are shared, so debug data is read only for those. Until then `read` is set, and
	// `file` is at most the name of the compilation unit.
	const struct declaration *(*read)(const struct declaration *unread);
	// Unread ones of a module that have the same name and `source_key` would read the same.
	const void *source_key;
};

// Of all functions whose names say everything.
extern const struct declaration declared_by_name;

// Passes NULL, an unknown declaration, through.
static inline const struct declaration *declaration_read(const struct declaration *declaration)
{
	return declaration && declaration->read ? declaration->read(declaration) : declaration;
}

// For those that have been read, or are NULL.
int declaration_compare(const struct declaration *a, const struct declaration *b);

// Namesakes are shown with a tag: "NAME [SCOPE]", "NAME [FILE]" or "NAME [SCOPE, FILE]", where FILE
// is the end of the path. One of the two may be NULL. For g_free().
char *name_with_tag(const char *name, const char *scope, const char *file);
// Whether `text` is `name` with a tag that fits the declaration, which may be NULL.
bool is_name_with_tag(const char *text, const char *name, const struct declaration *declaration);
