#include "support/without_cfi.h"

static const char source[] =
	"function _start; xor %ebp, %ebp; call outer; in_start: hlt; end _start\n"
	"function outer; push %rbp; mov %rsp, %rbp; call *%rax; in_outer: leave; ret; end outer\n"
	"function frameless; push %rbx; pushed: sub $16, %rsp; call outer; in_frameless:\n"
	"	add $16, %rsp; pop %rbx; popped: ret; end frameless\n"
	"function endless; push %rbx; spinning: jmp spinning; end endless\n"
	"function looping; push %rbp; in_loop: inc %rbp; jmp in_loop; end looping\n"
	"function fatal; push %rax; call endless; end fatal\n"
	"function after_fatal; ret; end after_fatal\n"
	"function realigning; mov %rsp, %r10; and $-64, %rsp; realigned: mov %r10, %rsp; ret\n"
	"	end realigning\n"
	"function stub; jmp *0x100(%rip); end stub\n"
	"function spawn; syscall; spawned: test %rax, %rax; jz 1f; ret\n"
	"	1: xor %ebp, %ebp; call *%rdx; hlt; end spawn\n"
	"function compiled; .cfi_startproc; call stub; in_compiled: ret; .cfi_endproc; end "
	"compiled\n"
	"function dispatch; push %rbx; sub $8, %rsp; jmp *%rax\n"
	"	call *%rdx; in_dispatch: jmp *%rax; end dispatch\n"
	"function owner; .cfi_startproc; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16\n"
	"	mov %rsp, %rbp; .cfi_def_cfa_register rbp; sub $8, %rsp; call *%rax\n"
	"	in_owner: leave; ret; .cfi_endproc; end owner\n"
	// As V8's builtins do.
	"function adding; pop %rax; push %rbx; push %rsi; push %rax; push %rbp; mov %rsp, %rbp\n"
	"	call *%rdx; in_adding: ud2; end adding\n"
	"function padding; test %ebx, %ebx; jle 1f; sub %r10, %rsp; in_padding: nop\n"
	"	1: nop; padded: jmp *%rcx; end padding\n"
	"function dropping; call *%rdx; in_dropping: leave; pop %rcx\n"
	"	lea (%rsp,%rdx,8), %rsp; push %rcx; ret; end dropping\n"
	// These two have no symbols.
	"push %rbx; push %rbx; call *%rdi; in_runner: call fatal; ud2\n"
	"syscall; test %eax, %eax; jnz 1f; xor %ebp, %ebp; call *%r9; in_child: syscall; hlt; 1: "
	"ret\n"
	".fill 200, 1, 0xcc\n";

// Labels within a function would end its symbol.
void given_program_without_cfi(void)
{
	given_assembled_program(source, 256);
	shell_ok("objcopy -w -N 'in_*' -N '*ed' -N spinning -K compiled program");
}

const char *last_outcome(void)
{
	write_recording();
	struct found found = find_stacks_both_ways();
	const struct found_stack *stack = &found.stacks[found.count - 1];
	return format("%s: %s", stack->chain, stack_end_name(stack->end));
}
