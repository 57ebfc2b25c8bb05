// What the CPU noted of a branch: the bit-fields of struct perf_branch_entry.
#pragma once

#include <stdint.h>

enum branch_flag {
	BRANCH_MISPREDICTED = 1 << 0, // A CPU that does not tell sets neither of these two.
	BRANCH_PREDICTED = 1 << 1,
	BRANCH_IN_TRANSACTION = 1 << 2,
	BRANCH_ABORTS = 1 << 3,
};

#define BRANCH_TYPE_COUNT 16

// Since the branch before it; 0 if the CPU does not tell.
static inline uint16_t branch_cycles(uint64_t flags)
{
	return (uint16_t)(flags >> 4);
}

// PERF_BR_COND and so on; 0 unless `perf record -j save_type` was given.
static inline uint8_t branch_type(uint64_t flags)
{
	return flags >> 20 & (BRANCH_TYPE_COUNT - 1);
}

static inline const char *branch_type_name(uint8_t type)
{
	static const char *const names[BRANCH_TYPE_COUNT] = {
		"",	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX", "",
	};
	return names[type];
}
