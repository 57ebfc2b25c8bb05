// Symbols, PLT stubs, demangling and unwind rules, asked of the symbol cache directly.
#include "support/names.h"

// A library with one function of that name.
static const char *demangled(const char *symbol, enum demangling mode)
{
	const char *library = compile(.text = format(".text\n.type \"%1$s\", @function\n\"%1$s\": "
						     "anchor: ret\n.size \"%1$s\", 1\n",
						     symbol),
				      .flags = "-x assembler -shared -nostdlib");
	return names_at(new_symbolizer(.demangling = mode), module_of_file(library),
			offset_of_symbol(library, "anchor"));
}

static const struct {
	const char *symbol, *names[3]; // By enum demangling.
} manglings[] = {
	{ "_ZNK1n1AIiE1fEi", { "n::A<int>::f", "n::A<int>::f(int) const", "n::A::f" } },
	{ "_Z4workIiEvT_.constprop.0.isra.0",
	  { "work<int>", "void work<int>(int) [clone .constprop.0] [clone .isra.0]", "work" } },
	{ "_ZN1n1fEv.cold", { "n::f", "n::f() [clone .cold]", "n::f" } },
	{ "_ZN1nlsIiEEvRT_i",
	  { "n::operator<< <int>", "void n::operator<< <int>(int&, int)", "n::operator<<" } },
	{ "_ZN1AISt6vectorIiSaIiEEEptEv",
	  { "A<std::vector<int, std::allocator<int> > >::operator->",
	    "A<std::vector<int, std::allocator<int> > >::operator->()", "A::operator->" } },
	{ "_ZN4core3ptr13drop_in_place17h0123456789abcdefE.llvm.12345",
	  { "core::ptr::drop_in_place", "core::ptr::drop_in_place", "core::ptr::drop_in_place" } },
	{ "_ZN42_$LT$a..B$LT$T$GT$$u20$as$u20$c..Debug$GT$3fmt17h0123456789abcdefE",
	  { "<a::B<T> as c::Debug>::fmt", "<a::B<T> as c::Debug>::fmt",
	    "<a::B as c::Debug>::fmt" } },
	{ "_RINvNtCs1234_4core3mem4swapmEB4_",
	  { "core::mem::swap::<u32>", "core::mem::swap::<u32>", "core::mem::swap" } },
	{ "Lp/A;f([IJ)V",
	  { "p.A.f(int[], long)", "void p.A.f(int[], long)", "p.A.f(int[], long)" } },
	{ "Lp/A;f(Q)V", { "Lp/A;f(Q)V", "Lp/A;f(Q)V", "Lp/A;f(Q)V" } },
	{ "camlStdlib__List__map_12",
	  { "Stdlib.List.map_12", "Stdlib.List.map_12", "Stdlib.List.map_12" } },
	{ "caml_alloc", { "caml_alloc", "caml_alloc", "caml_alloc" } },
	{ "_Znonsense", { "_Znonsense", "_Znonsense", "_Znonsense" } },
	{ "plain.part.0", { "plain.part.0", "plain.part.0", "plain.part.0" } },
};

TEST_EACH(names_are_demangled_in_each_style, manglings)
{
	for (enum demangling mode = DEMANGLE_NAMES; mode < DEMANGLE_NONE; mode++)
		ck_assert_str_eq(demangled(manglings[_i].symbol, mode), manglings[_i].names[mode]);
}

static const char *repeat(const char *text, size_t count)
{
	GString *all = keep(g_string_new(NULL));
	while (count--)
		g_string_append(all, text);
	return all->str;
}

TEST(a_very_long_name_is_demangled_whole)
{
	const char *long_name = repeat("x", 100000);
	assert_same_text(demangled(format("_ZN1n100000%sEv", long_name), DEMANGLE_NAMES),
			 format("n::%s", long_name));
}

