// What makes two functions the same. All that numbers, joins or matches functions asks here.
// Above SAME_CODE a function goes by its name, so whatever gives two of them one name joins them,
// and namesakes.h gives different ones different names.
#pragma once

#include "profile/profile.h"

// Each level joins what the one before it does, and more.
enum sameness {
	SAME_CODE,	    // At one address of one module. A profile lists each such once.
	SAME_SYMBOL,	    // At one address of binaries of one name, wherever they lie.
			    // Generated code that has a name may be at any address.
	SAME_CALLEE,	    // And wherever it is inlined.
	SAME_FUNCTION,	    // And at any address, if it has a name.
	SAME_ACROSS_BUILDS, // And whatever hash, line or process id is in the names.
};

#define JIT_BINARY "[JIT]"

// What does not count at its level is 0.
struct function_identity {
	const char *name, *binary;
	bool in_kernel, in_guest, is_inlined;
	uint64_t offset;
	const struct module *module;
	const struct declaration *declaration;
};

struct function_identity function_identity(const struct profile_function *function,
					   enum sameness level);
bool function_identity_equal(const struct function_identity *a, const struct function_identity *b);
uint32_t function_identity_hash(const struct function_identity *identity);
bool functions_are_same(const struct profile_function *a, const struct profile_function *b,
			enum sameness level);
// Orders by all that counts at SAME_SYMBOL to SAME_FUNCTION, but for the name and the offset.
int function_compare_binaries(const struct profile_function *a, const struct profile_function *b);

// Whether a user means it by `typed`: its name alone, or with a tag that fits it.
bool function_is_called(const struct profile_function *function, const char *typed);

// Its name at SAME_ACROSS_BUILDS.
const char *module_lasting_name(const struct module *module);
