// The frames of generated code, which is known by a perf map, by a jitdump or not at all.
#include <inttypes.h>

#include "support/without_cfi.h"

TEST(a_return_address_shows_whose_frame_it_is_only_at_the_depth_of_its_call)
{
	given_program_without_cfi();
	given_mmap(.time = 2, .start = JIT, .size = 0x1000, .path = "//anon");
	uint64_t call = label("in_owner"), outer = label("in_outer"), start = label("in_start");
	given_sample(.time = 10, .ip = JIT, .sp = STACK_BASE, .bp = STACK_BASE + 24,
		     .stack = WORDS(7, call, 7, STACK_BASE + 40, outer, 0, start));
	ck_assert_str_eq(last_outcome(), "?: no unwind data");
	given_sample(.time = 11, .ip = JIT, .sp = STACK_BASE, .bp = STACK_BASE + 24,
		     .stack = WORDS(7, 7, call, STACK_BASE + 40, outer, 0, start));
	ck_assert_str_eq(last_outcome(), "? < outer < _start: complete");
}

// The stack is: `spare` words, the sampled function's frame record, then outer()'s.
static const char *unwind_generated(uint64_t spare, uint64_t fp)
{
	given_mmap(.time = 2, .start = JIT, .size = 0x1000, .path = "//anon");
	given_sample(.time = 10, .ip = JIT + 0x100, .sp = STACK_BASE, .bp = fp,
		     .stack = WORDS(spare, 7, STACK_BASE + 32, label("in_outer"), 0,
				    label("in_start")));
	return last_outcome();
}

static const struct {
	const char *spare_label;
	uint64_t fp;
	const char *expected;
} generated_frames[] = {
	{ NULL, STACK_BASE + 16, "? < outer < _start: complete" },
	// Left by a call that cannot have been to this function.
	{ "in_compiled", STACK_BASE + 16, "? < outer < _start: complete" },
	// It may be the return address, and then the frame pointer is the caller's.
	{ "in_outer", STACK_BASE + 16, "?: no unwind data" },
	// The function saves the register without setting it: to follow it would skip outer().
	{ NULL, STACK_BASE + 32, "?: no unwind data" },
	{ NULL, 12345, "?: no unwind data" },
	{ NULL, STACK_BASE, "?: no unwind data" },
};

TEST_EACH(generated_code_is_left_by_its_frame_pointer_only_if_that_is_its_own, generated_frames)
{
	given_program_without_cfi();
	const char *spare = generated_frames[_i].spare_label;
	ck_assert_str_eq(unwind_generated(spare ? label(spare) : 7, generated_frames[_i].fp),
			 generated_frames[_i].expected);
}

static const char *outcome_with_map(void)
{
	write_recording();
	const struct found_stack *stack = find_stacks(.symcache.symfs = ".").stacks;
	return format("%s: %s", stack->chain, stack_end_name(stack->end));
}

static const struct {
	const char *sampled;
	uint64_t word; // Below the frame record, which returns to `second`.
	const char *expected;
} generated_callers[] = {
	// It may be the return address, and the frame that of `third`.
	{ "first", JIT + 0x210, "first: no unwind data" },
	{ "first", JIT + 0x020, "first < second < outer < _start: complete" },
	{ "first", JIT + 0x120, "first < second < outer < _start: complete" },
	{ "int A.f(int)", JIT + 0x210, "int A.f(int) < second < outer < _start: complete" },
	{ "JS:f", JIT + 0x210, "JS:f < second < outer < _start: complete" },
};

TEST_EACH(generated_code_without_a_frame_hides_no_generated_caller, generated_callers)
{
	given_program_without_cfi();
	write_text(format("tmp/perf-%d.map", DEFAULT_PID),
		   format("%x 100 %s\n%x 100 second\n%x 100 third\n", JIT,
			  generated_callers[_i].sampled, JIT + 0x100, JIT + 0x200));
	given_mmap(.time = 2, .start = JIT, .size = 0x1000, .path = "//anon");
	given_sample(.time = 10, .ip = JIT + 0x80, .sp = STACK_BASE, .bp = STACK_BASE + 16,
		     .stack = WORDS(7, generated_callers[_i].word, STACK_BASE + 32, JIT + 0x110,
				    STACK_BASE + 48, label("in_outer"), 0, label("in_start")));
	ck_assert_str_eq(outcome_with_map(), generated_callers[_i].expected);
}

