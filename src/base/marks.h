// What is added to the name of a function where the name alone would mislead.
#pragma once

// Other functions have the same code at the same address, and any of them may have been called.
#define IDENTICAL_CODE_MARK " [identical code]"
