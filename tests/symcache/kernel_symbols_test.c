// Names for a kernel, its modules and a guest's, from made-up lists and images.
#include <dlfcn.h>
#include <elf.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include "support/command.h"
#include "support/given.h"
#include "support/names.h"
#include "support/stacks.h"
#include "symcache/elf/build_ids.h"

#define LINKED 0xffffffff81000000
#define MOVED 0xffffffff9a200000
#define MODULES 0xffffffffc0001000
#define OTHER_ID "0123456789012345678901234567890123456789"

#define KERNEL(...)                                                                                \
	new_module(.kind = MODULE_KERNEL, .in_kernel = true, .path = "[kernel.kallsyms]",          \
		   __VA_ARGS__)
#define KERNEL_MODULE(name, ...)                                                                   \
	new_module(.kind = MODULE_KERNEL_MODULE, .in_kernel = true, .short_name = name, __VA_ARGS__)

static const char *const same_lists[] = {
	"0000000000000000 A fixed_percpu_data\n"
	"ffffffff81000000 T _text\n"
	"ffffffff81000100 T schedule\n"
	"ffffffff81000200 t idle\n"
	"ffffffffc0001000 t ext4_read\t[ext4]\n"
	"ffffffffc0001080 T ext4_write\t[ext4]\n"
	"ffffffffc0009000 t bpf_prog_1_f\t[bpf]\n",

	"\xef\xbb\xbf"
	"ffffffff81000100 T schedule \r\n\r\n"
	"ffffffffc0001080 T ext4_write  [ext4]\r\n"
	"  ffffffff81000200  t  idle\r\n"
	"ffffffffc0009000 t bpf_prog_1_f [bpf]\r\n"
	"ffffffffc0001000 t ext4_read [ext4]\r\n"
	"FFFFFFFF81000000\tT\t_text",
};

TEST_EACH(kallsyms_names_a_kernel_and_modules_that_have_moved, same_lists)
{
	struct symbolizer *symbolizer =
		new_symbolizer(.kallsyms = write_text("list", same_lists[_i]));
	const struct module *kernel = KERNEL(.symbol = "_text", .address = MOVED);
	ck_assert_str_eq(names_at(symbolizer, kernel, MOVED + 0x1ff), "schedule");
	ck_assert_str_eq(names_at(symbolizer, kernel, MOVED + 0x200), "idle");
	ck_assert_str_eq(names_at(symbolizer, kernel, MOVED + 0x100000), "?");
	const struct module *ext4 =
		KERNEL_MODULE("[ext4]", .path = "/ext4.ko", .address = MODULES + 0x50000);
	ck_assert_str_eq(names_at(symbolizer, ext4, MODULES + 0x50084), "ext4_write");
	ck_assert_str_eq(warnings_of(symbolizer), "");
}

static const struct {
	uint16_t machine;
	const char *recorded_anchor;
	uint64_t recorded_address;
	const char *listed_anchor;
} anchors[] = {
	{ EM_X86_64, "_stext", MOVED, "ffffffff81000000 T _stext" },
	{ EM_X86_64, "_text", MOVED, "ffffffff81000000 T _stext" },
	{ EM_AARCH64, "_text", MOVED, "ffffffff81010000 T _stext" },
	{ EM_AARCH64, "_stext", MOVED + 0x10000, "ffffffff81000000 T _text" },
};

TEST_EACH(either_anchor_relocates_the_kernel, anchors)
{
	write_text("list", format("%s\nffffffff81020000 T f\nffffffff81020010 T g\n",
				  anchors[_i].listed_anchor));
	const struct module *kernel =
		KERNEL(.elf_machine = anchors[_i].machine, .symbol = anchors[_i].recorded_anchor,
		       .address = anchors[_i].recorded_address);
	ck_assert_str_eq(names_at(new_symbolizer(.kallsyms = "list"), kernel, MOVED + 0x2000f),
			 "f");
}

TEST(a_list_with_hidden_addresses_or_no_anchor_cannot_be_moved)
{
	const struct module *kernel = KERNEL(.symbol = "_text", .address = LINKED);
	struct symbolizer *symbolizer =
		new_symbolizer(.kallsyms = write_text("hidden", "0000000000000000 T _text\n"));
	ck_assert_str_eq(names_at(symbolizer, kernel, LINKED), "?");
	assert_matches(warnings_of(symbolizer), "kptr_restrict.*/hidden$");

	symbolizer = new_symbolizer(.kallsyms = write_text("cut", "ffffffff81000000 T f\n"));
	ck_assert_str_eq(names_at(symbolizer, kernel, LINKED), "f");
	ck_assert_str_eq(names_at(symbolizer, KERNEL(.symbol = "_text", .address = LINKED + 0x100),
				  LINKED + 0x100),
			 "?");
	assert_matches(warnings_of(symbolizer), "of another kernel or boot.*/cut$");
}

