// DWARF that is inflated piece by piece gives what it gives uncompressed.
#include "support/deflated.h"
#include "support/names.h"
#include "symcache/elf/elf_file.h"

#define FOLDER ".cache/fastreport/debug"
#define BLOCK_SIZE 48
#define LOOKUPS 48

// The enum makes a unit longer than its head, and the many calls do so for its lists of ranges.
static const char unit[] =
	"#define X8(a) a##0, a##1, a##2, a##3, a##4, a##5, a##6, a##7\n"
	"#define X32(a) X8(a##e), X8(a##b), X8(a##c), X8(a##d)\n"
	"enum pad { X32(first), X32(second), X32(third) };\n"
	"void sink(pad);\n"
	"struct s { static void step(int x) { if (x > 9) sink(pad(x)); sink(firstd0); } };\n"
	"namespace { struct local { void twice(int x) { s::step(x); s::step(x + 3); } }; }\n"
	"[[gnu::noinline, gnu::section(\".text.unlikely\")]] " // So it comes first.
	"static void helper(int x) { [&] { local().twice(x); }(); x++; }\n"
	"#define S4(x) s::step(x); s::step(x * 2); s::step(x * 3); s::step(x * 5);\n"
	"#define S16(x) S4(x) S4(x * 7) S4(x * 11) S4(x * 13)\n"
	"void NAME(int x) { helper(x); S16(x) S16(x * 17) S16(x * 19) S16(x * 23) }\n";

static const struct build {
	const char *compiler, *flags, *after;
} builds[] = {
	{ "g++", "-gdwarf-5", .after = "true" },
	{ "g++", "-gdwarf-4 -flto", .after = "true" },
	{ "g++", "-gsplit-dwarf -dumpdir $(printf %080d 0)", .after = "true" },
	// The id that ties a skeleton to its split unit lies past its head.
	{ "g++",
	  "-gsplit-dwarf -gdwarf-4 -fno-merge-debug-strings "
	  "-dumpdir $(d=$(printf %0200d/ 1 2 3); mkdir -p $d; echo $d)",
	  .after = "true" },
	{ "g++", "", .after = "cp program twin && dwz -m common program twin" },
	{ "g++", "-flto", .after = "cp program twin && dwz -5 -m common program twin" },
	{ "g++", "-fdebug-types-section", .after = "objcopy -R .debug_aranges program" },
	{ "clang++", "-gdwarf-5 -gdwarf64 -ffunction-sections", .after = "true" },
};

static void build(const struct build *how)
{
	write_text("one.cpp", format("#define NAME one\n%s", unit));
	write_text("two.cpp", format("#define NAME two\n%s", unit));
	if (strstr(how->after, "dwz"))
		require_tool("dwz");
	shell_ok("%s -O2 -g %s -fPIC -shared -nostdlib -Wl,--build-id -o program one.cpp two.cpp "
		 "&& %s",
		 require_tool(how->compiler), how->flags, how->after);
}

static void describe_at(GString *all, const struct symcache_options *options, uint64_t offset)
{
	// A new cache, lest one address profit from what another has had inflated.
	struct symbolizer *symbolizer = symbolizer_create(options);
	const struct module *module = module_of_file(scratch_path("program"));
	const struct site_names *names = symcache_names(
		symbolizer->cache, symcache_site(symbolizer->cache, module, offset, false));
	g_string_append(all, names_at(symbolizer, module, offset));
	for (uint32_t i = 0; i < names->frame_count; i++) {
		const struct declaration *declaration =
			declaration_read(names->frames[i].declaration);
		if (declaration)
			g_string_append_printf(all, " [%s, %s, %u]", declaration->scope ?: "-",
					       declaration->file ?: "-",
					       names->frames[i].start_line);
	}
	g_string_append_printf(all, "%s\n", warnings_of(symbolizer));
}