static const struct {
	uint64_t top;
	const char *expected;
} interpreter_words[] = {
	{ JIT + 0x20, "Interpreter < outer < _start: complete" },
	{ JIT + 0x120, "Interpreter: no unwind data" },
};

TEST_EACH(an_interpreter_s_calls_to_itself_do_not_end_its_stack, interpreter_words)
{
	given_program_without_cfi();
	write_text(format("tmp/perf-%d.map", DEFAULT_PID),
		   format("%x 100 Interpreter\n%x 100 int A.f()\n", JIT, JIT + 0x100));
	given_mmap(.time = 2, .start = JIT, .size = 0x1000, .path = "//anon");
	given_sample(.time = 10, .ip = JIT + 0x80, .sp = STACK_BASE, .bp = STACK_BASE + 24,
		     .stack = WORDS(interpreter_words[_i].top, STACK_BASE + 24, JIT + 0x30,
				    STACK_BASE + 40, label("in_outer"), 0, label("in_start")));
	ck_assert_str_eq(outcome_with_map(), interpreter_words[_i].expected);
}

static void given_jitdump(const char *name, uint64_t start, const char *code, size_t size)
{
	struct {
		uint32_t header[10], kind, size;
		uint64_t time, pid, address, start, code_size, index;
		char name_and_code[64];
	} dump = { .header = { 0x4A695444, 1, 40, 62, 0, DEFAULT_PID },
		   .size = sizeof(dump) - sizeof(dump.header),
		   .time = 5,
		   .pid = DEFAULT_PID,
		   .address = start,
		   .start = start,
		   .code_size = size,
		   .index = 1 };
	memcpy(g_stpcpy(dump.name_and_code, name) + 1, code, size);
	given_mmap(.time = 2, .start = JIT, .size = 0x1000, .path = "//anon");
	given_mmap(.time = 3, .start = 0x9000, .size = 0x1000,
		   .path = write_file("jit-100.dump", &dump, sizeof(dump)));
}

#define PROLOGUE "\x55\x48\x89\xe5\x48\x83\xec\x08" // push %rbp; mov %rsp, %rbp; sub $8, %rsp

static const struct {
	uint64_t offset;
	const char *expected;
} jitdump_frames[] = {
	{ 1, "JS:f < owner < outer < _start: complete" },
	{ 10, "JS:f < outer < _start: complete" },
};

// The top of the stack is the function's return address, or else an old one in its frame.
TEST_EACH(a_jitdump_s_instructions_tell_whether_a_function_has_its_frame, jitdump_frames)
{
	given_program_without_cfi();
	static const char code[19] = "\x90\x90" PROLOGUE "\x90\xc9\xc3";
	given_jitdump("JS:f", JIT, code, sizeof(code));
	given_sample(.time = 10, .ip = JIT + jitdump_frames[_i].offset, .sp = STACK_BASE,
		     .bp = STACK_BASE + 16,
		     .stack = WORDS(label("in_owner"), 7, STACK_BASE + 32, label("in_outer"), 0,
				    label("in_start")));
	ck_assert_str_eq(last_outcome(), jitdump_frames[_i].expected);
}

#define METHOD "int A.f()"
#define DOTNET "void [p] A::f()[OptimizedTier1]"
#define BY_FP " < int A.owner() < outer < _start: complete"
#define FRAMELESS " < int A.near()" BY_FP
#define IN_DOUBT ": no unwind data"
#define FP (STACK_BASE + 32)
#define NEAR (JIT + 0x210)
#define INTERPRETER (JIT + 0x310)
#define DOTNET_CALLER (JIT + 0x410)