#define STEP 0x200000 // The least by which KASLR moves a kernel.
#define TEXT_SIZE 0x800010

static const struct {
	const char *list, *name;
} excerpts[] = {
	{ "ffffffff81000100 T f\nffffffff81700000 T g\n", "f" },
	{ "0000000000001000 D per_cpu\nffffffff81312340 T f\nffffffff81700000 T g\n", "f" },
	{ "ffffffff81200010 T f\nffffffff81700000 T g\n", "?" },
	{ "ffffffff80e12340 T f\nffffffff81700000 T g\n", "?" },
};

TEST_EACH(a_list_without_an_anchor_is_used_unless_it_begins_as_another_boot_would, excerpts)
{
	struct symbolizer *symbolizer =
		new_symbolizer(.kallsyms = write_text("excerpt", excerpts[_i].list));
	const struct module *kernel = KERNEL(.symbol = "_text", .address = LINKED);
	ck_assert_str_eq(names_at(symbolizer, kernel, LINKED + 0x400000), excerpts[_i].name);
}

// The list is of a boot at LINKED. Its two functions and a module's were sampled.
static const struct {
	int64_t moved;
	uint64_t mapped; // The size of the kernel's mapping; 0 if its address is hidden.
	const char *shown;
} boots[] = {
	{ 0, 0, "first last loaded " },
	{ STEP, 0, "[unknown] [unknown] [unknown] " },
	{ -STEP, 0, "[unknown] [unknown] [unknown] " },
	{ 0, TEXT_SIZE, "first last loaded " },
	{ STEP, TEXT_SIZE, "first last [unknown] " },		   // Modules move on their own.
	{ STEP, 2 * TEXT_SIZE, "first last [unknown] " },	   // Up to _edata.
	{ STEP, 0x1000000, "first last [unknown] " },		   // Up to a module.
	{ 0, TEXT_SIZE + 0x40, "[unknown] [unknown] [unknown] " }, // Another build.
};

TEST_EACH(a_given_list_is_not_used_against_the_evidence_of_the_recording, boots)
{
	write_text("list", "ffffffff81000000 T _text\nffffffff81000100 T first\n"
			   "ffffffff81700000 T last\nffffffff81800010 T _etext\n"
			   "ffffffff82000020 D _edata\nffffffffc0001000 t loaded [ext4]\n");
	uint64_t text = LINKED + (uint64_t)boots[_i].moved, start = boots[_i].mapped ? text : 0;
	given_string_feature(GIVEN_ARCH, "x86_64");
	if (start || _i % 2) // perf may leave it out.
		given_mmap(.kernel = true, .path = "[kernel.kallsyms]_text", .start = start,
			   .pgoff = start, .size = boots[_i].mapped);
	const uint64_t sampled[] = { text + 0x100, text + 0x700000, MODULES };
	for (size_t i = 0; i < G_N_ELEMENTS(sampled); i++)
		given_sample(.kernel = true, .time = 10 + i, .ip = sampled[i]);
	write_recording();
	ck_assert_str_eq(shell_ok("fastreport script --kallsyms list -G -F ip,sym | "
				  "awk '{ printf \"%%s \", $2 }'"),
			 boots[_i].shown);
}

TEST(a_guest_has_its_own_list)
{
	write_text("host", "ffffffff81000000 T _text\nffffffff81000100 T of_host\n");
	struct symbolizer *symbolizer =
		new_symbolizer(.kallsyms = "host",
			       .guest_kallsyms = write_text("guest", same_lists[0]));
	const struct module *guest = KERNEL(.in_guest = true, .symbol = "_text", .address = LINKED);
	ck_assert_str_eq(names_at(symbolizer, guest, LINKED + 0x100), "schedule");
	ck_assert_str_eq(names_at(symbolizer,
				  KERNEL_MODULE("[ext4]", .path = "[ext4]", .in_guest = true,
						.address = MODULES),
				  MODULES),
			 "ext4_read");
	ck_assert_str_eq(names_at(symbolizer, module_unknown(true, true), 0xffffffffc0009004),
			 "bpf_prog_1_f");
	ck_assert_str_eq(
		names_at(symbolizer, KERNEL(.symbol = "_text", .address = LINKED), LINKED + 0x100),
		"of_host");

	ck_assert_str_eq(
		names_at(symbolizer = new_symbolizer(.kallsyms = "host"), guest, LINKED + 0x100),
		"?");
	assert_contains(warnings_of(symbolizer), "no symbols for a guest's kernel");
}

