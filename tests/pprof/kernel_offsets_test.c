// What is saved or exported says nothing of where the kernel lay.
#include "profile/kernel_offsets.h"
#include "support/command.h"
#include "support/given.h"

#define ROWS "-s dso,sym,srcline -n --no-children -g none -q"
#define WITHOUT_FINGERPRINT "sed -E 's/ f2 3e 08( ..){8}//'"
#define KALLSYMS "--kallsyms kallsyms"

static const struct boot {
	uint64_t text, modules;
} boots[] = {
	{ 0xffffffff9a200000, 0xffffffffc0123000 },
	{ 0xffffffffb7e00000, 0xffffffffc0456000 },
};

// Code of every kind, with and without a name. Under kptr_restrict, mappings are all zeros.
static void record_boot(const char *path, struct boot boot, bool is_restricted)
{
	write_text("kallsyms", "ffffffff81000000 T _text\nffffffff81000100 T schedule\n"
			       "ffffffff81000200 T _etext\nffffffffc0001000 t ext4_read\t[ext4]\n");
	uint64_t text = is_restricted ? 0 : boot.text, bpf = boot.modules + 0x20000;
	forget_recording();
	given_mmap(.kernel = true, .start = text, .size = text ? -text - 1 : 0, .pgoff = text,
		   .path = "[kernel.kallsyms]_text");
	if (!is_restricted) {
		given_mmap(.kernel = true, .start = boot.modules, .size = 0x2000, .path = "[ext4]");
		given_mmap(.kernel = true, .start = boot.modules + 0x8000,
			   .size = -boot.modules - 0x8001, .path = "[last]");
	}
	given_ksymbol(.start = bpf, .size = 0x40, .name = "bpf_prog_1_f");
	const uint64_t addresses[] = {
		boot.text + 0x110,
		boot.text + 0x54321,
		boot.text - 0x1000,
		boot.modules + 0x10,
		boot.modules + 0x4000,
		boot.modules + 0x8077,
		bpf + 8,
	};
	for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++)
		given_sample(.time = i + 1, .kernel = true,
			     .chain = WORDS(PERF_CONTEXT_KERNEL, addresses[i], boot.text + 0x120));
	given_sample(.time = 9, .ip = boot.text + 0x130); // In user mode, by a skid.
	write_recording(.path = path);
}

static const char *const exports[] = {
	("merge perf.data -o - | zcat | od -An -v -tx1 | tr -d '\\n' | " WITHOUT_FINGERPRINT),
	"export --format json -s sym,srcline",
	"export --format folded",
	"export --format firefox",
	"flamegraph --format html -o -",
	"flamegraph --format svg -o -",
};

TEST_LOOP(two_boots_export_the_same, 2 * G_N_ELEMENTS(exports))
{
	const char *texts[2];
	for (int i = 0; i < 2; i++) {
		record_boot("perf.data", boots[i], _i % 2);
		texts[i] = shell_ok("touch -d @1000 perf.data; f() { fastreport \"$@\" " KALLSYMS
				    "; }; f %s",
				    exports[_i / 2]);
	}
	assert_same_text(texts[0], texts[1]);
}

TEST(a_saved_profile_shows_offsets_and_a_recording_addresses)
{
	record_boot("perf.data", boots[0], false);
	assert_contains(shell_ok("fastreport report " ROWS " " KALLSYMS), "[k] 0xffffffff9a254321");
	const char *rows = shell_ok("fastreport merge perf.data -o saved " KALLSYMS
				    "; fastreport report -i saved " ROWS);
	assert_matches(rows, "\\[kernel.kallsyms\\] +\\[k\\] 0x0+54321 ");
	assert_matches(rows, "\\[last\\] +\\[k\\] 0x0+77 ");
	assert_matches(rows, "\\[k\\] schedule +schedule\\+16$");
	assert_matches(rows, "\\[k\\] ext4_read +ext4_read\\+16$");
	assert_matches(rows, "\\[k\\] bpf_prog_1_f +bpf_prog_1_f\\+8$");
	assert_lacks(rows, "0xf");
	shell_ok("fastreport merge saved -o - | cmp - saved");
}

