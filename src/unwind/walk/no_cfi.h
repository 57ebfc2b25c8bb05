// Steps through code that no unwind table covers: assembly, JIT code, PLT stubs, and the signal
// trampolines of some systems. A wrong stack is worse than a cut one, so each guess is checked.
#pragma once

#include "unwind/walk/walk.h"

// Moves to the caller. `*end` comes in as the reason why the frame has no rule, and stays that
// unless a better one is found.
bool no_cfi_step(const struct walk *walk, struct position *at, enum stack_end *end);

// NULL unless `at` is in a signal's trampoline. Then `registers`, if given, gets their address.
const struct signal_frame *no_cfi_signal_frame(const struct walk *walk, const struct position *at,
					       uint64_t *registers);

// Whether a function could return there. Any address will do in code that cannot be read.
bool no_cfi_is_return_address(const struct walk *walk, uint64_t address);

// False also if the link register points to code that nothing returns to. Assembly puts such
// addresses there without telling its table, as glibc's swapcontext() does.
bool walk_sampled_link(const struct walk *walk, uint64_t *ret);

// Clears a return address of its signature, if it has one.
uint64_t walk_strip_signature(const struct walk *walk, uint64_t return_address);
