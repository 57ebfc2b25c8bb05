// Real Go programs, old and new, stripped or not: all that their function table gives.
#include "support/feed.h"
#include "support/given.h"
#include "support/names.h"
#include "support/stacks.h"
#include "symcache/elf/elf_file.h"

#define TO_GOEXIT " < main.main < runtime.main < runtime.goexit(.abi0)?$"
#define INLINED_CHAIN "^main.leaf < main.middle \\(inlined\\) < main.outer" TO_GOEXIT

static const char *build_with(const char *go, const char *source, const char *flags)
{
	shell_ok("CC=gcc GOPROXY=off %s build %s -o program '%s/%s'", go, flags,
		 source_path("tests/programs"), source);
	return scratch_path("program");
}

static const char *build(const char *source, const char *flags)
{
	return build_with(require_tool("go"), source, flags);
}

static const char *strip(const char *path)
{
	run_ok("strip", "-o", "stripped", path);
	return scratch_path("stripped");
}

// The sampler cannot live in Go's runtime.
static struct found record(const char *call_graph, const char *program, const char *argument)
{
	perf_record(require_perf(0), "perf.data", "-e", "cpu-clock:u", "-F", "2000", "--call-graph",
		    call_graph, program, argument);
	return strcmp(call_graph, "fp") ? find_stacks_both_ways() : find_stacks();
}

// An external linker gives the table no section, and lld leaves addresses to relocations.
static const char *const linkings[] = {
	"",
	"-buildmode=pie -ldflags='-linkmode=external -extldflags=-fuse-ld=lld'",
};

PLAIN_TEST_EACH(a_stripped_program_has_the_names_lines_and_stacks_of_its_dwarf, linkings)
{
	require_tool("ld.lld");
	const char *program = build("inlined_chain.go", linkings[_i]);
	const char *stripped = strip(program);
	if (!_i) // The other has C code as well.
		assert_names_match_llvm(stripped, program);
	assert_chains(record("dwarf", stripped, NULL), "main.leaf", INLINED_CHAIN);
}

PLAIN_TEST(a_program_from_before_1_18_goes_by_its_dwarf)
{
	const char *program = build_with(require_toolchain("go-old", "go"), "inlined_chain.go", "");
	assert_chains(record("dwarf", program, NULL), "main.leaf", INLINED_CHAIN);
}

PLAIN_TEST(a_call_from_c_has_the_callers_on_its_goroutine)
{
	struct found found = record("dwarf", build("cgo_chain.go", ""), NULL);
	assert_chains(
		found, "main.goLeaf",
		"^main.goLeaf < _cgoexp_\\w+ < (runtime.cgocallback\\S* < )+\\[missing "
		"callers\\] < runtime.cgocall < main._Cfunc_c_middle\\S* < main.outer" TO_GOEXIT);
	assert_chains(found, "c_leaf", "^c_leaf < c_middle < _cgo_\\w+ < runtime.asmcgocall.abi0$");

	// The C code keeps no frame pointer, so the kernel's chain skips c_middle.
	found = record("fp", "./program", NULL);
	ck_assert_uint_gt(count_chains(found, "^main.goLeaf < .* < goLeaf < \\[missing callers\\]"),
			  0);
	ck_assert_uint_eq(count_chains(found, " < goLeaf < (runtime|main)\\."), 0);
}

// The address after the function's first instruction that matches.
static uint64_t address_after(const char *function, const char *instruction)
{
	return g_ascii_strtoull(shell_ok("objdump --no-show-raw-insn --disassemble=%s program | "
					 "grep -A1 -E '%s' | sed -n 2p",
					 function, instruction),
				NULL, 16);
}

