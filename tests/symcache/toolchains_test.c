// One known chain, built in many ways: its frames against the true ones, its names against the
// source, and inline chains and lines against llvm-symbolizer.
#include "support/names.h"
#include "support/stacks.h"

#define LIBC_FRAMES "(?:[^<]+ < )+"
#define WHOLE_CHAIN(middle)                                                                        \
	"leaf < compare < \\w*bsearch\\S* < search < " middle "outer < main < " LIBC_FRAMES        \
	"_start$"
#define WITH_INLINES WHOLE_CHAIN("middle \\(inlined\\) < ")
#define WITHOUT_INLINES "^" WHOLE_CHAIN("")
#define DETACH                                                                                     \
	"objcopy --only-keep-debug program program.dbg && objcopy -S "                             \
	"--add-gnu-debuglink=program.dbg program"

static struct found true_stacks_of(const char *program)
{
	const char *recording = record_with_sampler(.argv = STRINGS(program, "20"));
	struct found found = find_stacks();
	assert_true_stacks(found, read_truth(recording));
	return found;
}

struct build {
	const char *compiler, *flags;
	const char *tool;  // One that the flags or the next step need.
	const char *after; // A command that changes "program".
};

// Leaves the file as the linker wrote it in "original".
static const char *build(const char *source, const struct build *how)
{
	if (how->tool)
		require_tool(how->tool);
	const char *program = compile(.source = source, .compiler = how->compiler,
				      .flags = format("-O2 -g %s", how->flags ?: ""));
	shell_ok("cp program original && %s", how->after ?: "true");
	return program;
}

static void check_build(const struct build *how)
{
	const char *program = build("callback.c", how);
	struct found found = true_stacks_of(program);
	assert_chains(found, "leaf", WITH_INLINES);
	ck_assert_str_eq(found.warnings, "");
	assert_names_match_llvm(program, "original");
}

// Each row tries several independent choices, as starting the tools is what takes the time.
static const struct build layouts[] = {
	{ "gcc", "-fuse-ld=gold -gdwarf-4", .tool = "ld.gold" },
	{ "gcc", "-fuse-ld=gold -no-pie -gdwarf-3 -gstrict-dwarf", .tool = "ld.gold" },
	{ "gcc", "-fuse-ld=mold -Os -Wl,-z,now", .tool = "ld.mold" },
	{ "clang", "-fuse-ld=mold -no-pie -gdwarf-4", .tool = "ld.mold" },
	{ "clang", "-fuse-ld=lld -Wl,--no-rosegment,--image-base=0x7000000 -gdwarf-2",
	  .tool = "ld.lld" },
	{ "gcc", .flags = "-Wl,-z,noseparate-code,-z,max-page-size=0x200000,--build-id=none" },
	{ "gcc", .flags = "-Wl,--build-id=md5 -fno-plt -fcf-protection" },
	// Two segments of code, each at its own distance from its place in the file.
	{ "gcc", .flags = "-ffunction-sections "
			  "-Wl,--unique=.text.leaf,--section-start=.text.leaf=0x900000" },
	{ "gcc", .flags = "-flto" },
	{ "clang", "-flto=thin -fuse-ld=lld", .tool = "ld.lld" },
	{ "clang",
	  "-gline-tables-only -ffunction-sections -fuse-ld=lld -Wl,--icf=all,--gc-sections",
	  .tool = "ld.lld" },
};

PLAIN_TEST_EACH(every_layout_gives_the_known_chain, layouts)
{
	check_build(&layouts[_i]);
}

#define DWZ(flags) "cp program twin && dwz " flags " -m common.debug program twin"

