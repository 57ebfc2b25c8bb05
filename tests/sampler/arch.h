// All that the sampler knows of a CPU: which registers a sample holds, in perf's order.
#pragma once

#include <stdint.h>
#include <ucontext.h>

#if defined(__x86_64__)

#define ARCH_NAME "x86_64"
#define ARCH_REGISTER_MASK 0xff0fffULL
enum {
	ARCH_SP = 7,
	ARCH_PC = 8,
	ARCH_REGISTERS = 20
};

static inline uintptr_t arch_register(const mcontext_t *context, int index)
{
	// No unwind rule names CS or SS, so both get the word that packs the segment registers.
	static const int order[ARCH_REGISTERS] = {
		REG_RAX, REG_RBX, REG_RCX, REG_RDX,    REG_RSI,	   REG_RDI, REG_RBP,
		REG_RSP, REG_RIP, REG_EFL, REG_CSGSFS, REG_CSGSFS, REG_R8,  REG_R9,
		REG_R10, REG_R11, REG_R12, REG_R13,    REG_R14,	   REG_R15,
	};
	return context->gregs[order[index]];
}

#elif defined(__i386__)

#define ARCH_NAME "i686"
#define ARCH_REGISTER_MASK 0xffffULL
enum {
	ARCH_SP = 7,
	ARCH_PC = 8,
	ARCH_REGISTERS = 16
};

static inline uintptr_t arch_register(const mcontext_t *context, int index)
{
	static const int order[ARCH_REGISTERS] = {
		REG_EAX, REG_EBX, REG_ECX, REG_EDX, REG_ESI, REG_EDI, REG_EBP, REG_ESP,
		REG_EIP, REG_EFL, REG_CS,  REG_SS,  REG_DS,  REG_ES,  REG_FS,  REG_GS,
	};
	return context->gregs[order[index]];
}

#elif defined(__aarch64__)

#define ARCH_NAME "aarch64"
#ifdef __ARM_FEATURE_SVE
#define ARCH_REGISTER_MASK 0x4001ffffffffULL
#else
#define ARCH_REGISTER_MASK 0x1ffffffffULL
#endif
enum {
	ARCH_SP = 31,
	ARCH_PC = 32,
	ARCH_VG = 33,
	ARCH_REGISTERS = __builtin_popcountll(ARCH_REGISTER_MASK)
};

static inline uintptr_t arch_register(const mcontext_t *context, int index)
{
#ifdef __ARM_FEATURE_SVE
	uintptr_t words;
	__asm__("cntd %0" : "=r"(words));
	if (index == ARCH_VG)
		return words;
#endif
	if (index == ARCH_PC)
		return context->pc;
	return index == ARCH_SP ? context->sp : context->regs[index];
}

#else
#error "the sampler does not know this CPU"
#endif