// Newer releases give the first two chains, but take long to build with.
PLAIN_TEST(odd_frames_of_the_runtime_neither_add_nor_hide_a_caller)
{
	const char *program = build("cgo_chain.go", "-ldflags=-w");
	given_mmap(.time = 1, .start = 0x400000, .size = 0x200000, .path = program,
		   .build_id = build_id_of(program));
	uint64_t in_outer = address_after("main.outer", "call.*c_middle");
	given_sample(.time = 2,
		     .chain =
			     WORDS(PERF_CONTEXT_USER, address_after("runtime.newstack", "call"),
				   address_after("crosscall2", "call "), 0x7ffe00000000, in_outer));
	given_sample(.time = 3,
		     .chain = WORDS(PERF_CONTEXT_USER, address_after("runtime.newstack", "call"),
				    address_after("runtime.morestack.abi0", "call.*newstack"),
				    in_outer));
	// Its frame is gone, and a nop comes before the return.
	given_sample(.time = 4,
		     .chain = WORDS(PERF_CONTEXT_USER,
				    address_after("runtime.gopark", "mov.*[(]%rsp[)],%rbp"),
				    address_after("runtime.chanrecv1", "call")));
	// A closure without a frame. Its caller may also call for more stack, which hides nobody.
	given_sample(.time = 5,
		     .chain = WORDS(PERF_CONTEXT_USER,
				    address_after("runtime.gcResetMarkState.func1", "mov"),
				    address_after("runtime.gcResetMarkState", "call.*forEachG")));
	for (const char *const *closure =
		     STRINGS("runtime.gcBgMarkWorker.func2", "runtime.newstack");
	     *closure; closure++)
		given_sample(.time = 6,
			     .chain = WORDS(PERF_CONTEXT_USER, address_after(*closure, "call"),
					    address_after("runtime.systemstack.abi0", "call +\\*"),
					    address_after("runtime.goexit.abi0", "nop")));
	// Assembly has used the frame pointer for data.
	given_sample(.time = 7, .chain = WORDS(PERF_CONTEXT_USER, in_outer, 0xe9b5dba5b5c0fbcf));
	const char *zeroing = "runtime.gentraceback";
	uint64_t after_duff = address_after(zeroing, "call.*duffzero.0x");
	const uint64_t around_duff[][2] = {
		{ address_after("runtime.duffzero", "lea"), after_duff },
		{ after_duff, after_duff },
		{ after_duff - 5, in_outer },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(around_duff); i++)
		given_sample(.time = 8,
			     .chain = WORDS(
				     PERF_CONTEXT_USER, around_duff[i][0], around_duff[i][1],
				     address_after("runtime.copystack", "call.*gentraceback")));
	given_sample(.time = 9,
		     .chain = WORDS(PERF_CONTEXT_USER,
				    address_after("runtime.sigtramp.abi0", "call"),
				    address_after("runtime.sigreturn.abi0", ">:"),
				    address_after("runtime.copystack", "call.*gentraceback")));
	// Its caller also calls write barriers, which have no frame but call nothing else.
	given_sample(.time = 10,
		     .chain = WORDS(PERF_CONTEXT_USER,
				    address_after("runtime.gcResetMarkState.func1", "mov"),
				    address_after("runtime.copystack", "call.*gentraceback")));
	given_round();
	write_recording(.path = "stream", .pipe = true);
	given_fake_perf("cat stream\n");
	// Two reach a first frame without a gap.
	assert_contains(fastreport("record", "-N", "-a", "--call-graph", "fp").err,
			", 16.6% of stacks complete");
	const struct found_stack *stacks = find_stacks().stacks;
	assert_matches(stacks[0].chain, " < crosscall2 < main.outer$");
	// Older releases leave the frame pointer in a stack that may be freed by then.
	assert_matches(stacks[1].chain, " < runtime.morestack.abi0$");
	assert_contains(stacks[2].chain, "runtime.chanrecv < runtime.chanrecv1");
	assert_matches(stacks[3].chain,
		       "^[^<]*func1 < runtime.forEachG < runtime.gcResetMarkState$");
	// Only the maker of a closure can have had it run on the system's stack.
	assert_matches(stacks[4].chain,
		       "systemstack.abi0 < runtime.gcBgMarkWorker < runtime.goexit");
	assert_matches(stacks[5].chain,
		       "systemstack.abi0 < \\[missing callers\\] < runtime.goexit");
	assert_matches(stacks[6].chain, "^[^<]*main.outer$");
	assert_matches(stacks[7].chain,
		       "^runtime.duffzero < runtime.gentraceback < runtime.copystack$");
	for (size_t i = 8; i <= 9; i++)
		assert_matches(stacks[i].chain, "^runtime.gentraceback < runtime.copystack$");
	assert_matches(
		stacks[10].chain,
		" < runtime.sigreturn.abi0 < \\[missing callers\\] < runtime.gentraceback < ");
	assert_matches(stacks[11].chain, "func1 < runtime.gentraceback < runtime.copystack$");
}

PLAIN_TEST(a_panic_and_the_scheduler_give_no_stale_frames)
{
	const char *program = build("recovering.go", "-ldflags=-s");
	struct found found = record("dwarf", program, NULL);
	assert_chains(found, "main.spin",
		      "^main.spin < .*runtime.gopanic < runtime.panicmem[^<]* < runtime.sigpanic < "
		      "main.load < main.faulty" TO_GOEXIT);
	for (size_t i = 0; i < found.count; i++)
		if (strstr(found.stacks[i].chain, " < runtime.mcall"))
			ck_assert_int_eq(found.stacks[i].end, STACK_COMPLETE);

	// The frame pointer still leads into the goroutine, which may run elsewhere by then.
	found = record("fp", program, NULL);
	ck_assert_uint_gt(count_chains(found, " < runtime.mcall$"), 0);
	ck_assert_uint_eq(count_chains(found, " < runtime.mcall < "), 0);
}

