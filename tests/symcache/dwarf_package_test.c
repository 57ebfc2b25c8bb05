// Split DWARF in a package (.dwp) gives what the same files give loose.
#include "support/names.h"
#include "symcache/elf/elf_file.h"

// Each unit has a `helper` of its own, and inlines a `step` whose code is in several ranges.
static const char unit[] =
	"void sink(int);\n"
	"static inline void step(int x) { if (__builtin_expect(x > 9, 0)) sink(x); sink(1); }\n"
	"__attribute__((noinline)) static void helper(int x) { step(x); step(x + 3); sink(2); }\n"
	"void NAME(int x) { helper(x); step(x); sink(3); }\n";

static const struct build {
	const char *compiler, *flags, *packer, *after;
} builds[] = {
	{ "gcc", "-gdwarf-4", .packer = "dwp" },
	{ "gcc", "-gdwarf-4 -m32 -fno-reorder-blocks-and-partition", .packer = "dwp" },
	{ "gcc", "-gdwarf-5", .packer = "llvm-dwp" },
	{ "clang", "-gdwarf-4 -ffunction-sections", .packer = "llvm-dwp",
	  .after = "objcopy --compress-debug-sections program.dwp" },
	{ "clang", "-gdwarf-5 -m32", .packer = "llvm-dwp" },
	{ "clang", "-gdwarf-5", .packer = "llvm-dwp",
	  .after = "objcopy --only-keep-debug program program.debug && strip -g program" },
};

static void build_loose(const struct build *how)
{
	static const char *const names[] = { "first", "second", "third" };
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		compile(.source = write_text(format("%s.c", names[i]), unit),
			.compiler = how->compiler, .output = format("%s.o", names[i]),
			.flags = format("-c -O2 -fPIC -gsplit-dwarf -DNAME=%s %s", names[i],
					how->flags));
	shell_ok("gcc -shared -nostdlib -Wl,--build-id %s -o program *.o",
		 strstr(how->flags, "-m32") ? "-m32" : "");
}

// The frames at every byte of the code, each with the file that declares it.
static const char *describe_all(const char **warnings)
{
	SCOPED(elf_file_close) struct elf_file *file = elf_file_open("program");
	struct elf_section text;
	ck_assert(file && elf_file_find_section(file, ".text", &text));
	struct symbolizer *symbolizer = new_symbolizer(.inlines = true, .lines = true);
	const struct module *module = module_of_file(scratch_path("program"));
	GString *all = keep(g_string_new(NULL));
	for (uint64_t at = 0; at < text.header.sh_size; at++) {
		uint64_t offset = text.header.sh_offset + at;
		const struct site_names *names = symcache_names(
			symbolizer->cache, symcache_site(symbolizer->cache, module, offset, false));
		const struct declaration *declaration =
			declaration_read(names->frames->declaration);
		g_string_append_printf(all, "%s in %s\n", names_at(symbolizer, module, offset),
				       declaration && declaration->file ? declaration->file : "-");
	}
	*warnings = warnings_of(symbolizer);
	return all->str;
}

TEST_EACH(a_package_gives_the_frames_of_its_files, builds)
{
	build_loose(&builds[_i]);
	const char *warnings, *loose = describe_all(&warnings);
	assert_matches(loose, "^step third.c:2 < helper third.c:3 in /\\S*third.c$");
	shell_ok("%s -o program.dwp *.dwo && rm *.dwo && %s", require_tool(builds[_i].packer),
		 builds[_i].after ?: "true");
	assert_same_text(describe_all(&warnings), loose);
	ck_assert_str_eq(warnings, "");
}

TEST(a_unit_that_the_package_lacks_is_sought_loose_and_then_missed)
{
	build_loose(&builds[0]);
	const char *warnings, *loose = describe_all(&warnings);
	shell_ok("dwp -o program.dwp first.dwo third.dwo && rm first.dwo third.dwo");
	assert_same_text(describe_all(&warnings), loose);
	run_ok("rm", "second.dwo");
	const char *without = describe_all(&warnings);
	assert_contains(without, "step third.c");
	assert_lacks(without, "step second.c");
	assert_matches(warnings, "split DWARF files: \\S*second.dwo$");
}

TEST(a_damaged_package_costs_only_inline_frames)
{
	build_loose(&builds[0]);
	shell_ok("dwp -o whole.dwp *.dwo && rm *.dwo");
	const char *warnings;
	size_t size, in_helper = count_occurrences(describe_all(&warnings), "helper ");
	const char *whole = read_file("whole.dwp", &size);
	g_autoptr(GRand) random = g_rand_new_with_seed(7);
	for (int round = 0; round < 100; round++) {
		g_autofree char *bytes = g_memdup2(whole, size);
		for (int i = 0; i < 8; i++)
			bytes[g_rand_int_range(random, 0, (int32_t)size)] =
				(char)g_rand_int(random);
		write_file("program.dwp", bytes, size);
		ck_assert_uint_ge(count_occurrences(describe_all(&warnings), "helper "), in_helper);
	}
}