static const struct build debug_formats[] = {
	{ "gcc", .flags = "-gdwarf-2" },
	{ "clang", .flags = "-gdwarf-5 -gdwarf64" },
	{ "gcc", .flags = "-gz=zlib" },
	{ "gcc", .after = "objcopy --compress-debug-sections=zlib-gnu program" },
	{ "gcc", .after = "objcopy --compress-debug-sections=zstd program" },
	{ "gcc", .after = DETACH },
	{ "gcc", "-Wl,--build-id=none", .after = DETACH },
	{ "gcc", .tool = "dwz", .after = DWZ("") },
	{ "gcc", .tool = "dwz", .after = DWZ("--dwarf-5") },
};

TEST_EACH(every_debug_format_gives_the_known_chain, debug_formats)
{
	check_build(&debug_formats[_i]);
}

static const char *const split_builds[][2] = {
	{ "gcc", "-gdwarf-4" },
	{ "gcc", "-gdwarf-5" },
	{ "clang", "-gdwarf-4" },
	{ "clang", "-gdwarf-5" },
};

static const char *build_split(const char *const how[2])
{
	compile(.source = "callback.c", .compiler = how[0], .output = "unit.o",
		.flags = format("-c -O2 -gsplit-dwarf %s", how[1]));
	run_ok(how[0], "-o", "program", "unit.o");
	return scratch_path("program");
}

PLAIN_TEST_EACH(split_dwarf_gives_inline_frames_while_its_files_are_there, split_builds)
{
	assert_chains(true_stacks_of(build_split(split_builds[_i])), "leaf", WITH_INLINES);
	run_ok("rm", "unit.dwo");
	struct found found = find_stacks();
	assert_chains(found, "leaf", WITHOUT_INLINES);
	assert_matches(found.warnings, "split DWARF files: \\S*unit.dwo$");
}

TEST(mini_debug_info_names_a_stripped_program)
{
	const struct build how = {
		.tool = "xz",
		.after = "objcopy --only-keep-debug program mini && strip -g mini && xz -0 mini && "
			 "objcopy -S --add-section .gnu_debugdata=mini.xz program",
	};
	assert_chains(true_stacks_of(build("callback.c", &how)), "leaf", WITHOUT_INLINES);
}

TEST(a_missing_dwz_file_is_named_and_costs_no_frame)
{
	const struct build how = { .tool = "dwz", .after = DWZ("") " && rm common.debug" };
	struct found found = true_stacks_of(build("callback.c", &how));
	assert_chains(found, "leaf", WHOLE_CHAIN("\\S+ \\(inlined\\) < "));
	assert_contains(found.warnings, "shared debug files are missing: common.debug");
}

// libgcc cannot follow these, so the source alone is the truth.
#define NO_EH_FRAME "-fno-asynchronous-unwind-tables "
static const struct build debug_frame_builds[] = {
	{ "gcc", .flags = NO_EH_FRAME },
	{ "gcc", NO_EH_FRAME "-gz", .after = DETACH },
	{ "clang", .flags = NO_EH_FRAME },
};

TEST_EACH(debug_frame_stands_in_for_eh_frame, debug_frame_builds)
{
	record_with_sampler(.argv = STRINGS(build("callback.c", &debug_frame_builds[_i]), "20"));
	assert_chains(find_stacks(), "leaf", WITH_INLINES);
}

TEST(a_discarded_function_lends_neither_lines_nor_unwind_rules)
{
	// The linker moves its debug data to address 0, from where it reaches over all real code.
	write_text("dead.h",
		   "#define PAD __asm__ volatile(\".skip 64\");\n"
		   "#define X8(x) x x x x x x x x\n"
		   "void dead(void) { volatile char frame[999]; X8(X8(X8(PAD frame[0]++;))) }\n");
	const struct build how = {
		.flags = NO_EH_FRAME
		"-include dead.h -fno-toplevel-reorder -ffunction-sections -Wl,--gc-sections",
	};
	const char *program = build("callback.c", &how);
	record_with_sampler(.argv = STRINGS(program, "20"));
	assert_chains(find_stacks(), "leaf", WITH_INLINES);

	struct symbolizer *symbolizer = new_symbolizer(.lines = true);
	const struct module *module = module_of_file(program);
	uint64_t start = offset_of_symbol(program, "search");
	for (uint64_t at = start; at < start + 40; at++)
		assert_matches(names_at(symbolizer, module, at), "^search callback.c:");
}

