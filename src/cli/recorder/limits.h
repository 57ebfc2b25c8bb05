// What the kernel lets this user record, and what to do where that is too little.
#pragma once

#include "base/error.h"

// The most that the kernel copies of a stack.
#define STACK_COPY_BYTES 65528

// The largest buffer for each CPU that is worth having and may be locked. A power of two.
uint32_t limits_buffer_pages(bool watches_all_waits);
// 999 Hz, or less where one perf could not write the stack copies of so many CPUs.
uint32_t limits_default_frequency(bool is_cpu_wide);
// For a perf that was denied its events.
struct error *limits_explain_denial(bool is_cpu_wide);
