// Chains of frame pointers through generated code that has no frame.
#include <elf.h>

#include "support/assembled.h"
#include "support/command.h"
#include "support/given.h"

#define JIT 0x10000
#define CALLER 0x41000
#define LEAF (CALLER + 0x180)
#define DOTNET "void [p] A::f()[OptimizedTier1]"

// push %rbp; mov %rsp,%rbp; call *%rax; nop; mov %rbp,%rsp; pop %rbp; jg .+2; ret
#define FRAMED "\x55\x48\x89\xe5\xff\xd0\x90\x48\x89\xec\x5d\x7f\x00\xc3"
// push %rbp; push %rbx; lea 8(%rsp),%rbp; call *%rax; pop %rbx; pop %rbp; ret
#define FRAMED_LATE "\x55\x53\x48\x8d\x6c\x24\x08\xff\xd0\x5b\x5d\xc3"
// push %rbx; call *%rax; pop %rbx; ret
#define FRAMELESS "\x53\xff\xd0\x5b\xc3"
// nop; call *%rax; nop; jmp *%rax
#define BASELINE "\x90\xff\xd0\x90\xff\xe0"
// jg .+4; jmp *%rax; and then FRAMED
#define BUILTIN "\x7f\x02\xff\xe0" FRAMED
// jg .+8; push %rbp; mov %rsp,%rbp; pop %rbp; ret; and a loop: nop; jmp .-1
#define SHRINK_WRAPPED "\x7f\x06\x55\x48\x89\xe5\x5d\xc3\x90\xeb\xfd"
// push %rbp; mov %rsp,%rbp; nop; leave; jmp .-6
#define TAIL_CALL "\x55\x48\x89\xe5\x90\xc9\xeb\xf8"
// push %rbp; call *%rax; nop; pop %rbp; ret
#define ONLY_SAVED "\x55\xff\xd0\x90\x5d\xc3"
#define IN_DUMP(text) text, sizeof(text) - 1

static const struct place {
	const char *name, *code; // Without code, it is in a perf map.
	size_t size, offset;
	bool has_gap, is_caller;
} places[] = {
	{ "JS:f", IN_DUMP(FRAMED), 0, .has_gap = true },
	{ "JS:f", IN_DUMP(FRAMED), 1, .has_gap = true },
	{ "JS:f", IN_DUMP(FRAMED), .offset = 4 },
	{ "JS:f", IN_DUMP(FRAMED), .offset = 10 },
	{ "JS:f", IN_DUMP(FRAMED), 11, .has_gap = true },
	{ "JS:f", IN_DUMP(FRAMED), 13, .has_gap = true },
	{ "JS:f", IN_DUMP(BASELINE), 1, .has_gap = true },
	{ "JS:f", IN_DUMP(BASELINE), .offset = 3 },
	{ "Builtin:f", IN_DUMP(BUILTIN), 2, .has_gap = true },
	{ "Builtin:f", IN_DUMP(BUILTIN), .offset = 10 },
	{ DOTNET, IN_DUMP(FRAMED_LATE), 2, .has_gap = true },
	{ DOTNET, IN_DUMP(FRAMED_LATE), .offset = 7 },
	{ DOTNET, IN_DUMP(FRAMED_LATE), 9, .is_caller = true },
	{ DOTNET, IN_DUMP(FRAMELESS), 1, .has_gap = true },
	{ DOTNET, IN_DUMP(FRAMELESS), 3, .has_gap = true, .is_caller = true },
	{ "f", IN_DUMP(SHRINK_WRAPPED), .offset = 6 },
	{ "f", IN_DUMP(SHRINK_WRAPPED), 8, .has_gap = true },
	{ "f", IN_DUMP(TAIL_CALL), .offset = 4 },
	{ "f", IN_DUMP(TAIL_CALL), 6, .has_gap = true },
	{ "int A.f()", IN_DUMP(FRAMED), 6, .is_caller = true },
	{ "int A.f()", IN_DUMP(ONLY_SAVED), 3, .has_gap = true },
	{ "int A.f()", IN_DUMP(ONLY_SAVED), 3, .has_gap = true, .is_caller = true },
	{ DOTNET, NULL, 0x80, 0x40, .has_gap = true },
	{ DOTNET, NULL, 0x80, 0x40, .has_gap = true, .is_caller = true },
	{ "int A.f()", NULL, 0x80, 0x07, .has_gap = true },
	{ "int A.f()", NULL, 0x80, 0x28, .has_gap = true },
	{ "int A.f()", NULL, 0x80, 0x2f, .has_gap = true },
	{ "int A.f()", NULL, 0x80, .offset = 0x2b },
	{ "int A.f()", NULL, 0x80, 0x28, .is_caller = true },
	{ "JS:f", NULL, 0x80, 0x0e, .has_gap = true },
	{ "JS:f", NULL, 0x80, .offset = 0x11 },
	{ "JS:^f", NULL, 0x80, 0x0f, .has_gap = true },
	{ "int A.f()", NULL, 0x30000, 0x27, .has_gap = true },
	{ "vtable chunks", NULL, 0x80, 0x40, .has_gap = true },
	{ "py::f", NULL, 11, 6, .has_gap = true, .is_caller = true },
	{ "py::f", NULL, 8, 6, .is_caller = true },
};