static const struct build cpp_builds[] = {
	{ "g++", .flags = "-fdebug-types-section -gdwarf-4" },
	{ "g++", .flags = "-flto" },
	{ "clang++", "-fuse-ld=lld", .tool = "ld.lld" },
};

PLAIN_TEST_EACH(cpp_templates_lambdas_and_local_classes_have_their_names, cpp_builds)
{
	const char *program = build("chain.cpp", &cpp_builds[_i]);
	assert_chains(true_stacks_of(program), "shop::leaf<int>",
		      "shop::leaf<int> < shop::Store<int>::outer.*::Local::step < "
		      ".*operator\\(\\) \\(inlined\\) < shop::Store<int>::outer < main < ");
	assert_names_match_llvm(program, program);
}

static const char *const rust_flags[] = { "-Ccodegen-units=4", "-Csymbol-mangling-version=v0" };

PLAIN_TEST_EACH(rust_gives_the_known_chain, rust_flags)
{
	const char *program = compile(.source = "chain.rs", .compiler = "rustc",
				      .flags = format("-O -g %s", rust_flags[_i]));
	struct found found = true_stacks_of(program);
	size_t in_leaf = count_chains(found, "Engine\\S*::leaf < ");
	ck_assert_uint_gt(in_leaf, 0);
	ck_assert_uint_eq(
		count_chains(found,
			     "chain::Engine<(T|u32)>>?::leaf < chain::middle \\(inlined\\) < "
			     "chain::outer < chain::main < .* < main < " LIBC_FRAMES "_start$"),
		in_leaf);
	assert_names_match_llvm(program, program);
}

// The sampler cannot live in musl.
static struct found stacks_by_perf(const char *program)
{
	perf_record(require_perf(0), "perf.data", "-e", "cpu-clock:u", "--call-graph", "dwarf",
		    program);
	return find_stacks();
}

static const char *const musl_flags[] = { "", "-static" };

PLAIN_TEST_EACH(musl_gives_the_known_chain, musl_flags)
{
	const char *program = compile(.source = "frames.c", .compiler = "musl-gcc",
				      .flags = format("-O2 -g %s", musl_flags[_i]));
	assert_chains(stacks_by_perf(program), "many_registers",
		      "^many_registers < variable_size < realigned < main < ");
}

static const char *const damaged_sections[] = { ".debug_info", ".debug_abbrev", ".debug_line",
						".debug_str", ".debug_rnglists" };

TEST(damaged_debug_data_costs_no_frame)
{
	const char *program = compile(.source = "callback.c");
	const char *recording = record_with_sampler(.argv = STRINGS(program, "20"));
	run_ok("cp", program, "original");
	g_autoptr(GRand) random = g_rand_new_with_seed(5);
	for (size_t i = 0; i < G_N_ELEMENTS(damaged_sections); i++) {
		shell_ok("objcopy --dump-section %s=section original unused", damaged_sections[i]);
		size_t size;
		char *bytes = (char *)read_file("section", &size);
		for (size_t at = 12; at < size; at += g_rand_int_range(random, 1, 20))
			bytes[at] = (char)g_rand_int(random);
		write_file("section", bytes, size);
		shell_ok("objcopy --update-section %s=section original program",
			 damaged_sections[i]);
		struct found found = find_stacks(.symcache.lines = true);
		assert_true_stacks(found, read_truth(recording));
		assert_chains(found, "leaf", "leaf < (.* < )?outer < (.* < )?main < ");
		if (i == 1)
			assert_matches(found.warnings, "debug data is damaged: \\S*/program$");
	}
}
