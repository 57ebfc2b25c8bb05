// Code of V8 on x86-64, at the places where its frame pointer may be the caller's. A map has none
// of its instructions, but the calling convention tells much. Threads: any, each with its own walk.
#pragma once

#include "unwind/sites/code_facts.h"
#include "unwind/walk/walk.h"

// Whether the code has no frame, or may have none, though the top of the stack does not say so or
// it is in a call. `rule` then gets the way to the caller, or RULE_NO_CFI.
bool v8_frame_is_absent(const struct walk *walk, const struct position *at,
			const struct code_facts *facts, struct unwind_rule *rule);
// To leave optimized code, V8 builds frames that return to the start of a builtin, which takes them
// over. If `at` has returned so, moves it into that builtin.
bool v8_enter_continuation(const struct walk *walk, struct position *at);
// For an interrupted function whose stack has a return address on top: its own, or one that an
// earlier call left in its frame. RULE_NO_CFI if that stays in doubt.
struct unwind_rule v8_frame_rule(const struct walk *walk, const struct position *at,
				 const struct code_facts *facts);