TEST(the_kernel_of_a_saved_profile_can_be_annotated)
{
	write_text("head.s", ".text\n.globl _text, imported\n_text: nop\nimported: ret\n");
	const char *image =
		compile(.source = "freestanding.c", .output = "vmlinux",
			.flags = "-O2 -g -nostdlib -static -fno-pie -mcmodel=kernel "
				 "-Wl,-e_text,-Ttext-segment=0xffffffff81000000 head.s");
	uint64_t text = boots[0].text;
	given_mmap(.kernel = true, .start = text, .size = 0x1000, .pgoff = text,
		   .path = "[kernel.kallsyms]_text", .build_id = build_id_of(image));
	given_sample(.time = 2, .kernel = true,
		     .ip = text + symbol_address(image, "second") - symbol_address(image, "_text"));
	write_recording();
	fastreport_ok("merge", "perf.data", "-o", "saved");
	const char *listing = fastreport_ok("annotate", "-i", "saved", "second");
	assert_contains(listing, " 100.00 :   ffffffff8100");
	assert_same_text(listing, fastreport_ok("annotate", "second"));
}

static const char *const traces[][2] = {
	{ "call_site=ffffffff9a200110 ptr=0xffff888004c1e000 bytes=64",
	  "call_site=[pointer] ptr=[pointer] bytes=64" },
	{ "(FFFFFFFF9A200110 <- ff11000004c1e000)", "([pointer] <- [pointer])" },
	{ "work=18446744072000372736", "work=[pointer]" },
	{ "ret=-131391559180288 span=0-ffff888004c1e000", "ret=[pointer] span=0-[pointer]" },
	{ "lag=-3000000000 mask=c4c1e000", "lag=-3000000000 mask=c4c1e000" },
	{ "ARRAY[ff, ff, 88, 80, 04, c1, e0, 00, 01]", "ARRAY[[pointer], 01]" },
	{ "dfd: 0xffffffffffffff9c, buf: 0x00007ffd1c2a4e10, ns=1700000000000000000",
	  "dfd: 0xffffffffffffff9c, buf: 0x00007ffd1c2a4e10, ns=1700000000000000000" },
};

TEST_EACH(pointers_among_the_fields_of_a_tracepoint_are_blanked, traces)
{
	struct label_value label = { .text = traces[_i][0] };
	struct profile profile = { .columns = { 1, { DIMENSION(TRACE) } },
				   .label_sets = &label,
				   .label_set_count = 1 };
	profile_use_kernel_offsets(&profile);
	ck_assert_str_eq(label.text, traces[_i][1]);
	arena_deinit(&profile.arena);
}

// `old` is the first shard of the list a.data, b.data; see fixtures/README.md.
static void given_released_shard(void)
{
	record_boot("perf.data", boots[0], false);
	shell_ok("cp '%s'/* . && mv shard1.pb.gz old", source_path("tests/fixtures/two-boots"));
}

TEST(a_profile_with_kernel_addresses_still_opens_whole)
{
	given_released_shard();
	assert_same_text(shell_ok("fastreport report -i old " ROWS),
			 shell_ok("fastreport report -i a.data " ROWS " " KALLSYMS));
}

TEST(a_shard_with_kernel_addresses_adds_up_with_one_of_offsets)
{
	given_released_shard();
	shell_ok("fastreport merge a.data b.data " KALLSYMS " --shard 2/2 -o new && "
		 "fastreport merge a.data b.data " KALLSYMS " -o whole && "
		 "fastreport merge old new -o both");
	const char *rows = shell_ok("fastreport report -i whole " ROWS);
	assert_matches(rows, " 2 +\\[kernel.kallsyms\\] +\\[k\\] 0x0+54321 ");
	assert_same_text(shell_ok("fastreport report -i both " ROWS), rows);
	assert_same_text(shell_ok("fastreport report -i old -i new " ROWS), rows);
	assert_same_text(shell_ok("fastreport report -i a.data -i b.data " KALLSYMS " -i both " ROWS
				  " | cut -c-8"),
			 shell_ok("fastreport report -i whole " ROWS " | cut -c-8"));
}

TEST(addresses_and_offsets_do_not_differ)
{
	given_released_shard();
	shell_ok("fastreport merge b.data " KALLSYMS " -o new");
	for (const char *const *sides = STRINGS("old new", "new a.data", "b.data old"); *sides;
	     sides++) {
		const char *rows = shell_ok("fastreport diff -q " KALLSYMS " %s", *sides);
		assert_contains(rows, "0x0000000000054321");
		ck_assert_uint_eq(count_occurrences(rows, " +0.00%"),
				  count_occurrences(rows, "\n"));
	}
}