// To build anything, the newest Go would first have to compile its runtime. gofmt comes built.
static const char *newest_gofmt(void)
{
	return require_toolchain("go-newest", "gofmt");
}

static const char *newest_sources(void)
{
	return format("%s/src", split_lines(run_ok(require_toolchain("go-newest", "go"), "env",
						   "GOROOT"))[0]);
}

PLAIN_TEST(stacks_of_the_newest_go_are_whole_when_stripped)
{
	g_setenv("GOGC", "off", true);
	struct found found = record("dwarf,32768", strip(newest_gofmt()),
				    format("%s/go/types", newest_sources()));
	size_t parsing = count_chains(found, "go/parser.\\(\\*parser\\).parseFile\\b");
	ck_assert_uint_gt(parsing, 0);
	ck_assert_uint_eq(count_chains(found, "parseFile < go/parser.ParseFile < main.parse < "
					      "main.processFile < .* < runtime.goexit$"),
			  parsing);
	ck_assert_uint_gt(count_chains(found, " \\(inlined\\) < "), 0);
}

static const struct site_names *names_of(struct symbolizer *symbolizer, const struct module *module,
					 uint64_t offset)
{
	return symcache_names(symbolizer->cache,
			      symcache_site(symbolizer->cache, module, offset, false));
}

static struct elf_section section_of(const char *path, const char *name)
{
	SCOPED(elf_file_close) struct elf_file *file = elf_file_open(path);
	struct elf_section section;
	ck_assert(file && elf_file_find_section(file, name, &section));
	return (struct elf_section){ .header = section.header };
}

TEST(functions_of_the_newest_go_start_at_the_lines_that_declare_them)
{
	const char *const *source =
		split_lines(read_file(format("%s/go/scanner/scanner.go", newest_sources()), NULL));
	const struct module *module = module_of_file(strip(newest_gofmt()));
	struct symbolizer *symbolizer = new_symbolizer(.inlines = true, .lines = true);
	GElf_Shdr text = section_of("stripped", ".text").header;
	size_t inlined = 0, real = 0;
	for (uint64_t at = 0; at < text.sh_size; at += 97) {
		const struct site_names *names = names_of(symbolizer, module, text.sh_offset + at);
		const struct source_frame *frame = names->frames;
		if (!frame->file || !g_str_has_suffix(frame->file, "go/scanner/scanner.go") ||
		    !strstr(frame->name, "Scanner)."))
			continue;
		ck_assert_uint_ge(frame->line, frame->start_line);
		assert_matches(source[frame->start_line - 1],
			       format("^func .*\\b%s\\(", strrchr(frame->name, '.') + 1));
		++*(names->frame_count > 1 ? &inlined : &real);
	}
	ck_assert(inlined && real);
}

TEST(a_damaged_table_costs_names_and_no_more)
{
	size_t size;
	const char *whole = read_file(strip(newest_gofmt()), &size);
	GElf_Shdr text = section_of("stripped", ".text").header;
	GElf_Shdr table = section_of("stripped", ".gopclntab").header;
	g_autoptr(GRand) random = g_rand_new_with_seed(19);
	size_t named = 0, unnamed = 0;
	for (unsigned round = 0; round < 20; round++) {
		g_autofree char *bytes = g_memdup2(whole, size);
		// Every other round hits the header.
		int32_t reach = round % 2 ? 72 : (int32_t)table.sh_size;
		for (int32_t i = 0; i <= reach / 100; i++)
			bytes[table.sh_offset + g_rand_int_range(random, 0, reach)] =
				(char)g_rand_int(random);
		const struct module *module =
			module_of_file(write_file(format("damaged-%u", round), bytes, size));
		struct symbolizer *symbolizer = new_symbolizer(.inlines = true, .lines = true);
		for (uint64_t at = 0; at < text.sh_size; at += 4099) {
			const struct site *site = symcache_site(symbolizer->cache, module,
								text.sh_offset + at, false);
			const struct site_names *names = symcache_names(symbolizer->cache, site);
			symcache_rule(symbolizer->cache, site);
			if (site_names_symbol(names))
				ck_assert_uint_lt(site->offset - names->symbol_offset,
						  names->symbol_size);
			++*(site_names_symbol(names) ? &named : &unnamed);
		}
	}
	ck_assert(named && unnamed);
}
