// Programs that switch stacks all the time. libgcc's unwinder is misled by that too, so the stacks
// are held against the chains that the programs are known to have.
#include "support/assembled.h"

static const struct cpu {
	const char *prefix, *emulator, *flags;
} cpus[] = {
	{ "", NULL, "-fno-omit-frame-pointer" },
	{ "", NULL, "-static -D_FORTIFY_SOURCE=2" },
	{ "i686-linux-gnu-", "qemu-i386", "-static -Wl,-z,noseparate-code" },
	{ "aarch64-linux-gnu-", "qemu-aarch64", "-static" },
};

static const char *build(const struct cpu *cpu, const char *source, const char *libs)
{
	// g++ would take the sampler for C++.
	if (g_str_has_suffix(source, ".cpp"))
		require_tool(format("%sg++", cpu->prefix));
	return compile(.source = source, .compiler = format("%sgcc", cpu->prefix),
		       .flags = format("-O2 -fno-reorder-blocks-and-partition %s", cpu->flags),
		       .libs = libs, .with_sampler = true);
}

static struct found record(const struct cpu *cpu, const char *program, const char *way)
{
	// Or qemu would deliver signals only after branches. Its versions differ in the name.
	g_setenv("QEMU_SINGLESTEP", "1", true);
	g_setenv("QEMU_ONE_INSN_PER_TB", "1", true);
	record_with_sampler(.argv = cpu->emulator ? STRINGS(require_tool(cpu->emulator), program,
							    "500", way)
						  : STRINGS(program, "200", way),
			    .linked_in = true, .without_truth = true, .stack_size = 16384);
	return find_stacks_both_ways();
}

// The program's own `functions` in the stack, outermost first, and "*" for each run of others.
static const char *outline(const struct found_stack *stack, const char *const *functions)
{
	GString *text = keep(g_string_new(NULL));
	for (uint32_t i = stack->depth; i-- > 0;) {
		const char *name = stack->frames[i].names;
		if (g_strv_contains(functions, name))
			g_string_append_printf(text, "%s ", name);
		else if (!g_str_has_suffix(text->str, "* "))
			g_string_append(text, "* ");
	}
	return g_strchomp(text->str);
}

// Each stack must be complete and fit `whole`, or else have been cut short of any caller that is
// the program's. Returns the share of complete ones.
static double check_stacks(struct found found, const char *const *functions, const char *whole)
{
	for (size_t i = 0; i < found.count; i++) {
		const struct found_stack *stack = &found.stacks[i];
		const char *seen = outline(stack, functions);
		bool is_right = stack->end == STACK_COMPLETE
					? g_regex_match_simple(format("^(%s)$", whole), seen, 0, 0)
					: stack->depth == 1 || !strcmp(seen, "*");
		ck_assert_msg(is_right, "%s (%s)", stack->chain, stack_end_name(stack->end));
	}
	return (double)count_ends(found, STACK_COMPLETE) / (double)found.count;
}

static void assert_whole_or_switching(struct found found, const char *const *functions,
				      const char *whole)
{
	ck_assert_double_gt(check_stacks(found, functions, whole), 0.6);
	ck_assert_uint_eq(count_ends(found, STACK_COMPLETE) + count_ends(found, STACK_SWITCHING),
			  found.count);
}

// Each function may be the last, or have called into a library.
#define UP_TO(function, rest) "( " function "(" rest "| \\*)?)"
#define IN_RUN(rest) "\\*" UP_TO("main", UP_TO("run", rest)) "?"
#define IN_LEAP UP_TO("descend", UP_TO("leap", ""))
#define JUMPING                                                                                    \
	STRINGS("main", "run", "land", "restart", "descend", "leap", "resume", "fiber", "suspend")

static void assert_no_caller_of(struct found found, const char *callee, const char *callers)
{
	ck_assert_uint_eq(count_chains(found, format("%s\\S* < (%s)( |$)", callee, callers)), 0);
}

