// The instruction decoder that x86-64 and i386 share.
#pragma once

#include "unwind/instruction.h"

struct instruction x86_decode(struct bytes code, unsigned word_size);
