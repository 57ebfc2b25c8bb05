// Chains of frame pointers that skip the caller of a function without a frame.
#include "support/assembled.h"
#include "support/feed.h"
#include "support/names.h"

#define GAP "[missing callers]"
#define KERNEL_IP 0xffffffff81000010
#define UNMAPPED 0x7000000000
#define PROGRAM_BASE 0x10000000
#define LIBRARY_BASE 0x20000000

// main() calls each function NAME below, and the label from_NAME follows that call.
static const char source[] =
	".macro bare name\n function \\name; .cfi_startproc\n .endm\n"
	".macro done name\n .cfi_endproc; end \\name\n .endm\n"
	".macro enter_frame\n push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
	"	mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n .endm\n"
	".macro framed name\n bare \\name; enter_frame\n .endm\n"
	".macro unframe\n pop %rbp; .cfi_def_cfa %rsp, 8\n .endm\n"
	".macro return name\n unframe; ret; done \\name\n .endm\n"
	"framed _start; return _start\n"
	"framed main\n"
	"	.irp name, once, twice, wrapper, via_jump, virtual, either, recursive, via_helper, "
	"leaf, via_user, via_raw, traced\n"
	"	call \\name; from_\\name: nop\n .endr\n"
	"	call *%rax; from_pointer: nop; return main\n"
	"bare leaf; mov (%rdi), %eax; ret; done leaf\n"
	"bare via_copy; mov %rdi, %rax; xor %edi, %edi; incl 8(%rax); ret; done via_copy\n"
	"bare getter; lea 1(%rdi), %eax; ret; done getter\n"
	"bare _Z1fl; ret; done _Z1fl\n"
	"bare _Z1gi; ret; done _Z1gi\n"
	"bare handler; movslq %edi, %rdi; incl (%rdi); incl (%rsi); ret; done handler\n"
	"framed once; call leaf; in_once: call recursive; return once\n"
	"framed twice; call leaf; call leaf; return twice\n"
	"bare wrapper; jmp once; done wrapper\n"
	"bare jumper; jmp leaf; done jumper\n"
	"framed via_jump; call jumper; return via_jump\n"
	"framed virtual; call *%rax; return virtual\n"
	"framed either; call leaf; unframe; jmp once; done either\n"
	"framed recursive; in_frame: call recursive; unframe; in_epilogue: ret; done recursive\n"
	"bare helper; call leaf; call *%rax; in_helper: ret; done helper\n"
	"framed via_helper; call helper; return via_helper\n"
	"bare user; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"
	"	in_saved: mov %rdi, %rbp; in_use: call *%rax; in_callback: pop %rbp\n"
	"	.cfi_def_cfa_offset 8; in_restored: ret; done user\n"
	"framed via_user; call user; return via_user\n"
	"bare fork_road; call jumper; ret; done fork_road\n"
	"framed two_roads; call jumper; call fork_road; return two_roads\n"
	"framed far; call two_roads; from_two_roads: nop; return far\n"
	"bare traced; call leaf; enter_frame; call traced; return traced\n"
	"bare foreign; call foreign_leaf; ret; done foreign\n"
	"bare foreign_leaf; ret; done foreign_leaf\n"
	// As gcc does it: the rule for the frame pointer stays to the end.
	"bare realigned; lea 8(%rsp), %r10; .cfi_def_cfa %r10, 0; and $-64, %rsp; push -8(%r10)\n"
	"	push %rbp; mov %rsp, %rbp; .cfi_escape 0x10, 6, 2, 0x76, 0\n"
	"	in_realigned: leave; in_realigned_end: lea -8(%r10), %rsp; ret; done realigned\n"
	// These have no table.
	"function raw; push %rbx; call once; in_raw: pop %rbx; ret; end raw\n"
	"function raw_framed; push %rbp; in_raw_start: mov %rsp, %rbp; call once\n"
	"	in_raw_frame: pop %rbp; ret; end raw_framed\n"
	"framed via_raw; call raw; call raw_framed; call realigned; return via_raw\n"
	"nop; function restore; mov $15, %rax; syscall; end restore\n"
	".fill 32, 1, 0xcc\n";

