// The short way to an unwind rule, against libdw's.
#include <inttypes.h>

#include "support/command.h"
#include "symcache/cfi/cfi.h"
#include "symcache/cfi/plain_rules.h"

#define MOST_ADDRESSES 60000

// Returns the share of the addresses with a rule that the short way answered.
static double compare_rules(const char *path)
{
	SCOPED(elf_file_close) struct elf_file *file = elf_file_open(path);
	struct elf_section text;
	ck_assert(file && elf_file_find_section(file, ".text", &text));
	struct cfi_table *table = cfi_table_open_eh_frame(file);
	size_t covered = 0, answered = 0;
	for (uint64_t at = 0; at < text.header.sh_size + 8;
	     at += text.header.sh_size / MOST_ADDRESSES + 1) {
		uint64_t address = text.header.sh_addr + at;
		struct cfi_row row;
		struct unwind_rule plain, full = { .kind = RULE_NO_CFI };
		if (cfi_table_read_row(table, address, &row)) {
			full = cfi_row_compile(&row, file->machine);
			cfi_row_deinit(&row);
			covered++;
		}
		if (!plain_rule_find(file, address, &plain))
			continue;
		answered++;
		if (plain.kind != full.kind || plain.cfa_offset != full.cfa_offset ||
		    plain.fp_offset != full.fp_offset || plain.ra_offset != full.ra_offset)
			ck_abort_msg("the rules differ at %#" PRIx64 " of %s", address, path);
	}
	cfi_table_close(table);
	return (double)answered / (double)covered;
}

static const char *const libraries[] = { "libc.so.6", "libstdc++.so", "libgcc_s.so.1" };

TEST_EACH(the_short_way_agrees_with_libdw_on_real_libraries, libraries)
{
	const char *path =
		split_lines(run_ok("g++", format("-print-file-name=%s", libraries[_i])))[0];
	ck_assert_double_gt(compare_rules(path), 0.95);
}

static const char *const targets[] = {
	"--target=i386-linux-gnu",
	"--target=aarch64-linux-gnu -mbranch-protection=pac-ret+b-key",
};

TEST_EACH(the_short_way_agrees_with_libdw_on_other_cpus, targets)
{
	require_tool("ld.lld");
	const char *library = compile(.source = "freestanding.c", .compiler = "clang",
				      .flags = format("-O2 -shared -fPIC -nostdlib -fuse-ld=lld %s",
						      targets[_i]));
	ck_assert_double_gt(compare_rules(library), 0.95);
}
