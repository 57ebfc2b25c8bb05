// What to type: the flags and commands that the engine's messages end in.
#pragma once

#include "base/advice.h"

extern const struct advice_words flag_advice;
