// .NET's jitdump has every method, but not the stubs that count calls or bridge long jumps. Those
// have no frame, and nor have the stubs that it lists.
// Threads: any, each with its own walk.
#pragma once

#include "unwind/walk/walk.h"

// Whether `at` is in such a stub for x86-64, with the return address on top of the stack.
bool is_in_dotnet_stub(const struct walk *walk, const struct position *at);