TEST(perfs_cached_list_is_found_by_the_kernels_build_id)
{
	write_text(format(".debug/.build-id/01/%s/kallsyms", &OTHER_ID[2]), same_lists[0]);
	const struct module *kernel = KERNEL(.symbol = "_text", .address = MOVED,
					     .build_id = build_id_from_hex(OTHER_ID));
	ck_assert_str_eq(names_at(new_symbolizer(), kernel, MOVED + 0x100), "schedule");
}

TEST(the_running_kernel_serves_only_its_own_recordings)
{
	struct utsname host;
	ck_assert_int_eq(uname(&host), 0);
	const struct module *strangers[] = {
		KERNEL(.symbol = "_text", .address = MOVED, .kernel_release = host.release,
		       .build_id = build_id_from_hex(OTHER_ID)),
		KERNEL(.symbol = "_text", .address = MOVED, .kernel_release = "2.6.32"),
		KERNEL(.symbol = "_text", .address = MOVED),
	};
	for (size_t i = 0; i < G_N_ELEMENTS(strangers); i++) {
		struct symbolizer *symbolizer = new_symbolizer();
		ck_assert_str_eq(names_at(symbolizer, strangers[i], MOVED + 0x1000), "?");
		assert_contains(warnings_of(symbolizer), "no symbols for the recorded kernel");
	}
	struct symbolizer *symbolizer = new_symbolizer();
	const struct module *own = KERNEL(.symbol = "_text", .address = MOVED,
					  .build_id = build_id_of_running_kernel());
	if (strcmp(names_at(symbolizer, own, MOVED + 0x1000), "?") == 0)
		assert_contains(warnings_of(symbolizer),
				"hidden (see kernel.kptr_restrict): /proc/kallsyms");
}

TEST(a_kernel_whose_address_is_hidden_has_the_running_ones_names_only_in_the_same_boot)
{
	struct utsname host;
	ck_assert_int_eq(uname(&host), 0);
	given_string_feature(GIVEN_HOSTNAME, host.nodename);
	given_string_feature(GIVEN_OSRELEASE, host.release);
	given_mmap(.kernel = true, .path = "[kernel.kallsyms]_text");
	given_sample(.kernel = true, .ip = MOVED);
	write_recording();
	assert_lacks(fastreport("report").err, "boot");
	shell_ok("touch -d 2001-01-01 perf.data");
	assert_contains(fastreport("report").err, "as it may be of another boot");
}

#define KERNEL_FLAGS                                                                               \
	"-O2 -g -nostdlib -fno-pie -no-pie -mcmodel=kernel -fcf-protection=none -Wl,--build-id "

TEST(vmlinux_gives_inline_frames_and_code_unless_it_is_another_build)
{
	write_text("head.s", ".text\n.globl _text, imported\n_text: nop\nimported: ret\n");
	const char *image = compile(.source = "freestanding.c", .output = "image",
				    .flags = KERNEL_FLAGS
				    "-static -Wl,-e_text,-Ttext-segment=0xffffffff81000000 head.s");
	uint64_t first = MOVED + symbol_address(image, "first") - symbol_address(image, "_text");
	struct symbolizer *symbolizer =
		new_symbolizer(.vmlinux = image, .inlines = true, .lines = true);
	const struct module *kernel =
		KERNEL(.symbol = "_text", .address = MOVED, .build_id = build_id_of_elf(image));
	ck_assert_str_eq(names_at(symbolizer, kernel, first),
			 "bump freestanding.c:7 < first freestanding.c:12");
	uint8_t code[2];
	ck_assert(symcache_read(symbolizer->cache, kernel, MOVED, code, sizeof(code)));
	ck_assert_mem_eq(code, "\x90\xc3", sizeof(code));

	const struct module *other = KERNEL(.symbol = "_text", .address = MOVED,
					    .build_id = build_id_from_hex(OTHER_ID));
	ck_assert_str_eq(names_at(symbolizer, other, first), "?");
	assert_matches(warnings_of(symbolizer), "build id differs .*/image$");

	shell_ok("install -D image root/usr/lib/debug/boot/vmlinux-9.9");
	kernel = KERNEL(.symbol = "_text", .address = MOVED, .build_id = build_id_of_elf(image),
			.kernel_release = "9.9");
	ck_assert_str_eq(names_at(new_symbolizer(.symfs = "root"), kernel, first), "first");
	ck_assert_str_eq(
		names_at(new_symbolizer(.symfs = "root", .ignores_vmlinux = true), kernel, first),
		"?");
}

