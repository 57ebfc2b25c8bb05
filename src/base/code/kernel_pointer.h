// Tells a 64-bit kernel's pointers from other numbers, by their value alone.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The upper half of the addresses, but for small negative numbers such as -errno.
#define FIRST_KERNEL_POINTER 0xff00000000000000
#define LAST_KERNEL_POINTER 0xffffffffff000000
// What is known to have a sign may well be a time or a size of more than that.
#define LAST_NEGATIVE_POINTER 0xffffff0000000000

// Stands for one in what is saved.
#define BLANKED_POINTER "[pointer]"

static inline bool is_kernel_pointer(uint64_t value, bool is_negative)
{
	return value >= FIRST_KERNEL_POINTER &&
	       value < (is_negative ? LAST_NEGATIVE_POINTER : LAST_KERNEL_POINTER);
}
