// What the lines of a perf map say of an address.
#include "base/code/undated_code.h"
#include "support/command.h"
#include "support/given.h"
#include "support/names.h"

static const struct module *module_with_map(const char *text)
{
	write_text("root/tmp/perf-77.map", text);
	return new_module(.kind = MODULE_ANONYMOUS, .path = "/tmp/perf-77.map", .pid = 77);
}

static const char *const same_maps[] = {
	"1000 20 LazyCompile:*f a.js:1\n1020 10 g\n",
	"\357\273\2770x1000 0x20 LazyCompile:*f a.js:1\r\n\r\n0x1020 0x10 g\r\n",
	"1000 20 LazyCompile:*f a.js:1\r1020 10 g\r",
	"1000 20 LazyCompile:*f a.js:1\r\r1020 10 g\n",
	"  1020\t10   g \n0000000000001000 20 LazyCompile:*f a.js:1",
};

TEST_EACH(a_perf_map_names_generated_code_however_it_is_spelled, same_maps)
{
	const struct module *module = module_with_map(same_maps[_i]);
	struct symbolizer *symbolizer = new_symbolizer(.symfs = "root");
	ck_assert_str_eq(names_at(symbolizer, module, 0xfff), "?");
	ck_assert_str_eq(names_at(symbolizer, module, 0x101f), "LazyCompile:*f a.js:1");
	ck_assert_str_eq(names_at(symbolizer, module, 0x1020), "g");
	ck_assert_str_eq(names_at(symbolizer, module, 0x1030), "?");
	ck_assert_str_eq(warnings_of(symbolizer), "");
}

TEST(doubts_about_a_perf_map_are_told)
{
	const struct module *module = module_with_map("1010 20 old\nnonsense\n1000 20 new\n");
	struct symbolizer *symbolizer = new_symbolizer(.symfs = "root");
	ck_assert_str_eq(names_at(symbolizer, module, 0x1020), "old");
	assert_contains(warnings_of(symbolizer), "skipped lines");
	assert_lacks(warnings_of(symbolizer), "several functions");
	ck_assert_str_eq(names_at(symbolizer, module, 0x1010), "[ambiguous]");
	assert_contains(warnings_of(symbolizer), "several functions");
}

static const struct {
	const char *lines[2], *names; // At 0x1008, 0x1018 and 0x1028.
} overlaps[] = {
	{ { "1000 30 f", "1000 30 g" }, "[ambiguous], [ambiguous], [ambiguous]" },
	{ { "1000 20 f", "1010 20 g" }, "f, [ambiguous], g" },
	{ { "1000 30 f", "1010 10 g" }, "f, [ambiguous], f" },
	{ { "1000 30 f", "1018 0 empty" }, "f, f, f" },
	{ { "1000 20 f", "1010 20 f" }, "f, f, f" },
	{ { "1000 20 JS:^f a.js:1", "1010 20 JS:*'f a.js:1" },
	  "JS:^f a.js:1, JS:f a.js:1, JS:*'f a.js:1" },
	{ { "1000 20 JS:*f a.js:1", "1010 10 JS:*f a.js:9" }, "JS:*f a.js:1, [ambiguous], ?" },
	{ { "1010 10 Function:^f a.js:1", "1010 10 LazyCompile:*f a.js:1" }, "?, JS:f a.js:1, ?" },
	{ { "1010 10 A::F()[QuickJitted]", "1010 10 A::F()[OptimizedTier1]" }, "?, A::F(), ?" },
	{ { "1010 10 A::F[int]", "1010 10 A::F[long]" }, "?, [ambiguous], ?" },
	{ { "1010 10 A::~A", "1010 10 A::A" }, "?, [ambiguous], ?" },
	{ { "800 40000000 heap", "1010 10 f" }, "heap, f, heap" },
	{ { "800 ffffffffffffffff all", "1010 10 f" }, "all, f, all" },
};

TEST_LOOP(lines_that_overlap_mean_the_same_in_either_order, 2 * G_N_ELEMENTS(overlaps))
{
	const char *const *lines = overlaps[_i / 2].lines;
	const struct module *module =
		module_with_map(format("%s\n%s\n", lines[_i % 2], lines[1 - _i % 2]));
	struct symbolizer *symbolizer = new_symbolizer(.symfs = "root");
	ck_assert_str_eq(format("%s, %s, %s", names_at(symbolizer, module, 0x1008),
				names_at(symbolizer, module, 0x1018),
				names_at(symbolizer, module, 0x1028)),
			 overlaps[_i / 2].names);
}

