// A method that HotSpot has compiled for x86-64, or one of its stubs. A map has none of their
// instructions, and the slots of a frame keep what earlier calls left there. But prologues are of
// few shapes, and methods keep the stack aligned.
// Threads: any, each with its own walk.
#pragma once

#include "unwind/sites/code_facts.h"
#include "unwind/walk/walk.h"

bool is_jvm_frame(const struct walk *walk, const struct position *at,
		  const struct code_facts *facts);
// The way to the caller, or RULE_NO_CFI if that is in doubt.
struct unwind_rule jvm_frame_rule(const struct walk *walk, const struct position *at,
				  const struct code_facts *facts);