PLAIN_TEST_EACH(a_long_jump_is_never_called_by_its_target, cpus)
{
	const char *program = build(&cpus[_i], "jumps.c", NULL);
	struct found found = record(&cpus[_i], program, "longjmp");
	assert_whole_or_switching(found, JUMPING, IN_RUN(UP_TO("land", IN_LEAP)));
	assert_no_caller_of(found, "longjmp", "land|run");

	found = record(&cpus[_i], program, "builtin");
	assert_whole_or_switching(found, JUMPING, IN_RUN(UP_TO("land", IN_LEAP)));

	found = record(&cpus[_i], program, "setcontext");
	assert_whole_or_switching(found, JUMPING, IN_RUN(UP_TO("restart", IN_LEAP)));
	assert_no_caller_of(found, "setcontext", "restart|run");
}

PLAIN_TEST_EACH(a_fiber_is_complete_from_its_start_to_its_end, cpus)
{
	struct found found = record(&cpus[_i], build(&cpus[_i], "jumps.c", NULL), "swapcontext");
	// On i386 and AArch64, glibc's table for swapcontext() is wrong, which cuts more stacks.
	check_stacks(found, JUMPING,
		     IN_RUN(UP_TO("resume", "")) "|\\*" UP_TO("fiber", UP_TO("suspend", "")));
	assert_no_caller_of(found, "setcontext", "resume|suspend");
	assert_no_caller_of(found, "swapcontext", "\\w*swapcontext");
	for (size_t i = 0; i < found.count; i++)
		if (strstr(found.stacks[i].chain, " < fiber"))
			ck_assert_int_eq(found.stacks[i].end, STACK_COMPLETE);
}

PLAIN_TEST_EACH(a_throw_is_never_called_by_its_handler, cpus)
{
	const char *program = build(&cpus[_i], "throws.cpp", "-lstdc++");
	struct found found = record(&cpus[_i], program, NULL);
	assert_whole_or_switching(
		found, STRINGS("main", "run", "catcher", "plain", "guarded", "thrower"),
		IN_RUN(UP_TO("catcher", UP_TO("plain", UP_TO("guarded", UP_TO("thrower", ""))))));
	assert_no_caller_of(found, "_Unwind_Resume", "catcher|plain");
	assert_no_caller_of(found, "_Unwind_RaiseException", "guarded|thrower");

	shell_ok("%sstrip %s", cpus[_i].prefix, program);
	ck_assert_uint_eq(count_ends(find_stacks(), STACK_SWITCHING),
			  count_ends(found, STACK_SWITCHING));
}

PLAIN_TEST(boost_fibers_are_complete)
{
	const char *library =
		split_lines(run_ok(require_tool("g++"), "-print-file-name=libboost_context.a"))[0];
	if (!g_path_is_absolute(library))
		skip_test("Boost.Context is missing");
	struct found found = record(&cpus[0], build(&cpus[0], "boost_fiber.cpp", library), NULL);
	ck_assert_uint_gt(count_chains(found, "suspend < body < [^<]+$"), 0);
	for (size_t i = 0; i < found.count; i++) {
		const struct found_stack *stack = &found.stacks[i];
		if (stack->end != STACK_COMPLETE)
			ck_assert_str_eq(format("%s: %s", stack->chain, stack_end_name(stack->end)),
					 "jump_fcontext: switching stacks");
	}
	assert_no_caller_of(found, "jump_fcontext", "body|run|main");
}

static const char source[] =
	"function _start; .cfi_startproc; .cfi_undefined rip; call outer; in_start: hlt\n"
	"	.cfi_endproc; end _start\n"
	"function outer; .cfi_startproc; call *%rax; in_outer: ret; .cfi_endproc; end outer\n"
	// Has a table, which misses the switch.
	"function swap; .cfi_startproc; in_swap_early: mov %rsp, (%rdi); mov (%rsi), %rsp\n"
	"	in_swap_late: push 8(%rsi); ret; .cfi_endproc; end swap\n"
	// As in LLVM's libunwind: it has none, and first writes to the frames above its own.
	"function jump; in_jump_early: mov 8(%rdi), %rax; mov %rbx, (%rax)\n"
	"	in_jump_stored: mov (%rdi), %rbp; mov 8(%rdi), %rsp\n"
	"	in_jump_late: pop %rcx; jmp *%rcx; end jump\n"
	"function lodger; .cfi_startproc; mov %rsp, %rbx; mov %rdi, %rsp; call *%rsi\n"
	"	in_lodger: mov %rbx, %rsp; ret; .cfi_endproc; end lodger\n"
	// As in the dynamic loader: it only goes back to its own frame.
	"function resolve; .cfi_startproc; mov %rsp, %rbx; .cfi_def_cfa_register rbx\n"
	"	and $-64, %rsp; mov %rbx, %rsp; .cfi_def_cfa_register rsp\n"
	"	in_resolve: jmp *%r11; .cfi_endproc; end resolve\n"
	// As with -fsplit-stack.
	"function grow; .cfi_startproc; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16\n"
	"	mov %rsp, %rbp; .cfi_def_cfa_register rbp; mov %rax, %rsp; call *%r10\n"
	"	in_grow: leave; ret; .cfi_endproc; end grow\n"
	".fill 600, 1, 0xcc\n";