static void given_jitdump(const struct place *place)
{
	size_t name_size = strlen(place->name) + 1;
	struct {
		uint32_t header[10], kind, size;
		uint64_t time, pid, address, start, code_size, index;
		char rest[64];
	} dump = { .header = { 0x4A695444, 1, 40, EM_X86_64, 0, DEFAULT_PID },
		   .size = sizeof(dump) - sizeof(dump.header),
		   .pid = DEFAULT_PID,
		   .start = JIT,
		   .code_size = place->size };
	memcpy(dump.rest, place->name, name_size);
	memcpy(dump.rest + name_size, place->code, place->size);
	given_mmap(.time = 3, .start = 0x9000, .size = 0x1000,
		   .path = write_file("jit-100.dump", &dump, sizeof(dump)));
}

TEST_EACH(a_gap_stands_where_the_chain_skips_a_caller, places)
{
	const struct place *place = &places[_i];
	write_text("tmp/perf-100.map",
		   format("%x 100 JS:^outer\n%x 100 JS:^leaf\n%x %zx %s\n", CALLER, CALLER + 0x100,
			  JIT, place->size, place->code ? "in dump" : place->name));
	given_string_feature(GIVEN_ARCH, "x86_64");
	given_command_line("perf record -g java -XX:+PreserveFramePointer");
	given_mmap(.time = 2, .start = JIT, .size = 0x32000, .path = "//anon");
	if (place->code)
		given_jitdump(place);
	uint64_t at = JIT + place->offset, outer = CALLER + 0x80;
	// It shows that the call before `outer` leads to the function.
	given_sample(.time = 5, .chain = WORDS(PERF_CONTEXT_USER, LEAF, JIT + place->size, outer));
	given_sample(.time = 10, .chain = place->is_caller
						  ? WORDS(PERF_CONTEXT_USER, LEAF, at, outer)
						  : WORDS(PERF_CONTEXT_USER, at, outer));
	write_recording();
	const char *stack = fastreport_ok("export", "--format", "folded", "--symfs", ".", "--time",
					  "0.00000001,");
	assert_matches(stack, format("^[^;]*;JS:outer;%s[^;[][^;]*%s 1$",
				     place->has_gap ? "\\[missing callers\\];" : "",
				     place->is_caller ? ";JS:leaf" : ""));
}