static void assemble(void)
{
	given_assembled_program(source, 64);
	// Labels within a function would end its symbol.
	shell_ok("objcopy -w -N 'in_*' -N 'from_*' program");
}

static const struct found_stack *last_stack(void)
{
	write_recording();
	struct found found = find_stacks();
	return &found.stacks[found.count - 1];
}

static const struct found_stack *stack_of(struct words chain)
{
	static uint64_t time = 10;
	given_sample(.time = time++, .kernel = chain.items[0] == (uint64_t)PERF_CONTEXT_KERNEL,
		     .chain = chain);
	return last_stack();
}

#define STACK(...) stack_of(WORDS(PERF_CONTEXT_USER, __VA_ARGS__))

static const struct {
	const char *sampled, *next, *chain;
} pairs[] = {
	{ "leaf", "from_once", "leaf < once < main" },
	{ "leaf", "from_twice", "leaf < twice < main" },
	// Functions that end in a jump are on no stack.
	{ "leaf", "from_wrapper", "leaf < once < main" },
	{ "leaf", "from_via_jump", "leaf < via_jump < main" },
	{ "leaf", "from_virtual", "leaf < virtual < main" },
	{ "via_copy", "from_virtual", "via_copy < virtual < main" },
	{ "getter", "from_virtual", "getter < virtual < main" },
	{ "_Z1fl", "from_virtual", "f < virtual < main" },
	// These take a number and give nothing, so a signal may have brought them.
	{ "_Z1gi", "from_virtual", "g < " GAP " < virtual < main" },
	{ "handler", "from_virtual", "handler < " GAP " < virtual < main" },
	{ "foreign_leaf", "from_virtual", "foreign_leaf < " GAP " < virtual < main" },
	{ "leaf", "from_pointer", "leaf < " GAP " < main" },
	{ "leaf", "from_either", "leaf < " GAP " < main" },
	{ "leaf", "from_via_helper", "leaf < " GAP " < via_helper < main" },
	// A call before the frame is made, as with -mfentry.
	{ "leaf", "from_traced", "leaf < " GAP " < traced < main" },
	{ "helper", "from_twice", "helper < " GAP " < twice < main" },
	// A prologue and an epilogue, and what lies between.
	{ "recursive", "from_once", "recursive < once < main" },
	{ "in_epilogue", "from_once", "recursive < once < main" },
	{ "in_epilogue", "from_recursive", "recursive < recursive < main" },
	{ "in_frame", "from_recursive", "recursive < main" },
	{ "in_realigned_end", "from_via_raw", "realigned < via_raw < main" },
	{ "in_raw_start", "from_via_raw", "raw_framed < via_raw < main" },
	// Nothing is missing from these.
	{ "in_realigned", "from_pointer", "realigned < main" },
	{ "in_raw_frame", "from_pointer", "raw_framed < main" },
	{ "leaf", "from_leaf", "leaf < main" },
	// One of two ways to a stub leads through a function without a frame.
	{ "leaf", "from_two_roads", "leaf < " GAP " < two_roads < far" },
	// While the register holds data, only a call that leads to the function is believed.
	{ "in_saved", "from_pointer", "user < " GAP " < main" },
	{ "in_restored", "from_pointer", "user < " GAP " < main" },
	{ "in_use", "from_pointer", "user" },
	{ "in_use", "from_twice", "user" },
	{ "in_use", "from_via_user", "user < via_user < main" },
	// Pointers to a function and to a label, and the return address of a call which made no
	// frame.
	{ "leaf", "twice", "leaf" },
	{ "leaf", "in_use", "leaf" },
	{ "helper", "from_leaf", "helper" },
};