// The frame at FP returns to owner(). It is the sampled function's, or else that of near().
static const struct {
	const char *sampled;
	uint64_t offset, sp, words[4];
	const char *expected;
} mapped_frames[] = {
	// The JVM aligns the stack in a frame, so it shows whether a return address is an old one.
	{ METHOD, 0x80, STACK_BASE + 8, { 0, NEAR }, METHOD FRAMELESS },
	{ METHOD, 0x80, STACK_BASE, { NEAR }, METHOD BY_FP },
	// The end of a recursive call, and a stub at the method's end that looks the same.
	{ METHOD, 0x80, STACK_BASE + 8, { 0, JIT + 0x50 }, METHOD " < " METHOD BY_FP },
	{ METHOD, 0xd0, STACK_BASE + 8, { 0, JIT + 0x50 }, METHOD IN_DOUBT },
	{ METHOD, 0xd0, STACK_BASE + 8, { 0, NEAR }, METHOD FRAMELESS },
	// What a callee of near() left, when that had its frame here.
	{ METHOD, 0x80, STACK_BASE, { FP, NEAR }, METHOD BY_FP },
	{ METHOD, 0x80, STACK_BASE, { 0, 0, FP, NEAR }, METHOD BY_FP },
	// Without -XX:+PreserveFramePointer, the frame is the interpreter's.
	{ METHOD, 0x80, STACK_BASE, { 0, 0, FP, INTERPRETER }, METHOD IN_DOUBT },
	// The steps of the two prologues.
	{ METHOD, 0x08, STACK_BASE, { FP, NEAR }, METHOD FRAMELESS },
	{ METHOD, 0x28, STACK_BASE, { FP, NEAR }, METHOD IN_DOUBT },
	{ METHOD, 0x27, STACK_BASE, { 0, 0, 0, NEAR }, METHOD IN_DOUBT },
	{ METHOD, 0x27, STACK_BASE + 16, { 0, 0, 0, NEAR }, METHOD BY_FP },
	{ METHOD, 0x2c, STACK_BASE, { 0, 0, FP, NEAR }, METHOD IN_DOUBT },
	{ METHOD, 0x2f, FP, { 0 }, METHOD IN_DOUBT },
	{ METHOD, 0x2b, FP, { 0 }, METHOD BY_FP },
	{ "vtable chunks", 0x80, STACK_BASE + 8, { 0, NEAR }, "vtable chunks" FRAMELESS },
	// .NET's small methods leave the frame pointer alone.
	{ DOTNET, 0x80, STACK_BASE, { 0, DOTNET_CALLER }, DOTNET IN_DOUBT },
	{ "JS:f", 0x08, STACK_BASE + 8, { 0, NEAR }, "JS:f" FRAMELESS },
	{ "JS:f", 0x80, STACK_BASE + 8, { 0, NEAR }, "JS:f" IN_DOUBT },
	{ "JS:f", 0x80, STACK_BASE, { 0, 0, FP, NEAR }, "JS:f" BY_FP },
	{ "JS:f", 0x01, STACK_BASE, { FP, NEAR }, "JS:f" FRAMELESS },
	{ "JS:f", 0x80, STACK_BASE, { FP, NEAR }, "JS:f" IN_DOUBT },
};

static void given_map(const char *first, uint64_t first_size)
{
	const char *map = format("%x %" PRIx64 " %s\n", JIT, first_size, first);
	uint64_t start = JIT;
	for (const char *const *name = STRINGS("int A.owner()", "int A.near()", "Interpreter",
					       "void [p] A::g()[OptimizedTier1]");
	     *name; name++)
		map = format("%s%" PRIx64 " 100 %s\n", map, start += 0x100, *name);
	write_text(format("tmp/perf-%d.map", DEFAULT_PID), map);
	given_mmap(.time = 2, .start = JIT, .size = 0x1000, .path = "//anon");
}

struct registers {
	uint64_t ax, cx, di, other; // `other` is in %rbx, %rsi and %r8.
};

static const char *unwind_mapped(uint64_t offset, uint64_t sp, const uint64_t top[4],
				 struct registers given)
{
	const struct words all = WORDS(top[0], top[1], top[2], top[3], FP + 16, JIT + 0x110,
				       FP + 32, label("in_outer"), 0, label("in_start"));
	const uint64_t registers[20] = { given.ax,     given.other,	  given.cx, 0,
					 given.other,  given.di,	  FP,	    sp,
					 JIT + offset, [12] = given.other };
	size_t unused = (sp - STACK_BASE) / 8;
	given_sample(.time = 10, .ip = JIT + offset, .regs = { registers, G_N_ELEMENTS(registers) },
		     .stack = { all.items + unused, all.count - unused });
	return outcome_with_map();
}

TEST_EACH(old_words_in_the_frame_of_mapped_code_make_no_caller, mapped_frames)
{
	given_program_without_cfi();
	given_map(mapped_frames[_i].sampled, 0x100);
	ck_assert_str_eq(unwind_mapped(mapped_frames[_i].offset, mapped_frames[_i].sp,
				       mapped_frames[_i].words, (struct registers){ 0 }),
			 mapped_frames[_i].expected);
}

