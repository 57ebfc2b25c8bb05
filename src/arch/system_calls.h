// The names of Linux's system calls.
// Threads: any. All of it is constant.
#pragma once

#include <stdint.h>

// Those of successive numbers, with a blank between them. A list ends with one without names.
struct system_call_run {
	uint16_t first;
	const char *names;
};

extern const struct system_call_run x86_64_system_calls[], i386_system_calls[],
	aarch64_system_calls[];

// For g_free(). NULL if the CPU or the number is unknown.
char *system_call_name(uint16_t elf_machine, uint64_t number);