TEST(a_hidden_caller_is_put_back_where_the_code_proves_it_and_else_marked)
{
	assemble();
	for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
		ck_assert_str_eq(STACK(label(pairs[i].sampled), label(pairs[i].next))->chain,
				 pairs[i].chain);
}

TEST(a_caller_without_a_table_or_a_frame_hides_its_own_caller)
{
	assemble();
	ck_assert_str_eq(STACK(label("in_frame"), label("in_raw"), label("from_via_raw"))->chain,
			 "recursive < raw < via_raw < main");
	ck_assert_str_eq(
		STACK(label("in_frame"), label("in_raw_frame"), label("from_pointer"))->chain,
		"recursive < raw_framed < main");
}

TEST(frames_in_a_missing_file_have_a_gap_above_them)
{
	assemble();
	given_mmap(.time = 5, .start = LIBRARY_BASE, .size = 0x1000, .path = "/gone.so");
	assert_matches(
		STACK(LIBRARY_BASE + 1, LIBRARY_BASE + 2, label("from_once"), label("in_helper"))
			->chain,
		"^[^<]* < [^<]* < \\[missing callers\\] < main < helper$");
	uint64_t next = label("from_pointer"), last = label("in_helper");
	assert_contains(STACK(LIBRARY_BASE + 1, next, last)->chain, GAP " < main");
}

TEST(above_the_main_function_of_a_missing_program_nothing_is_missing)
{
	assemble();
	shell_ok("objcopy --redefine-sym main=__libc_start_call_main program");
	given_mmap(.time = 5, .start = PROGRAM_BASE, .size = 0x1000, .path = "/gone");
	given_mmap(.time = 5, .start = LIBRARY_BASE, .size = 0x1000, .path = "/gone.so.1");
	uint64_t next = label("from_pointer"), last = label("in_helper");
	assert_contains(STACK(PROGRAM_BASE + 1, next, last)->chain, "? < __libc_start_call_main");
	assert_contains(STACK(LIBRARY_BASE + 1, next, last)->chain,
			GAP " < __libc_start_call_main");
}

TEST(the_return_from_a_signal_has_its_own_name_and_hides_the_interrupted_function)
{
	assemble();
	ck_assert_str_eq(STACK(label("in_frame"), label("restore"), label("from_virtual"))->chain,
			 "recursive < restore < " GAP " < virtual < main");
}

TEST(only_a_program_that_sets_signal_handlers_is_taken_to_have_any)
{
	const char *text = "#include <signal.h>\n#include <stdio.h>\n"
			   "volatile int last; void (*volatile pointer)(int);"
			   "void note(int number) { last = number; }"
			   "void work(void) { pointer(1); last++; }"
			   "int main(void) { pointer = note; SETUP; work();"
			   "  __asm__(\"after:\"); return last; }";
	const char *const setups[] = { "getchar()", "signal(2,note)" };
	const char *const chains[] = { "note < work < main", "note < " GAP " < work < main" };
	for (int i = 0; i < 2; i++) {
		const char *path =
			compile(.text = text, .output = format("program%d", i),
				.flags = format(
					"-O1 -fno-inline -fno-omit-frame-pointer '-DSETUP=%s'",
					setups[i]));
		uint64_t after = PROGRAM_BASE + offset_of_symbol(path, "after");
		shell_ok("objcopy -N after %s", path);
		forget_recording();
		given_mmap(.start = PROGRAM_BASE, .size = 0x10000, .path = path);
		ck_assert_str_eq(STACK(PROGRAM_BASE + offset_of_symbol(path, "note"), after)->chain,
				 chains[i]);
	}
}