static const struct {
	uint64_t size, offset;
	const char *expected;
} leaf_methods[] = {
	{ 0x70, 0x07, METHOD FRAMELESS },
	{ 0x100, 0x07, METHOD IN_DOUBT },
	{ 0x70, 0x17, METHOD IN_DOUBT }, // This may be the body, with so small a frame.
};

TEST_EACH(a_tiny_method_without_calls_makes_the_least_frame, leaf_methods)
{
	given_program_without_cfi();
	given_map(METHOD, leaf_methods[_i].size);
	ck_assert_str_eq(unwind_mapped(leaf_methods[_i].offset, STACK_BASE,
				       (uint64_t[]){ 0, INTERPRETER, 0, NEAR },
				       (struct registers){ 0 }),
			 leaf_methods[_i].expected);
}

#define ADAPTER "I2C/C2I adapters"
#define OBJECT 0x3000000001

static const struct {
	const char *sampled;
	uint64_t offset, words[4];
	struct registers registers;
	const char *expected;
} register_frames[] = {
	// An adapter has no frame, and for a moment %rax carries its return address.
	{ ADAPTER, 0x80, { NEAR }, { .ax = OBJECT }, FRAMELESS },
	{ ADAPTER, 0x80, { NEAR }, { .ax = NEAR }, FRAMELESS },
	{ ADAPTER, 0x80, { INTERPRETER }, { .ax = NEAR }, IN_DOUBT },
	{ ADAPTER, 0x80, { 0 }, { .ax = NEAR }, IN_DOUBT },
	// V8's code on entry, after its prologue, in its body, and on its way out.
	{ "JS:f", 0x0e, { NEAR, 0, OBJECT }, { 2, JIT, OBJECT + 8, OBJECT }, FRAMELESS },
	{ "JS:f", 0x0e, { NEAR, 2, OBJECT, OBJECT }, { 2, JIT, OBJECT, OBJECT }, BY_FP },
	{ "JS:f", 0x80, { NEAR }, { OBJECT, OBJECT, OBJECT, OBJECT }, BY_FP },
	{ "JS:f", 0x80, { NEAR }, { OBJECT, 2, OBJECT, OBJECT }, IN_DOUBT },
	// The interpreter has its return address in %rcx, and the size of the arguments in %rbx.
	{ "JS:f", 0x80, { OBJECT }, { OBJECT, NEAR, OBJECT, 16 }, IN_DOUBT },
	{ "JS:f", 0x80, { OBJECT }, { OBJECT, JIT + 0x110, OBJECT, 16 }, IN_DOUBT }, // Recursion.
};

TEST_EACH(the_registers_of_a_calling_convention_tell_whether_there_is_a_frame, register_frames)
{
	given_program_without_cfi();
	given_map(register_frames[_i].sampled, 0x100);
	ck_assert_str_eq(unwind_mapped(register_frames[_i].offset, STACK_BASE,
				       register_frames[_i].words, register_frames[_i].registers),
			 format("%s%s", register_frames[_i].sampled, register_frames[_i].expected));
}

// A builtin has been called to make the frame of baseline code, or by such code with its frame.
static const struct {
	uint64_t offset;
	const char *expected;
} baseline_calls[] = { { 0x14, "frameless < JS:^f" FRAMELESS },
		       { 0x80, "frameless < JS:^f" BY_FP } };

TEST_EACH(baseline_code_has_no_frame_yet_at_its_first_call, baseline_calls)
{
	given_program_without_cfi();
	given_map("JS:^f", 0x100);
	given_sample(.time = 10, .ip = label("frameless"), .sp = STACK_BASE, .bp = FP,
		     .stack = WORDS(JIT + baseline_calls[_i].offset, NEAR, 0, 0, FP + 16,
				    JIT + 0x110, FP + 32, label("in_outer"), 0, label("in_start")));
	ck_assert_str_eq(outcome_with_map(), baseline_calls[_i].expected);
}

TEST(the_jvm_s_traps_save_the_frame_pointer_and_leave_it_alone)
{
	given_program_without_cfi();
	given_map("UncommonTrapBlob", 0x100);
	given_sample(.time = 10, .ip = label("frameless"), .sp = STACK_BASE, .bp = FP,
		     .stack = WORDS(JIT + 0x21, FP, NEAR, 0, FP + 16, JIT + 0x110, FP + 32,
				    label("in_outer"), 0, label("in_start")));
	ck_assert_str_eq(outcome_with_map(), "frameless < UncommonTrapBlob" FRAMELESS);
}