// Each word is a chain, from its leaf on. A letter is a function, and a digit an address in it.
// Those are 24 bytes apart, which is more than an epilogue has.
static void given_chains(const char *chains)
{
	write_text("tmp/perf-100.map",
		   "10000 100 JS:*f\n10100 100 JS:*g\n10200 100 JS:*h\n"
		   "10300 100 Interpreter\n10400 100 JS:*j\n10410 f0 JS:*j\n"
		   "10500 100 JS:~k\n10600 100 JS:^l\n10700 100 int A.m()\n"
		   "10800 100 n\n10900 100 JS:^f\n10a00 100 JS:*p\n"
		   "10a00 100 JS:*other\n10c00 100 $m:r/1\n10d00 100 int A.s()\n"
		   "10e00 100 StubRoutines\n10f00 100 u\n11000 100 v\n");
	given_string_feature(GIVEN_ARCH, "x86_64");
	given_string_feature(GIVEN_OSRELEASE, "6.1.0");
	given_mmap(.time = 2, .start = JIT, .size = 0x2000, .path = "//anon");
	uint64_t time = 10;
	for (const char *at = chains; *at; at += *at == ' ') {
		uint64_t words[8] = { PERF_CONTEXT_USER };
		size_t count = 1;
		for (; g_ascii_isalpha(*at); at += 2)
			words[count++] = JIT + 0x100 * (at[0] - 'f') + 0x30 + 24 * (at[1] - '0');
		given_sample(.time = time++, .chain = { words, count });
	}
}

static void record_chains(const char *chains, bool is_pipe)
{
	given_command_line("perf record -g java -XX:+PreserveFramePointer");
	given_chains(chains);
	write_recording(.pipe = is_pipe);
}

// For each sample, '?' if it has a gap and else '.'.
static const char *gaps_shown(const char *command)
{
	return shell_ok(
		"%s --symfs . -F ip,sym | awk -v RS= '{ printf /missing/ ? \"?\" : \".\" }'",
		command);
}

static const struct {
	const char *chains, *gaps;
} evidence[] = {
	{ "f1h1", "?" },
	{ "l1h1", "." },		     // Baseline code has no epilogue.
	{ "l1f1h1 f2h1", ".." },	     // f has made a call from there.
	{ "o1h1 f2h1", ".." },		     // Another tier of it was called there.
	{ "l1f1h1 f1h2", ".." },	     // A call has just returned.
	{ "l1f1h1 f2h2", ".." },	     // h is known to call f.
	{ "l1f1h1 l1h2 f2h2", "..?" },	     // But not there.
	{ "l1f1i1 f2i2", ".?" },	     // The interpreter is no one function.
	{ "l1f1h1 f2h1 f2g1", "..." },	     // It holds for the address,
	{ "l1f1h1 f2h1 l1g1 f2g1", ".?.?" }, // unless as many samples speak against it.
	{ "f1h1 f2h1", ".." },		     // V8's optimized code has one epilogue.
	{ "m1h1 m2h1", "??" },		     // Other code has more.
	{ "m1h1 m2h1 m3h1", "..." },
	{ "n1u1", "?" }, // An unknown compiler's leaf may have no frame at all.
	{ "v1n1u1 n2u1", "?." },
	{ "l1n1h1 n2h1 n3h1 n4h1", ".???" }, // In V8's process, nothing vouches for such code,
	{ "l1f1h1 p1h1 q1h1 r1h1", ".???" }, // for ambiguous or unnamed code, or for Erlang's.
	{ "l1p1q1h1", "." },		     // In V8's process, those have a frame when they call.
	{ "l1f1g1f3 l1g1f3h1 f2f3", "..?" }, // The epilogue of a mutual recursion.
	{ "l1f1g1h1 f2h1", ".?" },	     // h calls g, which calls f.
	{ "l1f1g1h1 l1f1h1 f2h1", "..?" },   // It calls both.
	{ "l1f1f1h1 f2h1 f3h1 f1h1", ".??." }, // Too few to show all that f calls.
	{ "j1h1 l1j2h1 k1h3", "?.?" },	       // Of unknown start, and a trampoline.
};

TEST_EACH(other_chains_must_show_that_a_function_of_a_map_has_its_frame, evidence)
{
	record_chains(evidence[_i].chains, false);
	ck_assert_str_eq(gaps_shown("fastreport script --jobs 1"), evidence[_i].gaps);
	ck_assert_str_eq(gaps_shown("cat perf.data | fastreport script --jobs 3"),
			 evidence[_i].gaps);
}

TEST(a_function_with_nearly_all_its_samples_in_one_place_has_a_loop_there)
{
	g_autoptr(GString) chains = g_string_new(NULL);
	for (int i = 0; i < 40; i++)
		g_string_append(chains, "m1h1 f1h2 f2g1 ");
	record_chains(chains->str, false);
	assert_matches(gaps_shown("fastreport script"), "^(\\.\\?\\?){40}$");
}