TEST(a_callback_from_a_library_keeps_the_callers_beyond_that)
{
	const char *path =
		compile(.text = "int puts(const char *); void leaf(void) {}"
				"int main(void) { puts(\"\"); __asm__(\"after:\"); return 0; }",
			.flags = "-O1 -fno-builtin -fno-omit-frame-pointer");
	uint64_t after = PROGRAM_BASE + offset_of_symbol(path, "after"),
		 leaf = PROGRAM_BASE + offset_of_symbol(path, "leaf");
	shell_ok("objcopy -N after %s", path);
	given_mmap(.start = PROGRAM_BASE, .size = 0x10000, .path = path);
	ck_assert_str_eq(
		STACK(leaf, after, PROGRAM_BASE + offset_of_symbol(path, "_start") + 1)->chain,
		"leaf < " GAP " < main < _start");
}

TEST(a_chain_that_stops_in_code_without_a_frame_is_marked_unless_threads_start_there)
{
	assemble();
	ck_assert_int_eq(STACK(label("in_use"))->end, STACK_CHAIN_SHORT);
	ck_assert_int_eq(STACK(label("in_use"), label("from_twice"))->end, STACK_CHAIN_SHORT);
	ck_assert_int_eq(STACK(label("leaf"), label("from_once"))->end, STACK_RECORDED);
	const char *folded = "fastreport export --format folded";
	assert_matches(shell_ok("%s", folded), ";\\[incomplete: chain ends early\\];user \\d+$");
	assert_contains(fastreport_ok("doctor"), "recorded chain ends early");
	assert_same_text(shell_ok("fastreport merge perf.data -o saved; %s -i saved", folded),
			 shell_ok("%s", folded));
	shell_ok("objcopy --redefine-sym user=start_thread program");
	assert_lacks(shell_ok("%s --symfs /", folded), "incomplete");
}

TEST(record_counts_such_a_chain_as_incomplete)
{
	given_event(.name = "without-copies");
	assemble();
	given_sample(.time = 10, .chain = WORDS(PERF_CONTEXT_USER, label("in_use")));
	given_sample(.time = 11, .chain = WORDS(PERF_CONTEXT_USER, label("_start")));
	given_round();
	write_recording(.path = "stream", .pipe = true);
	given_fake_perf("cat stream\n");
	assert_contains(fastreport("record", "-N", "-a", "--call-graph", "fp").err,
			", 50% of stacks complete, 0 lost; next: fastreport doctor");
}

#define STARTER                                                                                    \
	"_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE"

TEST(a_chain_is_whole_at_the_nameless_function_in_which_a_std_thread_begins)
{
	const char *library =
		compile(.output = "libstdc++.so.6", .flags = "-shared -nostdlib -x assembler",
			.text = ".macro caller name\n \\name: .cfi_startproc; call *%rdi; "
				"in_\\name: ret; .cfi_endproc\n.endm\n"
				"caller begin; caller other\n"
				".globl " STARTER "; .type " STARTER ", @function\n" STARTER
				": lea begin(%rip), %rdx; ret; .fill 96, 1, 0xcc\n");
	uint64_t begin = LIBRARY_BASE + symbol_address(library, "in_begin");
	uint64_t other = LIBRARY_BASE + symbol_address(library, "in_other");
	shell_ok("strip %s", library);
	assemble();
	given_mmap(.time = 1, .start = LIBRARY_BASE, .size = 0x10000, .path = library,
		   .build_id = build_id_of(library));
	ck_assert_int_eq(STACK(label("in_frame"), begin)->end, STACK_RECORDED);
	ck_assert_int_eq(STACK(label("in_frame"), other)->end, STACK_CHAIN_SHORT);
}

// The first make the callers known, the next the ends. `in_epilogue` hides a call from `self`.
static void given_chains_that_differ_in_the_middle(void)
{
	const uint64_t self = label("in_frame") + 5, main = label("from_recursive");
	const uint64_t leaves[] = { label("in_epilogue"), label("in_frame") };
	for (uint64_t i = 0; i < 600; i++)
		given_sample(.time = 10 + i,
			     .chain = i < 200 ? WORDS(PERF_CONTEXT_USER, leaves[i % 2], self, main)
					      : WORDS(PERF_CONTEXT_USER, leaves[i % 2], self,
						      i < 400 ? self : main, self));
}

