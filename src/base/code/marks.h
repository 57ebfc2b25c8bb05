// What is added to the name of a function where the name alone would mislead.
#pragma once

// Other functions have the same code at the same address, and any of them may have been called.
#define IDENTICAL_CODE_MARK " [identical code]"

// Stands for the whole name of generated code at an address that several functions have had, when
// nothing tells which had it when.
#define AMBIGUOUS_NAME "[ambiguous]"

// Stands for the name of an inlined function that the debug data does not give.
#define NAMELESS_INLINE "[unknown]"

// Go's linker ends the symbols of functions in assembly with this. Its runtime's names lack it.
#define GO_ASSEMBLY_SUFFIX ".abi0"