static const char *describe_all(void)
{
	SCOPED(elf_file_close) struct elf_file *file = elf_file_open("program");
	struct elf_section text;
	ck_assert(file && elf_file_find_section(file, ".text", &text));
	GString *all = keep(g_string_new(NULL));
	for (uint64_t i = 0; i < LOOKUPS; i++) {
		uint64_t at =
			i < LOOKUPS / 2 ? 3 * i : text.header.sh_size * (2 * i - LOOKUPS) / LOOKUPS;
		const struct symcache_options options = { .inlines = i % 3,
							  .lines = i % 2,
							  .lazy_piece_size = 1 };
		describe_at(all, &options, text.header.sh_offset + at);
	}
	return all->str;
}

TEST_EACH(pieces_give_the_same_frames_and_declarations, builds)
{
	build(&builds[_i]);
	const char *whole = describe_all();
	assert_matches(whole,
		       "step \\w+.cpp:6 < .*twice \\w+.cpp:7 < .*helper \\w+.cpp:8 .*/\\w+.cpp");
	deflate_debug_sections("program", BLOCK_SIZE);
	if (g_file_test("common", G_FILE_TEST_EXISTS))
		deflate_debug_sections("common", BLOCK_SIZE);
	assert_same_text(describe_all(), whole);
	assert_contains(run_ok("ls", FOLDER), ".points");
}

// The file's number follows those of the header.
TEST(a_file_that_a_line_program_defines_has_its_name)
{
	write_text("code.s",
		   ".text\n.globl f\n.type f,%function\nf:\n.Lf: .skip 12\n.size f,12\n"
		   ".section .debug_abbrev\n.byte 1,0x11,0, 0x10,6, 0x11,1, 0x12,0xb, 0,0,0\n"
		   ".section .debug_info\n.long 2f-1f\n1: .short 4\n.long 0\n.byte 8,1\n"
		   ".long 0\n.quad .Lf\n.byte 12\n2:\n"
		   ".section .debug_line\n.long 3f-1f\n1: .short 2\n.long 2f-4f\n"
		   "4: .byte 1,1,0,1,5, 0,1,1,1, 0\n.asciz \"a.c\"\n.byte 0,0,0, 0\n"
		   "2: .byte 0,9,2\n.quad .Lf\n.byte 1\n"
		   ".byte 0,8,3\n.asciz \"b.c\"\n.byte 0,0,0\n"
		   ".byte 4,2, 2,4, 1,  4,3, 2,4, 1,  2,4, 0,1,1\n3:\n");
	shell_ok("%s -shared -nostdlib -o program code.s", require_tool("gcc"));
	struct symbolizer *symbolizer = new_symbolizer(.lines = true);
	const struct module *module = module_of_file(scratch_path("program"));
	uint64_t start = offset_of_symbol("program", "f");
	ck_assert_str_eq(names_at(symbolizer, module, start), "f a.c:1");
	ck_assert_str_eq(names_at(symbolizer, module, start + 4), "f b.c:1");
	ck_assert_str_eq(names_at(symbolizer, module, start + 8), "f");
}

static const char *names_with(const char *inlined_name, size_t padding)
{
	compile(.text = format("static inline void %s(void) { __asm__(\".skip 64\"); }\n"
			       "void outer(void) { %s(); }\n",
			       inlined_name, inlined_name),
		.flags = "-O2 -g -shared -nostdlib "
			 "-Wl,--build-id=0x0123456789abcdef0123456789abcdef");
	shell_ok("objcopy --dump-section .debug_str=texts program && truncate -s +%zu texts && "
		 "objcopy --update-section .debug_str=texts program",
		 padding);
	deflate_debug_sections("program", 0);
	return names_at(new_symbolizer(.inlines = true), module_of_file(scratch_path("program")),
			offset_of_symbol("program", "outer") + 8);
}

PLAIN_TEST(only_large_sections_are_cached_and_not_by_their_build_id)
{
	assert_contains(names_with("small", 0), "small");
	ck_assert(!g_file_test(".cache", G_FILE_TEST_EXISTS));
	assert_contains(names_with("early", 33 << 20), "early");
	assert_contains(names_with("later", 33 << 20), "later");
	ck_assert_uint_eq(count_occurrences(run_ok("ls", FOLDER), "\n"), 2);
}
