#include "profile/functions/identity.h"

#include <string.h>

#include "base/code/frame_kind.h"
#include "base/code/marks.h"
#include "base/containers/hash_index.h"
#include "base/lasting_text.h"

#define LLVM_SUFFIX ".llvm."
#define LAMBDA_AT "(lambda at "

// The name of a JIT's memory has its process id, which differs from run to run.
const char *module_lasting_name(const struct module *module)
{
	return frame_kind_of(module) == FRAME_GENERATED ? JIT_BINARY : module->short_name;
}

// LLVM's link-time optimisation gives local functions a suffix that changes with every build. And
// where clang gives no linkage name, a template argument may be "(lambda at FILE:LINE:COLUMN)".
static const char *lasting_name(const char *name)
{
	if (name && g_str_has_suffix(name, GO_ASSEMBLY_SUFFIX)) {
		g_autofree char *stem = g_strndup(name, strlen(name) - strlen(GO_ASSEMBLY_SUFFIX));
		return lasting_text(stem);
	}
	if (!name || (!strstr(name, LLVM_SUFFIX) && !strstr(name, LAMBDA_AT)))
		return name;
	g_autoptr(GString) lasting = g_string_new(NULL);
	for (const char *at = name; *at;) {
		if (strncmp(at, LLVM_SUFFIX, strlen(LLVM_SUFFIX)) == 0) {
			at = strchrnul(at, ' ');
		} else if (strncmp(at, LAMBDA_AT, strlen(LAMBDA_AT)) == 0) {
			g_string_append(lasting, "(lambda");
			at = strchrnul(at, ')');
		} else {
			g_string_append_c(lasting, *at++);
		}
	}
	return lasting_text(lasting->str);
}

// A JIT compiles one function many times, to other addresses.
static enum sameness level_without_offset(const struct profile_function *function)
{
	if (frame_kind_of(function->module) == FRAME_GENERATED)
		return SAME_SYMBOL;
	return function->is_inlined ? SAME_CALLEE : SAME_FUNCTION;
}

// `perf inject --jit` makes a file of each of those compilations.
static const char *binary_name(const struct module *module)
{
	return module->kind == MODULE_FILE ? module_lasting_name(module) : module->short_name;
}

struct function_identity function_identity(const struct profile_function *function,
					   enum sameness level)
{
	const struct module *module = function->module;
	struct function_identity identity = {
		.name = function->name,
		.in_kernel = module->in_kernel,
		.in_guest = module->in_guest,
		.is_inlined = function->is_inlined,
	};
	if (!function->name || level < level_without_offset(function))
		identity.offset = function->offset;
	if (level == SAME_CODE) {
		identity.module = module;
		// The address says which real function it is.
		identity.declaration = function->is_inlined ? function->declaration : NULL;
	} else if (level == SAME_ACROSS_BUILDS) {
		identity.name = lasting_name(function->name);
		identity.binary = module_lasting_name(module);
	} else {
		identity.binary = binary_name(module);
	}
	return identity;
}

static int compare_texts(const char *a, const char *b)
{
	return a == b ? 0 : g_strcmp0(a, b);
}

bool function_identity_equal(const struct function_identity *a, const struct function_identity *b)
{
	return a->offset == b->offset && a->module == b->module &&
	       a->declaration == b->declaration && a->is_inlined == b->is_inlined &&
	       a->in_kernel == b->in_kernel && a->in_guest == b->in_guest &&
	       compare_texts(a->name, b->name) == 0 && compare_texts(a->binary, b->binary) == 0;
}

static uint64_t hash_text(const char *text)
{
	return text ? hash_bytes(text, strlen(text)) : 0;
}

uint32_t function_identity_hash(const struct function_identity *identity)
{
	// Few real functions share a module and an offset, and names can be long.
	bool needs_name = !identity->module || identity->is_inlined;
	return hash_u64((uintptr_t)identity->module + identity->offset +
			(needs_name ? hash_text(identity->name) : 0) + hash_text(identity->binary));
}

bool functions_are_same(const struct profile_function *a, const struct profile_function *b,
			enum sameness level)
{
	struct function_identity left = function_identity(a, level),
				 right = function_identity(b, level);
	return function_identity_equal(&left, &right);
}

int function_compare_binaries(const struct profile_function *a, const struct profile_function *b)
{
	if (a->module == b->module)
		return COMPARE(a->is_inlined, b->is_inlined);
	return compare_texts(binary_name(a->module), binary_name(b->module))
		       ?: COMPARE(a->module->in_kernel, b->module->in_kernel)
		       ?: COMPARE(a->module->in_guest, b->module->in_guest)
		       ?: COMPARE(a->is_inlined, b->is_inlined);
}

bool function_is_called(const struct profile_function *function, const char *typed)
{
	const char *name = profile_function_plain_name(function);
	return name && (strcmp(name, typed) == 0 || strcmp(function->name, typed) == 0 ||
			is_name_with_tag(typed, name, function->declaration));
}