TEST(a_vmlinux_that_kaslr_has_moved_to_a_hidden_address_needs_a_list)
{
	write_text("head.s", ".text\n.globl _stext, imported\n_stext: nop\n"
			     "imported: kaslr_get_random_long: ret\n");
	const char *image =
		compile(.source = "freestanding.c", .output = "image",
			.flags = KERNEL_FLAGS
			"-static -Wl,-e_stext,-Ttext-segment=0xffffffff81000000 head.s");
	uint64_t first = symbol_address(image, "first");
	const struct module *kernel = KERNEL(.symbol = "_text");
	struct symbolizer *symbolizer = new_symbolizer(.vmlinux = image);
	ck_assert_str_eq(names_at(symbolizer, kernel, first), "?");
	assert_contains(warnings_of(symbolizer), "where KASLR had put it");

	write_text("list", "ffffffff9a200000 T _stext\n");
	symbolizer = new_symbolizer(.vmlinux = image, .kallsyms = "list");
	ck_assert_str_eq(
		names_at(symbolizer, kernel, MOVED + first - symbol_address(image, "_stext")),
		"first");
}

static const struct {
	const char *compiler, *flags, *install;
} module_builds[] = {
	{ "gcc", "-gdwarf-4", "cat <program" },
	{ "gcc", "-gdwarf-5", "gzip <program" },
	{ "gcc", "-gz", "xz -0 <program" },
	{ "gcc", "",
	  "objcopy --only-keep-debug program demo.ko.debug && strip -g -o bare program && cat "
	  "bare" },
	{ "clang", "--target=aarch64-linux-gnu -mcmodel=small -fuse-ld=lld", "cat <program" },
};

TEST_EACH(a_module_is_named_from_its_file, module_builds)
{
	require_tool("ld.lld");
	// Its addresses also count from 0.
	write_text("init.h",
		   "__attribute__((section(\".init.text\"))) int init(int *p) { return *p; }\n");
	const char *object =
		compile(.source = "freestanding.c", .compiler = module_builds[_i].compiler,
			.flags = format(KERNEL_FLAGS "-r -include init.h %s",
					module_builds[_i].flags));
	require_tool("xz");
	shell_ok("%s >demo.ko", module_builds[_i].install);
	const struct module *module =
		KERNEL_MODULE("[demo]", .path = scratch_path("demo.ko"), .address = MODULES,
			      .build_id = build_id_of_elf(object));
	ck_assert_str_eq(names_at(new_symbolizer(.inlines = true), module,
				  MODULES + symbol_address(object, "second")),
			 "second");
	struct symbolizer *symbolizer = new_symbolizer(.inlines = true, .lines = true);
	ck_assert_str_eq(names_at(symbolizer, module, MODULES + symbol_address(object, "first")),
			 "bump freestanding.c:7 < first freestanding.c:12");
	ck_assert_str_eq(warnings_of(symbolizer), "");
}

TEST(a_missing_module_warns_once)
{
	struct symbolizer *symbolizer =
		new_symbolizer(.kallsyms = write_text("list", same_lists[0]));
	const struct module *module =
		KERNEL_MODULE("[gone]", .path = "/gone.ko", .address = MODULES);
	ck_assert_str_eq(names_at(symbolizer, module, MODULES), "?");
	ck_assert_str_eq(names_at(symbolizer, module, MODULES + 0x80), "?");
	ck_assert_str_eq(warnings_of(symbolizer), "no symbols for kernel modules: [gone]");
}

TEST(bpf_programs_have_the_names_of_their_time)
{
	given_ksymbol(.time = 10, .start = MODULES, .size = 0x40, .name = "bpf_prog_1_old");
	given_sample(.time = 20, .kernel = true, .ip = MODULES + 4);
	given_ksymbol(.time = 30, .start = MODULES, .size = 0x40, .name = "bpf_prog_1_old",
		      .unregister = true);
	given_ksymbol(.time = 40, .start = MODULES, .size = 0x40, .name = "bpf_prog_2_new");
	given_sample(.time = 50, .kernel = true, .ip = MODULES + 4);
	write_recording();
	struct found found = find_stacks();
	ck_assert_str_eq(found.stacks[0].chain, "bpf_prog_1_old");
	ck_assert_str_eq(found.stacks[1].chain, "bpf_prog_2_new");
}

TEST(the_vdso_is_ours_only_under_the_same_kernel)
{
	void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
	uint64_t offset = (uintptr_t)dlsym(vdso, "__vdso_getcpu") - getauxval(AT_SYSINFO_EHDR);
	struct module module = { .kind = MODULE_VDSO,
				 .path = "[vdso]",
				 .kernel_build_id = build_id_of_running_kernel() };
	ck_assert_str_eq(names_at(new_symbolizer(), &module, offset), "__vdso_getcpu");
	module.kernel_build_id = build_id_from_hex(OTHER_ID);
	ck_assert_str_eq(names_at(new_symbolizer(), &module, offset), "?");
}