// Random chains of two threads, whose mappings change half way.
static void given_chains_with_few_ends(uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	const uint64_t leaves[] = { label("leaf"), label("in_epilogue"), label("in_frame"),
				    label("in_use") };
	// The last two come seldom.
	const uint64_t callers[] = { label("from_recursive"), label("in_frame") + 5,
				     label("from_pointer"),   label("from_leaf"),
				     label("in_helper"),      UNMAPPED };
	given_comm(.time = 2, .pid = DEFAULT_PID, .tid = DEFAULT_PID + 1, .name = "other");
	for (uint64_t time = 1000; time < 8000; time += 2) {
		if (time == 6000)
			given_mmap(.time = time - 1, .start = leaves[0], .size = 1,
				   .path = "/patch.so");
		uint64_t words[8] = { PERF_CONTEXT_USER, leaves[g_rand_int_range(random, 0, 4)] };
		size_t count = (size_t)g_rand_int_range(random, 2, G_N_ELEMENTS(words) + 1);
		for (size_t i = 2; i < count; i++)
			words[i] = callers[g_rand_int_range(random, 0,
							    g_rand_boolean(random) ? 4 : 6)];
		given_sample(.time = time, .pid = DEFAULT_PID,
			     .tid = DEFAULT_PID + g_rand_int_range(random, 0, 2),
			     .ip = time % 20 ? words[1] : leaves[0], .chain = { words, count });
	}
	write_recording();
}

static const char *const chain_options[] = {
	"-s pid,symbol", "--max-stack 5", "--focus helper", "--ignore main", "--symbols leaf",
};

// A filter on CPUs, here one that admits all, has the unwinder read every chain.
TEST_EACH(a_chain_whose_ends_are_known_gets_the_stack_that_the_unwinder_would_find, chain_options)
{
	given_event(.name = "without-copies");
	assemble();
	given_chains_that_differ_in_the_middle();
	given_chains_with_few_ends((uint32_t)_i);
	const char *report =
		format("fastreport report -n --no-children -g folded,0,count,address %s",
		       chain_options[_i]);
	const char *by_ends = shell_ok("%s", report);
	assert_contains(by_ends, GAP);
	assert_same_text(by_ends, shell_ok("%s --cpu 0", report));
}

TEST(a_caller_that_is_put_back_is_at_its_call_if_it_has_only_one)
{
	assemble();
	ck_assert_uint_eq(STACK(label("leaf"), label("from_once"))->frames[1].address,
			  label("in_once"));
	ck_assert_uint_eq(STACK(label("leaf"), label("from_twice"))->frames[1].address,
			  label("twice") + 1);
}

TEST(callers_are_put_back_further_out_and_under_the_kernel)
{
	assemble();
	ck_assert_str_eq(
		STACK(label("in_frame"), label("in_helper"), label("from_via_helper"))->chain,
		"recursive < helper < via_helper < main");
	ck_assert_str_eq(stack_of(WORDS(PERF_CONTEXT_KERNEL, KERNEL_IP, KERNEL_IP + 8,
					PERF_CONTEXT_USER, label("leaf"), label("from_once")))
				 ->chain,
			 "? < ? < leaf < once < main");
}

TEST(data_that_the_kernel_took_for_frames_is_left_out)
{
	assemble();
	ck_assert_str_eq(STACK(label("leaf"), UNMAPPED, label("from_once"))->chain, "leaf");
	ck_assert_str_eq(STACK(label("in_frame"), label("in_callback"), label("from_once"))->chain,
			 "recursive < user");
	// After a function with a frame it is a true caller, whose mapping is unknown.
	ck_assert_str_eq(STACK(label("in_frame"), UNMAPPED, label("from_once"))->chain,
			 "recursive < ? < main");
}