static const struct {
	const char *once, *repeated, *gaps;
} repeats[] = {
	{ "l1f1f1h1", "f2f1", ".\\.+" },	   // Only another frame of f can be between.
	{ "l1f1f1h1 l1f1g1f1", "f2f1", "..\\?+" }, // So can one of g.
	{ "l1f1f1h1", "f2h1", ".\\.+" },	   // The outermost call is h's.
	{ "l1f1f1g1h1", "f2h1", ".\\?+" },	   // Here it is g's.
	{ "l1f1g1f3", "f2f3", ".\\?+" },	   // f calls itself only by way of g.
	{ "l1f1f1h1 f2h2", "f2f1", ".\\?+" },	   // h may not have called f there.
	{ "l1i1i1", "m1i1", ".\\.+" },		   // Or one more of the interpreter.
	{ "l1i1i1 l1m1g1i1", "m3i1 m4i1 m5i1", "..\\?+" }, // Or one of g.
	{ "l1i1i1 l1m1g1", "m3i1", "..\\?+" },		   // Which it may call unseen.
};

TEST_EACH(a_frame_that_would_only_repeat_its_neighbour_takes_no_gap, repeats)
{
	g_autoptr(GString) chains = g_string_new(repeats[_i].once);
	for (int i = 0; i < 40; i++)
		g_string_append_printf(chains, " %s", repeats[_i].repeated);
	record_chains(chains->str, false);
	assert_matches(gaps_shown("fastreport script"), format("^%s$", repeats[_i].gaps));
}

// The leaf is baseline code, so any gap is above a caller.
static const struct {
	const char *command, *chains, *gaps;
} callers[] = {
	{ "app", "l1n1n2", "." },
	{ "app", "l1r1r2", "." },
	{ "java", "l1m1i1", "?" },
	{ "java -XX:+PreserveFramePointer", "l1m1i1", "." },
	{ "java -XX:+PreserveFramePointer -XX:-PreserveFramePointer", "l1m1i1", "?" },
	// The chains must show what the command line does not.
	{ "java", "l1m1s1s2 l1t1m2i1", ".." },
	{ "java", "l1m1s1s2 l1i1s1i1", "??" },
	// They overrule it where the register holds data.
	{ "java -XX:+PreserveFramePointer", "l1m1i1 m2", "?." },
};

TEST_EACH(a_caller_in_a_map_has_a_gap_if_its_compiler_may_have_left_out_its_frame, callers)
{
	given_command_line(format("perf record -g %s", callers[_i].command));
	given_chains(callers[_i].chains);
	write_recording();
	ck_assert_str_eq(gaps_shown("fastreport script"), callers[_i].gaps);
}

static const char program[] =
	"function _start; .cfi_startproc; .cfi_undefined %rip\n"
	"	call run; from_run: call *%rax; from_pointer: call Builtins_Call; from_builtin: "
	"nop\n"
	"	call stub; from_stub: nop; .cfi_endproc; end _start\n"
	"function stub; .cfi_startproc; jmp enter; .cfi_endproc; end stub\n"
	"function enter; jmp *%rax; end enter\n"
	".irp name, run, Builtins_Call\n"
	"function \\name; .cfi_startproc; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, "
	"-16\n"
	"	mov %rsp, %rbp; .cfi_def_cfa_register %rbp; call *%rax; from_in_\\name: nop\n"
	"	.cfi_endproc; end \\name\n.endr\n"
	".fill 32, 1, 0xcc\n";

static const char *folded_chain(struct words chain)
{
	given_string_feature(GIVEN_OSRELEASE, "6.1.0");
	given_mmap(.time = 2, .start = JIT, .size = 0x1000, .path = "//anon");
	given_sample(.time = 10, .chain = chain);
	write_recording();
	return shell_ok("objcopy -w -N 'from_*' program && "
			"fastreport export --format folded --symfs . | cut -d';' -f2-");
}

#define FOLDED(...) folded_chain(WORDS(PERF_CONTEXT_USER, __VA_ARGS__))
#define GAP "[missing callers]"