static const struct {
	const char *pc, *top;
	uint64_t fp;
	const char *expected;
} places[] = {
	{ "in_swap_early", "in_outer", 0, "swap < outer < _start: complete" },
	{ "in_swap_late", "in_outer", 0, "swap: switching stacks" },
	{ "in_jump_early", "in_outer", 0, "jump < outer < _start: complete" },
	{ "in_jump_stored", "in_outer", 0, "jump: switching stacks" },
	{ "in_jump_late", "in_outer", 0, "jump: switching stacks" },
	{ "outer", "in_lodger", 0, "outer < lodger: on another stack" },
	{ "in_resolve", "in_outer", 0, "resolve < outer < _start: complete" },
	{ "outer", "in_grow", STACK_BASE - 0x5000, "outer < grow: on another stack" },
	{ "outer", "in_grow", STACK_BASE + 0x500000, "outer < grow: on another stack" },
	{ "outer", "in_grow", STACK_BASE + 0x500, "outer < grow: stack copy too small" },
};

TEST_EACH(only_the_instructions_that_a_switch_affects_end_the_stack, places)
{
	given_assembled_program(source, 16);
	shell_ok("objcopy -w -N 'in_*' program");
	given_sample(.time = 10, .ip = label(places[_i].pc), .sp = STACK_BASE, .bp = places[_i].fp,
		     .stack = WORDS(label(places[_i].top), label("in_start")));
	write_recording();
	struct found_stack stack = find_stacks_both_ways().stacks[0];
	ck_assert_str_eq(format("%s: %s", stack.chain, stack_end_name(stack.end)),
			 places[_i].expected);
}

static struct found record_frame_pointers(const char *source, const char *libs, const char *way)
{
	const char *program =
		compile(.source = source, .libs = libs,
			.flags = "-O2 -fno-reorder-blocks-and-partition -fno-omit-frame-pointer");
	perf_record_args(require_perf(0), "perf.data",
			 STRINGS("-e", "cpu-clock:u", "-F", "4000", "-g", program, "300", way));
	return find_stacks();
}

PLAIN_TEST(a_chain_of_frame_pointers_ends_where_stacks_are_switched)
{
	struct found found = record_frame_pointers("jumps.c", NULL, "longjmp");
	assert_no_caller_of(found, "longjmp", "land|run");

	require_tool("g++");
	found = record_frame_pointers("throws.cpp", "-lstdc++", NULL);
	ck_assert_uint_gt(count_ends(found, STACK_SWITCHING), 0);
	assert_no_caller_of(found, "guarded", "catcher|run");
	assert_lacks(fastreport_ok("doctor"), "unwound stacks");
}

PLAIN_TEST(a_fiber_s_chain_of_frame_pointers_does_not_go_on_into_its_maker)
{
	struct found found = record_frame_pointers("fiber.c", NULL, NULL);
	ck_assert_uint_gt(count_chains(found, "^leaf < (fiber|\\[missing callers\\]) < [^<]+$"), 0);
	ck_assert_uint_eq(count_chains(found, "^leaf < [^<]+ < [^<]+ < "), 0);
}

PLAIN_TEST(a_signal_handler_that_a_chain_skips_is_marked_as_missing)
{
	struct found found = record_frame_pointers("signals.c", NULL, NULL);
	size_t all = count_chains(found, "^leaf");
	ck_assert_uint_gt(all, 0);
	ck_assert_uint_gt(count_chains(found, "^leaf < (on_second|\\[missing callers\\]) < "),
			  all * 9 / 10);
}
