// Functions that were folded into one are marked, and aliases are not.
#include "support/names.h"
#include "support/sampled.h"

#define MARK " \\[identical code\\]"
#define FOLDED_BY(linker) "-ffunction-sections -Wl,--icf=all -fuse-ld=" linker
// gold and mold would also compare the padding of unwind tables.
#define GCC_FOLDED_BY(linker) "-fno-ipa-icf -fno-asynchronous-unwind-tables " FOLDED_BY(linker)

// The names at each byte of the function whose symbol contains `part`, one a line.
static const char *names_within(const char *program, const char *part, bool with_dwarf)
{
	const char *line = shell_ok(NM " -S '%s' | grep -F '%s' | sed -n 1p", program, part);
	char *rest;
	uint64_t start = offset_of_address(program, strtoull(line, &rest, 16));
	struct symbolizer *symbolizer = new_symbolizer(.inlines = with_dwarf, .lines = with_dwarf);
	const struct module *module = module_of_file(program);
	GString *names = keep(g_string_new(NULL));
	for (uint64_t i = 0, size = strtoull(rest, NULL, 16); i < size; i++)
		g_string_append_printf(names, "%s\n", names_at(symbolizer, module, start + i));
	return names->str;
}

static void assert_every_line(const char *text, const char *pattern)
{
	ck_assert_str_ne(text, "");
	for (const char *const *line = split_lines(text); *line; line++)
		assert_matches(*line, pattern);
}

static const struct {
	const char *compiler, *flags, *linker;
	bool from_two_units, keeps_inlines;
} builds[] = {
	{ "gcc", GCC_FOLDED_BY("lld"), "ld.lld", .keeps_inlines = true },
	{ "gcc", GCC_FOLDED_BY("mold"), "ld.mold", .from_two_units = true, .keeps_inlines = true },
	{ "gcc", GCC_FOLDED_BY("gold"), .linker = "ld.gold" },
	{ "gcc", GCC_FOLDED_BY("gold"), "ld.gold", .from_two_units = true, .keeps_inlines = true },
	{ "clang", FOLDED_BY("lld"), "ld.lld", .from_two_units = true, .keeps_inlines = true },
	{ "clang", "-xc++ " FOLDED_BY("lld"), "ld.lld", .keeps_inlines = true },
	{ "gcc", "-DLINKAGE=static", "ld", .keeps_inlines = true },
	{ "gcc", "-DLINKAGE=static -flto", "ld", .keeps_inlines = true },
	{ "g++", "-DLINKAGE=static", "ld", .keeps_inlines = true },
};

PLAIN_TEST_EACH(twins_are_marked_and_never_mixed, builds)
{
	require_tool(builds[_i].linker);
	const char *flags = format("-O2 -g %s", builds[_i].flags), *other_unit = NULL;
	if (builds[_i].from_two_units) {
		other_unit = compile(.source = "twins.c", .compiler = builds[_i].compiler,
				     .flags = format("%s -DPART=1 -c", flags), .output = "1.o");
		flags = format("%s -DPART=2", flags);
	}
	const char *program = compile(.source = "twins.c", .compiler = builds[_i].compiler,
				      .flags = flags, .libs = other_unit);
	assert_every_line(names_within(program, "castor", false), "^(castor|polydeuces)" MARK "$");
	const char *names = names_within(program, "castor", true);
	assert_every_line(names, "^(?|inside_(\\w+) (?:\\S+ )?< \\1|(castor|polydeuces))" MARK);
	ck_assert_int_eq(strstr(names, "inside_") != NULL, builds[_i].keeps_inlines);
	ck_assert(!strstr(names, "castor") || !strstr(names, "polydeuces"));

	assert_every_line(names_within(program, "real_name", false), "^(real_name|pseudonym)$");
	assert_lacks(names_within(program, "real_name", true), "identical");
}

TEST(twins_are_marked_without_debug_data)
{
	const char *program = compile(.source = "twins.c", .flags = "-O2 -DLINKAGE=static");
	assert_every_line(names_within(program, "castor", true), MARK);
	assert_lacks(names_within(program, "real_name", true), "identical");
	require_tool("ld.lld");
	program = compile(.source = "twins.c", .flags = "-O2 " GCC_FOLDED_BY("lld"));
	assert_every_line(names_within(program, "castor", true), MARK);
}

TEST(the_symbols_of_a_constructor_and_of_the_c_library_are_aliases)
{
	require_tool("ld.lld");
	const char *program = compile(.text = "struct Box { Box(); int n; };\n"
					      "Box::Box() : n(4) {}\nint main() { return 0; }\n",
				      .flags = "-xc++ -O2 -static " GCC_FOLDED_BY("lld"));
	assert_every_line(names_within(program, "BoxC1", false), "^Box::Box$");
	assert_lacks(names_at(new_symbolizer(.demangling = DEMANGLE_NONE), module_of_file(program),
			      offset_of_symbol(program, "_ZN3BoxC1Ev")),
		     "identical");
	assert_lacks(names_within(program, " __libc_malloc", false), "identical");
	assert_lacks(names_within(program, " __memmove_sse2_unaligned", false), "identical");
}

TEST(a_twin_answers_to_its_plain_name)
{
	const char *program = compile(.source = "twins.c", .flags = "-O2 -g -DLINKAGE=static");
	record_with_sampler(.argv = STRINGS(program, "and", "a", "little", "longer"));
	assert_matches(fastreport_ok("report", "-g", "none", "--symbols", "castor"), "castor" MARK);
	assert_matches(fastreport_ok("annotate", "castor"), "imul");
}