TEST(a_name_nested_beyond_reason_stays_mangled)
{
	const char *symbol = format("_Z1fI%si%sEvv", repeat("1AI", 30000), repeat("E", 30000));
	assert_same_text(demangled(symbol, DEMANGLE_NAMES), symbol);
}

TEST(short_names_apply_to_inlined_functions_without_a_linkage_name)
{
	const char *library = compile(.text = "namespace { template <class T> inline void bump(T "
					      "*p) { ++*p; } }\n"
					      "extern \"C\" void entry(int *p) { bump(p); }",
				      .flags = "-x c++ -O2 -g -shared -fcf-protection=none");
	ck_assert_str_eq(names_at(new_symbolizer(.inlines = true, .demangling = DEMANGLE_SHORT),
				  module_of_file(library), offset_of_symbol(library, "entry")),
			 "bump < entry");
}

TEST(a_gap_between_symbols_has_no_name_and_a_label_reaches_the_next)
{
	const char *library =
		compile(.text = ".text\n.type sized, @function\nsized: .skip 4\n.size sized, 4\n"
				".skip 4\nlabel: .skip 8\n"
				".weak weak\n.globl __hidden_name, best\n"
				".irp name, weak, __hidden_name, best, local_and_long\n"
				".type \\name, @function\n\\name:\n.size \\name, 1\n.endr\nret\n",
			.flags = "-x assembler -shared -nostdlib");
	struct symbolizer *symbolizer = new_symbolizer();
	const struct module *module = module_of_file(library);
	uint64_t start = offset_of_symbol(library, "sized");
	ck_assert_str_eq(names_at(symbolizer, module, start + 3), "sized");
	ck_assert_str_eq(names_at(symbolizer, module, start + 4), "?");
	ck_assert_str_eq(names_at(symbolizer, module, start + 15), "label");
	ck_assert_str_eq(names_at(symbolizer, module, start + 16), "best");
}

TEST(an_export_without_a_size_does_not_name_the_code_after_it)
{
	const char *library = compile(.text = ".text\n.globl copy\ncopy: jz 1f; ret\n1: nop; ret\n"
					      ".skip 100, 0x90\n",
				      .flags = "-x assembler -shared -nostdlib");
	uint64_t start = offset_of_symbol(library, "copy");
	ck_assert_str_eq(names_at(new_symbolizer(), module_of_file(library), start + 99), "copy");
	run_ok("strip", library);
	ck_assert_str_eq(names_at(new_symbolizer(), module_of_file(library), start + 4), "copy");
	ck_assert_str_eq(names_at(new_symbolizer(), module_of_file(library), start + 5), "?");
}

static const char *const hash_styles[] = { "-Wl,--hash-style=gnu", "-Wl,--hash-style=sysv",
					   "-Wl,--hash-style=gnu -m32" };

TEST_EACH(a_file_without_section_headers_is_named_from_its_dynamic_segment, hash_styles)
{
	const char *library =
		compile(.source = "freestanding.c",
			.flags = format("-shared -fPIC -nostdlib %s", hash_styles[_i]));
	uint64_t first = offset_of_symbol(library, "first");
	uint64_t second = offset_of_symbol(library, "second");
	const struct module *module = module_of_file(library);
	run_ok(require_tool("llvm-objcopy"), "--strip-sections", library);
	struct symbolizer *symbolizer = new_symbolizer();
	ck_assert_str_eq(names_at(symbolizer, module, first), "first");
	ck_assert_str_eq(names_at(symbolizer, module, second), "second");
	ck_assert_str_eq(names_at(symbolizer, module, first - 1), "?");
}

static const char *build_library(const char *flags)
{
	require_tool("ld.lld");
	require_tool("ld.mold");
	return compile(.source = "freestanding.c", .compiler = "clang",
		       .flags = format("-O2 -g -shared -fPIC -nostdlib -Wl,--build-id %s", flags));
}

#define I386 "--target=i386-linux-gnu "
#define AARCH64 "--target=aarch64-linux-gnu -fuse-ld=lld "

