// What is added to the name of a function where the name alone would mislead.
#pragma once

#include <stdbool.h>
#include <string.h>

// Other functions have the same code at the same address, and any of them may have been called.
#define IDENTICAL_CODE_MARK " [identical code]"

// The method had the address when the JVM wrote its map. Nothing shows that another had it at the
// time of the sample, but the recording could have missed that.
#define UNVERIFIED_MARK " [unverified]"

static inline bool is_name_mark(const char *text)
{
	return !strcmp(text, IDENTICAL_CODE_MARK) || !strcmp(text, UNVERIFIED_MARK);
}

// Stands for the whole name of generated code at an address that several functions have had, when
// nothing tells which had it when.
#define AMBIGUOUS_NAME "[ambiguous]"

// Stands for the name of an inlined function that the debug data does not give.
#define NAMELESS_INLINE "[unknown]"

// Go's linker ends the symbols of functions in assembly with this. Its runtime's names lack it.
#define GO_ASSEMBLY_SUFFIX ".abi0"
