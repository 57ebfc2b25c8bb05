// C++ and Rust linkage names as people write them. Each name is demangled once.
// Threads: any. Ownership: results live as long as both the demangler and the name.
#pragma once

#include "base/scope.h"
#include "symcache/common/options.h"

struct demangler;

struct demangler *demangler_create(enum demangling mode);
void demangler_destroy(struct demangler *demangler);
DEFINE_SCOPED(struct demangler, demangler_destroy)

static inline bool is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

bool is_rust_name(const char *mangled);
// In Rust's older mangling, which does not number closures.
bool is_rust_closure(const char *mangled);

// With parameters, but without a version or a clone's suffix. Is not remembered: for g_free().
char *demangle_signature(const char *name);
// Remembers `name` by its address. Returns it as it is, if it is no mangled name.
const char *demangle(struct demangler *demangler, const char *name);
// For a name from DWARF, which may also be a plain one with template arguments.
const char *demangle_dwarf_name(struct demangler *demangler, const char *name);
