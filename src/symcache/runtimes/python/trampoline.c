#include "symcache/runtimes/python/trampoline.h"

#include <elf.h>

#include "arch/arch.h"

// Each makes a frame of 16 bytes with the return address on top, calls, and removes the frame.
#define FRAME_SIZE 16
#define WORD_SIZE 8

struct python_trampoline {
	uint16_t elf_machine;
	struct bytes code;
	uint8_t frame_start, frame_end; // The offsets between which it has the frame.
	bool saves_fp;
};

#define ENDBR64 "\xf3\x0f\x1e\xfa"
// sub $8,%rsp; call *%rcx; add $8,%rsp; ret
#define X86_FRAMELESS "\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3"
// push %rbp; mov %rsp,%rbp; call *%rcx; pop %rbp; ret
#define X86_FRAMED "\x55\x48\x89\xe5\xff\xd1\x5d\xc3"
// stp x29,x30,[sp,-16]!; mov x29,sp; blr x3; ldp x29,x30,[sp],16
#define A64_CALL "\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\x60\x00\x3f\xd6\xfd\x7b\xc1\xa8"
#define A64_RET "\xc0\x03\x5f\xd6"
#define PACIASP "\x3f\x23\x03\xd5"
#define AUTIASP "\xbf\x23\x03\xd5"

static const struct python_trampoline trampolines[] = {
	{ EM_X86_64, CODE_BYTES(X86_FRAMELESS), 4, 10, false },
	{ EM_X86_64, CODE_BYTES(ENDBR64 X86_FRAMELESS), 8, 14, false },
	{ EM_X86_64, CODE_BYTES(X86_FRAMED), 1, 7, true },
	{ EM_X86_64, CODE_BYTES(ENDBR64 X86_FRAMED), 5, 11, true },
	{ EM_AARCH64, CODE_BYTES(A64_CALL A64_RET), 4, 16, true },
	{ EM_AARCH64, CODE_BYTES(PACIASP A64_CALL AUTIASP A64_RET), 8, 20, true },
};

const struct python_trampoline *python_trampoline_of(uint16_t elf_machine, struct symbol function)
{
	if (!function.name || !g_str_has_prefix(function.name, "py::") ||
	    function.may_start_elsewhere)
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(trampolines); i++)
		if (trampolines[i].elf_machine == elf_machine &&
		    trampolines[i].code.size == function.size)
			return &trampolines[i];
	return NULL;
}

bool python_trampoline_is(const struct python_trampoline *trampoline, struct bytes instructions)
{
	return instructions.size == trampoline->code.size &&
	       memcmp(instructions.data, trampoline->code.data, instructions.size) == 0;
}

struct bytes python_true_instructions(const struct module *function, struct bytes written)
{
	const struct python_trampoline *trampoline = python_trampoline_of(
		function->elf_machine, (struct symbol){ function->symbol, .size = function->size });
	return trampoline && !python_trampoline_is(trampoline, written) ? (struct bytes){ 0 }
									: written;
}

struct unwind_rule python_trampoline_rule(const struct python_trampoline *trampoline,
					  uint64_t offset)
{
	if (offset >= trampoline->frame_start && offset < trampoline->frame_end)
		return (struct unwind_rule){ .kind = RULE_FROM_SP,
					     .cfa_offset = FRAME_SIZE,
					     .fp_offset = trampoline->saves_fp ? -FRAME_SIZE : 0,
					     .ra_offset = -WORD_SIZE };
	return frameless_rule(arch_of(trampoline->elf_machine));
}