static const char *const jvm_stubs[] = { "resolve_virtual_call", "counter_overflow Runtime1 stub",
					 "Shared Runtime ic_miss_blob",
					 "C1 Runtime counter_overflow_blob" };

// Among the registers that it has put aside lies an old frame record.
TEST_EACH(the_jvm_s_stubs_have_a_frame_when_they_call, jvm_stubs)
{
	given_program_without_cfi();
	given_map(jvm_stubs[_i], 0x100);
	given_sample(.time = 10, .ip = label("frameless"), .sp = STACK_BASE, .bp = FP,
		     .stack = WORDS(JIT + 0x7b, FP, NEAR, 0, FP + 16, JIT + 0x110, FP + 32,
				    label("in_outer"), 0, label("in_start")));
	ck_assert_str_eq(outcome_with_map(), format("frameless < %s" BY_FP, jvm_stubs[_i]));
}

TEST(the_barrier_at_a_method_s_entry_has_a_word_between_its_frame_and_its_return_address)
{
	given_program_without_cfi();
	given_map("StubRoutines (finalstubs)", 0x100);
	given_sample(.time = 10, .ip = label("frameless"), .sp = STACK_BASE, .bp = STACK_BASE + 8,
		     .stack = WORDS(JIT + 0x7b, FP + 16, UINT64_MAX, JIT + 0x110, 0, 0, FP + 32,
				    label("in_outer"), 0, label("in_start")));
	ck_assert_str_eq(outcome_with_map(), "frameless < StubRoutines (finalstubs)" BY_FP);
}

static void given_frameless_caller(const char *name, uint64_t start)
{
	static const char code[8] = "\x53\xff\xd0\x5b\xc3"; // push %rbx; call *%rax; pop %rbx; ret
	given_jitdump(name, start, code, sizeof(code));
}

// The builtins lie in the mapping of a file, and so the byte before one is no part of a call.
TEST(a_frame_that_v8_has_rebuilt_returns_to_the_start_of_a_builtin)
{
	given_program_without_cfi();
	const uint64_t start = label("in_child") + 64;
	given_frameless_caller("Builtin:Resumes", start);
	given_sample(.time = 10, .ip = label("in_outer"), .sp = STACK_BASE, .bp = STACK_BASE,
		     .stack = WORDS(STACK_BASE + 24, start, 7, STACK_BASE + 40, label("in_outer"),
				    0, label("in_start")));
	assert_matches(last_outcome(), "^outer < Builtin:Resumes < outer < _start: complete$");
}

static const char *const frameless_callers[] = { DOTNET, "Builtin:StoreIC" };

TEST_EACH(a_jitdump_s_instructions_lead_out_of_a_caller_without_a_frame, frameless_callers)
{
	given_program_without_cfi();
	given_frameless_caller(frameless_callers[_i], JIT);
	given_sample(.time = 10, .ip = label("frameless"), .sp = STACK_BASE, .bp = STACK_BASE + 32,
		     .stack = WORDS(JIT + 3, 7, label("in_owner"), 7, STACK_BASE + 48,
				    label("in_outer"), 0, label("in_start")));
	assert_matches(last_outcome(),
		       "^frameless < (void|Builtin)[^<]* < owner < outer < _start: complete$");
}

static const struct {
	const char *caller;
	uint64_t sp;
	const char *expected;
} unlisted_code[] = {
	{ DOTNET, STACK_BASE + 8, "^[^<]* < void [^<]* < outer < _start: complete$" },
	{ DOTNET, STACK_BASE, "^[^<]*: no unwind data$" },
	{ "of another runtime", STACK_BASE + 8, "^[^<]*: no unwind data$" },
};

TEST_EACH(code_that_dotnet_does_not_list_is_a_stub_if_the_stack_is_as_a_call_left_it, unlisted_code)
{
	uint64_t sp = unlisted_code[_i].sp;
	given_program_without_cfi();
	given_frameless_caller(unlisted_code[_i].caller, JIT);
	given_sample(.time = 10, .ip = JIT + 0x800, .sp = sp, .bp = sp + 24,
		     .stack = WORDS(JIT + 3, 7, label("in_outer"), 0, label("in_start")));
	assert_matches(last_outcome(), unlisted_code[_i].expected);
}