TEST(a_converted_chain_gets_no_second_caller)
{
	assemble();
	uint64_t epilogue = label("in_epilogue"), call = label("from_recursive") - 1;
	// As perf converts, and as we do.
	ck_assert_str_eq(STACK(epilogue, call)->chain, "recursive < main");
	ck_assert_str_eq(STACK(label("leaf"), label("from_pointer") - 1)->chain, "leaf < main");
	ck_assert_str_eq(STACK(PERF_CONTEXT_KERNEL, PERF_CONTEXT_USER, epilogue, call)->chain,
			 "recursive < main");
}

TEST(a_gap_is_in_every_view_and_doctor_counts_it)
{
	assemble();
	STACK(label("leaf"), label("from_pointer"));
	const char *folded = fastreport_ok("export", "--format", "folded");
	assert_contains(folded, ";main;" GAP ";leaf 1\n");
	fastreport_ok("merge", "perf.data", "-o", "saved.pb.gz");
	assert_same_text(fastreport_ok("export", "--format", "folded", "-i", "saved.pb.gz"),
			 folded);
	assert_contains(fastreport_ok("script"), GAP);
	assert_contains(fastreport_ok("doctor", "--json"), "\"missing_callers\"");
}

TEST(beside_its_branches_a_chain_is_printed_as_recorded)
{
	given_event(.sample_type = CHAIN_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK);
	assemble();
	given_sample(.time = 10,
		     .chain = WORDS(PERF_CONTEXT_USER, label("leaf"), label("from_once")),
		     .branches = WORDS(0));
	write_recording();
	ck_assert_uint_eq(count_occurrences(fastreport_ok("script", "-F", "ip"), "\t"), 3);
	ck_assert_uint_eq(count_occurrences(fastreport_ok("script", "-F", "ip,brstack"), "\t"), 2);
}

static const char library_source[] =
	"__attribute__((noinline)) static int fast(void) { return 1; }\n"
	"static int (*choose(void))(void) { return fast; }\n"
	"int chosen(void) __attribute__((ifunc(\"choose\")));\n"
	"int plain(void) { return 2; }\n"
	"int unused(void) { return 3; }\n"
	"int framed(void) { return plain() + 1; }\n";

static const char program_source[] =
	"int chosen(void), plain(void), framed(void);\n"
	"__attribute__((noipa)) int caller(void) { return chosen() + plain() + 1; }\n"
	"int main(void) { return caller() + framed() + 1; }\n";

// The run-time address after main()'s call of a function.
static uint64_t after_call_of(const char *name)
{
	const char *line = shell_ok("objdump --disassemble=main --no-show-raw-insn program | "
				    "grep -A1 'call.*<%s' | tail -1",
				    name);
	return PROGRAM_BASE + g_ascii_strtoull(line, NULL, 16);
}

static const char *const linkings[] = { "", "-fno-plt", "-fcf-protection -Wl,-z,ibtplt,-z,now" };