static const char *const plt_styles[] = {
	"-fuse-ld=bfd",
	"-fuse-ld=bfd -Wl,-z,now,-z,ibtplt",
	"-fuse-ld=gold",
	"-fuse-ld=lld",
	"-fuse-ld=lld -fcf-protection -Wl,-z,force-ibt",
	"-fuse-ld=lld -Wl,-z,retpolineplt",
	"-fuse-ld=lld -Wl,-z,retpolineplt,-z,now",
	"-fuse-ld=mold",
	I386 "-fuse-ld=bfd",
	I386 "-fuse-ld=lld",
	AARCH64,
	AARCH64 "-mbranch-protection=standard -Wl,-z,pac-plt",
};

PLAIN_TEST_EACH(a_plt_stub_is_named_after_its_target, plt_styles)
{
	const char *library = build_library(plt_styles[_i]);
	// The last call in `second` leads to the stub.
	const char *target = shell_ok("%s -d --disassemble-symbols=second program | "
				      "grep -oP '\\t(call[lq]|bl)\\t0x\\K\\w+' | tail -n 1",
				      require_tool("llvm-objdump"));
	uint64_t stub = offset_of_address(library, g_ascii_strtoull(target, NULL, 16));
	struct symbolizer *symbolizer = new_symbolizer();
	ck_assert_str_eq(names_at(symbolizer, module_of_file(library), stub), "imported@plt");
	ck_assert_str_eq(names_at(symbolizer, module_of_file(library), stub + 5), "imported@plt");
}

static const char *const other_cpus[] = { I386 "-fuse-ld=lld", AARCH64,
					  "--target=powerpc64-linux-gnu -mabi=elfv2 -fuse-ld=lld" };

TEST_EACH(files_of_other_cpus_have_inline_frames_and_lines, other_cpus)
{
	const char *library = build_library(other_cpus[_i]);
	assert_names_match_llvm(library, library);
}

static const struct {
	const char *flags;
	struct unwind_rule at_entry;
	int word_size;
} abis[] = {
	{ "", { .cfa_offset = 8, .ra_offset = -8 }, 8 },
	{ I386 "-fuse-ld=lld", { .cfa_offset = 4, .ra_offset = -4 }, 4 },
	{ I386 "-fuse-ld=lld -fno-asynchronous-unwind-tables -fno-unwind-tables",
	  { .cfa_offset = 4, .ra_offset = -4 },
	  4 },
	{ AARCH64 "-mbranch-protection=pac-ret+b-key", { 0 }, 8 },
	{ AARCH64 "-fno-asynchronous-unwind-tables -fno-unwind-tables", { 0 }, 8 },
};

TEST_EACH(unwind_rules_follow_each_abi, abis)
{
	const char *library =
		build_library(format("-fno-omit-frame-pointer -Oz %s", abis[_i].flags));
	struct symcache *cache = new_symbolizer()->cache;
	const struct module *module = module_of_file(library);
	uint64_t start = offset_of_symbol(library, "second");
	const struct site *entry = symcache_site(cache, module, start, false);
	struct unwind_rule rule = symcache_rule(cache, entry);
	ck_assert_int_eq(rule.kind, RULE_FROM_SP);
	ck_assert_int_eq(rule.cfa_offset, abis[_i].at_entry.cfa_offset);
	ck_assert_int_eq(rule.ra_offset, abis[_i].at_entry.ra_offset);
	ck_assert_int_eq(rule.fp_offset, 0);

	uint64_t middle = start + symcache_names(cache, entry)->symbol_size / 2;
	rule = symcache_rule(cache, symcache_site(cache, module, middle, false));
	ck_assert_int_eq(rule.kind, RULE_FROM_FP);
	ck_assert_int_lt(rule.ra_offset, 0);
	ck_assert_int_eq(rule.fp_offset, rule.ra_offset - abis[_i].word_size);
}
