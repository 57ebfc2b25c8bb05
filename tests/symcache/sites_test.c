// The table of sites, and the names that neighbours share.
#include <inttypes.h>

#include "support/names.h"

#define MANY_SITES 400000 // Enough that many have one root.
#define RACERS 4

struct race {
	struct symcache *cache;
	const struct module *modules[2];
};

static void *add_sites(void *context)
{
	const struct race *race = context;
	const struct site **sites = g_new(const struct site *, MANY_SITES);
	for (size_t i = 0; i < MANY_SITES; i++)
		sites[i] = symcache_site(race->cache, race->modules[i & 1], i >> 2, i & 2);
	return sites;
}

TEST(threads_that_race_get_one_site_for_each_place)
{
	struct race race = { new_symbolizer()->cache,
			     { new_module(.kind = MODULE_UNKNOWN, .path = "one"),
			       new_module(.kind = MODULE_UNKNOWN, .path = "other") } };
	GThread *threads[RACERS];
	const struct site **got[RACERS];
	for (size_t i = 0; i < RACERS; i++)
		threads[i] = g_thread_new(NULL, add_sites, &race);
	for (size_t i = 0; i < RACERS; i++)
		got[i] = keep(g_thread_join(threads[i]));
	for (size_t i = 1; i < RACERS; i++)
		ck_assert(!memcmp((void *)got[0], (void *)got[i], MANY_SITES * sizeof(void *)));

	uint32_t used = 0, wrong = 0;
	for (uint32_t id = 0; id < symcache_site_id_limit(race.cache); id++)
		used += symcache_site_with_id(race.cache, id)->module != NULL;
	for (size_t i = 0; i < MANY_SITES; i++) {
		const struct site *site = got[0][i];
		wrong += site != symcache_site_with_id(race.cache, site->id) ||
			 site->module != race.modules[i & 1] || site->offset != i >> 2 ||
			 site->is_return_address != !!(i & 2);
	}
	ck_assert_uint_eq(used, MANY_SITES);
	ck_assert_uint_eq(wrong, 0);
}

// Symbols inside others, with and without sizes and tables, and a stub.
static const char nested[] =
	".macro code size; .skip \\size, 0x90; .endm\n"
	".macro tabled size; .cfi_startproc; code \\size; .cfi_endproc; .endm\n"
	".text; .globl outer, label, bare; .type outer, @function; .type inner, @function\n"
	"outer: .cfi_startproc; call other@PLT; code 8\n"
	"inner: code 8; .size inner, 8; code 8; .cfi_endproc; .size outer, . - outer\n"
	"tabled 9; tabled 9; code 5\n"
	"label: .cfi_startproc; ret; code 7; amid: code 4; .cfi_endproc; tabled 6; code 6\n"
	"bare: code 10; ret; tabled 7; .data; .quad 0\n";

static const char *const builds[] = { "", "-g", "-Wl,--no-eh-frame-hdr" };

static const char *text_of(const struct site_names *names)
{
	const struct source_frame *frame = &names->frames[names->frame_count - 1];
	return format("%s %s:%u %d %#" PRIx64 "+%" PRIu64, frame->name ?: "?", frame->file ?: "",
		      frame->line, names->is_named_by_address, names->symbol_offset,
		      names->symbol_size);
}

static void assert_same_names_both_ways(const struct module *module, uint64_t first)
{
	struct symcache *together = new_symbolizer(.inlines = true, .lines = true)->cache;
	struct symcache *alone = new_symbolizer(.inlines = true, .lines = true)->cache;
	const struct site *sites[400];
	for (size_t i = 0; i < G_N_ELEMENTS(sites); i++)
		sites[i] = symcache_site(together, module, first + i / 2, i % 2);
	symcache_prepare_names(together, sites, G_N_ELEMENTS(sites));

	size_t shared = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(sites); i++) {
		const struct site_names *names = symcache_names(together, sites[i]);
		const struct site *site = symcache_site(alone, module, first + i / 2, i % 2);
		ck_assert_str_eq(text_of(names), text_of(symcache_names(alone, site)));
		shared += i && names == symcache_names(together, sites[i - 1]);
	}
	ck_assert_uint_gt(shared, 20);
}

TEST_EACH(sites_that_are_named_together_have_the_names_that_each_has_alone, builds)
{
	const char *library =
		compile(.text = nested,
			.flags = format("-x assembler -shared -nostdlib %s", builds[_i]));
	uint64_t first = offset_of_symbol(library, "outer") - 64;
	assert_same_names_both_ways(module_of_file(library), first);
	run_ok("strip", library);
	assert_same_names_both_ways(module_of_file(library), first);
}

TEST(to_expect_a_site_opens_no_file)
{
	const char *library = compile(.text = nested, .flags = "-x assembler -shared -nostdlib");
	const struct module *module = module_of_file(library),
			    *gone = new_module(.path = "/gone.so");
	uint64_t offset = offset_of_symbol(library, "outer");
	struct symbolizer *symbolizer = new_symbolizer();
	ck_assert(!symcache_expect_site(symbolizer->cache, gone, offset));
	ck_assert(!symcache_expect_site(symbolizer->cache, module, offset));
	const struct site *site = symcache_site(symbolizer->cache, module, offset, false);
	ck_assert(!symcache_expect_site(symbolizer->cache, module, offset + 1));
	symcache_rule(symbolizer->cache, site);
	ck_assert(symcache_expect_site(symbolizer->cache, module, offset + 1));
	ck_assert_str_eq(warnings_of(symbolizer), "");
}