TEST(the_call_in_a_file_tells_whom_an_unknown_compiler_s_function_hides)
{
	given_assembled_program(program, 64);
	write_text("tmp/perf-100.map", "10000 100 f\n");
	assert_same_text(FOLDED(JIT + 0x40, label("from_run")), "_start;run;" GAP ";f 1\n");
}

TEST(such_a_function_has_a_frame_at_its_calls_if_its_compiler_s_functions_call_each_other)
{
	given_assembled_program(program, 64);
	write_text("tmp/perf-100.map", "10000 100 f\n10100 100 g\n");
	assert_same_text(FOLDED(JIT + 0x40, JIT + 0x140, label("from_pointer")),
			 "_start;g;" GAP ";f 1\n");
}

TEST(and_else_it_may_hide_a_caller_that_was_called_through_a_pointer)
{
	given_assembled_program(program, 64);
	write_text("tmp/perf-100.map", "10000 100 f\n");
	assert_same_text(FOLDED(label("from_in_run"), JIT + 0x40, label("from_pointer")),
			 "_start;" GAP ";f;run 1\n");
}

// f calls run(), which calls g. Neither has a frame, so the chains leave run() out.
TEST(calls_that_lead_to_a_file_too_do_not_show_that_functions_call_each_other)
{
	given_assembled_program(program, 64);
	write_text("tmp/perf-100.map", "10000 100 f\n10100 100 g\n");
	given_sample(.time = 9, .chain = WORDS(PERF_CONTEXT_USER, label("from_in_run"), JIT + 0x40,
					       label("from_pointer")));
	assert_same_text(FOLDED(JIT + 0x140, JIT + 0x40, label("from_pointer")),
			 "_start;" GAP ";f;" GAP ";g 1\n_start;" GAP ";f;run 1\n");
}

TEST(chains_that_a_tool_has_made_up_are_taken_as_they_are)
{
	write_text("tmp/perf-100.map", "10000 100 f\n10100 100 g\n");
	given_mmap(.time = 2, .start = JIT, .size = 0x1000, .path = "//anon");
	given_sample(.time = 10, .chain = WORDS(PERF_CONTEXT_USER, JIT + 0x40, JIT + 0x140));
	write_recording();
	ck_assert_str_eq(gaps_shown("fastreport script"), ".");
}

TEST(a_stub_that_jumps_through_a_pointer_may_have_led_to_code_without_a_map)
{
	given_assembled_program(program, 64);
	assert_same_text(FOLDED(JIT + 1, JIT + 2, label("from_stub")), "_start;[JIT];[JIT] 1\n");
}

TEST(a_direct_call_has_not_led_to_a_generated_caller_without_a_name)
{
	given_assembled_program(program, 64);
	assert_same_text(FOLDED(JIT + 1, JIT + 2, label("from_run")),
			 "_start;" GAP ";[JIT];[JIT] 1\n");
}

TEST(in_a_stream_unnamed_code_has_a_gap_where_it_is_sampled_and_above_each_run_of_callers)
{
	given_assembled_program(program, 64);
	given_mmap(.time = 2, .start = JIT, .size = 0x1000, .path = "//anon");
	given_sample(.time = 10, .chain = WORDS(PERF_CONTEXT_USER, JIT + 1, JIT + 2, JIT + 3,
						label("from_in_Builtins_Call"), JIT + 4, JIT + 5,
						label("from_pointer")));
	write_recording(.pipe = true);
	assert_same_text(shell_ok("objcopy -w -N 'from_*' program && "
				  "cat perf.data | fastreport script --symfs . -i - -F ip,sym | "
				  "sed -n 's/^\\s*[0-9a-f]* //p' | paste -sd';'"),
			 "[unknown];" GAP
			 ";[unknown];[unknown];Builtins_Call;[unknown];[unknown];" GAP ";_start\n");
}

TEST(script_does_not_wait_for_the_end_of_a_stream_so_any_function_may_have_no_frame)
{
	record_chains("l1f1h1 f2h1", true);
	ck_assert_str_eq(gaps_shown("fastreport script"), "..");
	ck_assert_str_eq(gaps_shown("cat perf.data | fastreport script"), ".?");
}