TEST_EACH(calls_are_followed_into_a_library, linkings)
{
	const char *flags = format("-O2 -fno-omit-frame-pointer %s", linkings[_i]);
	const char *library = compile(.text = library_source, .output = "library.so",
				      .flags = format("%s -shared -fPIC -fno-ipa-icf", flags));
	const char *program = compile(.text = program_source,
				      .flags = format("%s -pie -fPIE", flags), .libs = library);
	given_string_feature(GIVEN_ARCH, "x86_64");
	given_mmap(.time = 1, .start = PROGRAM_BASE, .size = 0x10000, .path = program,
		   .build_id = build_id_of(program));
	given_mmap(.time = 1, .start = LIBRARY_BASE, .size = 0x10000, .path = library,
		   .build_id = build_id_of(library));
	uint64_t plain = LIBRARY_BASE + symbol_address(library, "plain");
	uint64_t next = after_call_of("caller");
	ck_assert_str_eq(STACK(plain, next)->chain, "plain < caller < main");
	ck_assert_str_eq(STACK(LIBRARY_BASE + symbol_address(library, "fast"), next)->chain,
			 "fast < caller < main");
	// No call is seen to lead to this one, so the rest of the chain must hold together.
	uint64_t unused = LIBRARY_BASE + symbol_address(library, "unused");
	uint64_t root = PROGRAM_BASE + symbol_address(program, "_start") + 8;
	ck_assert_str_eq(STACK(unused, next, root)->chain,
			 "unused < " GAP " < caller < main < _start");
	ck_assert_str_eq(STACK(unused, next)->chain, "unused");
	ck_assert_str_eq(STACK(unused, next, UNMAPPED, next)->chain, "unused");
	const struct found_stack *stack = STACK(plain, after_call_of("framed"));
	ck_assert_str_eq(stack->chain, "plain < framed < main");
	ck_assert_uint_eq(stack->frames[1].address, LIBRARY_BASE + stack->frames[1].offset);
	if (strcmp(linkings[_i], "-fno-plt") == 0)
		return;
	const char *stub = shell_ok("objdump -d program | grep '<plain@plt>:'");
	ck_assert_str_eq(STACK(PROGRAM_BASE + g_ascii_strtoull(stub, NULL, 16), next)->chain,
			 "plain@plt < caller < main");
}

static const char *precise_chain(uint64_t sampled, struct words chain)
{
	static uint64_t time = 10;
	given_sample(.time = time++, .ip = sampled, .chain = chain);
	return last_stack()->chain;
}

#define LATER(...) WORDS(PERF_CONTEXT_USER, __VA_ARGS__)

TEST(a_precise_sample_is_the_leaf_under_the_callers_that_it_had)
{
	assemble();
	uint64_t leaf = label("leaf"), once = label("in_once"), main = label("from_once");
	// By the interrupt, the thread has gone on, returned, called on, or done both.
	ck_assert_str_eq(precise_chain(leaf + 1, LATER(leaf, main)), "leaf < once < main");
	ck_assert_uint_eq(last_stack()->frames[0].address, leaf + 1);
	ck_assert_str_eq(precise_chain(leaf, LATER(once, main)), "leaf < once < main");
	ck_assert_str_eq(precise_chain(once, LATER(label("in_frame"), once + 5, main)),
			 "once < main");
	ck_assert_str_eq(precise_chain(leaf, LATER(label("in_frame"), once + 5, main)),
			 "leaf < once < main");
	ck_assert_str_eq(precise_chain(once, WORDS(PERF_CONTEXT_KERNEL, KERNEL_IP,
						   PERF_CONTEXT_USER, once + 5, main)),
			 "once < main");
	ck_assert_str_eq(precise_chain(label("helper"), LATER(once, main)),
			 "helper < " GAP " < main");
}

TEST(a_precise_sample_is_the_leaf_of_an_unwound_stack_and_of_its_conversion)
{
	assemble();
	uint64_t regs[20] = { [6] = STACK_BASE, [7] = STACK_BASE, [8] = label("in_once") };
	given_sample(.time = 2, .ip = label("leaf"), .regs = { regs, G_N_ELEMENTS(regs) },
		     .chain = WORDS(PERF_CONTEXT_USER), .stack = WORDS(0, label("from_once")));
	assert_contains(last_stack()->chain, "leaf < once < main");
	fastreport_ok("inject", "--convert-callchain", "-o", "converted");
	fastreport_ok("merge", "perf.data", "-o", "saved.pb.gz");
	for (const char *const *input = STRINGS("perf.data", "converted", "saved.pb.gz"); *input;
	     input++)
		assert_contains(fastreport_ok("export", "--format", "folded", "-i", *input),
				";main;once;leaf 1\n");
}
