// Code that keeps no frame pointer leaves its caller's in the register, and to follow that would
// skip the caller. Its return address then still lies on the stack, below the frame record. So do
// those of calls that are long over, and this tells them apart.
#pragma once

#include "unwind/sites/code_facts.h"
#include "unwind/walk/walk.h"

// Whether the frame pointer seems to belong to a function further out than the one at `at`, which
// has the facts `own`.
bool frame_is_owned_by_caller(const struct walk *walk, const struct position *at,
			      const struct code_facts *own);
