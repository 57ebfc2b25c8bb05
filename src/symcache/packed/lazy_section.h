// A large compressed section, of which only the pieces that are read get inflated. It has its whole
// size in the address space, so that libdw can work on it, but is zeros elsewhere. Whoever has a
// pointer into a section that may be one says beforehand what will be read.
// Threads: any. A piece is filled once, by the first thread that needs it, and is immutable after.
#pragma once

#include "symcache/common/problems.h"
#include "symcache/packed/survey.h"

struct lazy_section;

// `stream` is still wrapped. NULL if it is damaged. The heads of all units are there from the
// start. If the stream's file changes under it, `problems` gets `path`; both are borrowed.
struct lazy_section *lazy_section_open(struct stream stream, struct survey_plan plan,
				       struct problems *problems, const char *path);
void lazy_section_close(struct lazy_section *section);
struct bytes lazy_section_contents(const struct lazy_section *section);

// For a section that libdw gives no pointer into: lets it be found by something else of its file.
void lazy_section_set_alias(struct lazy_section *section, const void *alias);
struct bytes lazy_section_with_alias(const void *alias); // Empty if there is none.

bool lazy_sections_exist(void);
bool is_in_lazy_section(const void *data);
// These do nothing for other memory. A size may reach past the end of the section.
void need_bytes(const void *data, uint64_t size);
// The whole unit that holds the byte, in a stream that has units.
void need_unit_around(const void *data);
// Up to its NUL. Returns `text`, which may be NULL.
const char *need_text(const char *text);