static const char *name_by_all_entries(const struct listed_code *entries, size_t count,
				       uint64_t address)
{
	const char *name = NULL;
	bool tiers_differ = false;
	for (size_t i = 0; i < count; i++) {
		if (address < entries[i].start || address >= entries[i].end)
			continue;
		if (name && name[4] != entries[i].name[4])
			return "[ambiguous]";
		tiers_differ |= name && name != entries[i].name;
		name = entries[i].name;
	}
	return tiers_differ ? format("JS:%c", name[4]) : name;
}

TEST_LOOP(an_address_gets_the_name_that_all_its_entries_agree_on, 30)
{
	static const char *const names[] = { "JS:*f", "JS:*f", "JS:^f", "JS:*g", "JS:^h" };
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	struct listed_code entries[40];
	struct undated_code code = { 0 };
	uint64_t start = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(entries); i++) {
		start += g_rand_int_range(random, 0, 10);
		entries[i] = (struct listed_code){ start, start + g_rand_int_range(random, 0, 24),
						   names[g_rand_int_range(random, 0, 3 + _i % 3)] };
		undated_code_add(&code, entries[i]);
	}
	undated_code_finish(&code);
	ck_assert_uint_le(code.pieces.count, 2 * G_N_ELEMENTS(entries));
	for (uint64_t address = 0; address < start + 30; address++) {
		const struct code_piece *piece = undated_code_find(&code, address);
		ck_assert_pstr_eq(piece ? piece->function.name : NULL,
				  name_by_all_entries(entries, G_N_ELEMENTS(entries), address));
	}
	undated_code_deinit(&code);
}

TEST(ambiguous_code_is_one_row_in_a_report_and_in_its_saved_profile)
{
	write_text("root/tmp/perf-100.map", "1000 20 f\n1000 10 g\n2000 20 f\n2000 20 h\n");
	given_mmap(.time = 1, .start = 0x1000, .size = 0x4000, .path = "//anon");
	given_sample(.time = 2, .ip = 0x1008, .period = 2);
	given_sample(.time = 3, .ip = 0x1018);
	given_sample(.time = 4, .ip = 0x2008);
	write_recording();
	const char *rows = "75.00% \\[\\.\\] \\[ambiguous\\]\n25.00% \\[\\.\\] f$";
	assert_matches(squeeze(fastreport_ok("report", "--symfs", "root", "--no-children", "-g",
					     "none", "-s", "sym")),
		       rows);
	fastreport_ok("merge", "--symfs", "root", "-o", "saved.pb.gz", "perf.data");
	assert_matches(squeeze(fastreport_ok("report", "-i", "saved.pb.gz", "--no-children", "-g",
					     "none", "-s", "sym")),
		       rows);
}

TEST(lines_that_come_while_the_program_runs_count_too)
{
	const struct module *module = module_with_map("1000 10 early\n");
	struct symbolizer *symbolizer = new_symbolizer(.symfs = "root");
	ck_assert_str_eq(names_at(symbolizer, module, 0x1000), "early");
	shell_ok("printf '2000 10 late\\n3000 10 hal' >> root/tmp/perf-77.map");
	ck_assert_str_eq(names_at(symbolizer, module, 0x2000), "late");
	ck_assert_str_eq(names_at(symbolizer, module, 0x2010), "?");
	ck_assert_str_eq(names_at(symbolizer, module, 0x3000), "?");
	shell_ok("printf 'f\\n2008 10 rival\\n' >> root/tmp/perf-77.map");
	ck_assert_str_eq(names_at(symbolizer, module, 0x3001), "half");
	ck_assert_str_eq(names_at(symbolizer, module, 0x2009), "[ambiguous]");
}

TEST(so_does_a_map_that_is_made_after_the_first_search)
{
	const struct module *module = module_with_map("1000 10 early\n2000 10 late\n");
	run_ok("mv", "root/tmp/perf-77.map", "aside");
	struct symbolizer *symbolizer = new_symbolizer(.symfs = "root");
	ck_assert_str_eq(names_at(symbolizer, module, 0x1000), "?");
	run_ok("mv", "aside", "root/tmp/perf-77.map");
	g_usleep(2000); // Searches are a millisecond apart.
	ck_assert_str_eq(names_at(symbolizer, module, 0x2000), "late");
}
