#include "support/names.h"

#include <inttypes.h>

#include "symcache/elf/build_ids.h"
#include "symcache/elf/elf_file.h"

#define COMPARED_ADDRESSES 1500

struct symbolizer *symbolizer_create(const struct symcache_options *options)
{
	struct symbolizer *symbolizer = keep(g_new0(struct symbolizer, 1));
	ck_assert_ptr_null(run_create(1, &symbolizer->run));
	symbolizer->cache = symcache_create(symbolizer->run, options);
	return symbolizer;
}

const struct module *module_copy(const struct module *module)
{
	struct module *copy = keep(g_memdup2(module, sizeof(*module)));
	copy->short_name = copy->short_name ?: copy->path;
	return copy;
}

const struct module *module_of_file(const char *path)
{
	return new_module(.path = path, .build_id = build_id_of_elf(path));
}

struct build_id build_id_from_hex(const char *hex)
{
	struct build_id id = { .size = strlen(hex) / 2 };
	for (size_t i = 0; i < id.size; i++)
		id.bytes[i] = g_ascii_xdigit_value(hex[2 * i]) << 4 |
			      g_ascii_xdigit_value(hex[2 * i + 1]);
	return id;
}

uint64_t offset_of_address(const char *path, uint64_t elf_addr)
{
	SCOPED(elf_file_close) struct elf_file *file = elf_file_open(path);
	uint64_t offset = 0;
	ck_assert(file && elf_file_offset_of(file, elf_addr, &offset));
	return offset;
}

uint64_t offset_of_symbol(const char *path, const char *symbol)
{
	return offset_of_address(path, symbol_address(path, symbol));
}

static void append_frame(GString *chain, const char *name, const char *file, uint64_t line)
{
	g_string_append_printf(chain, "%s%s", chain->len ? " < " : "", name ?: "?");
	if (!file || !line)
		return;
	g_autofree char *base = g_path_get_basename(file);
	g_string_append_printf(chain, " %s:%" PRIu64, base, line);
}

// Aliases make the real function's name a matter of taste, so a comparison may replace it.
static const char *chain_of(const struct site_names *names, const char *last_name)
{
	GString *chain = keep(g_string_new(NULL));
	for (uint32_t i = 0; i < names->frame_count; i++) {
		const struct source_frame *frame = &names->frames[i];
		append_frame(chain,
			     last_name && i + 1 == names->frame_count ? last_name : frame->name,
			     frame->file, frame->line);
	}
	return chain->str;
}

static const struct site_names *look_up(struct symbolizer *symbolizer, const struct module *module,
					uint64_t offset)
{
	return symcache_names(symbolizer->cache,
			      symcache_site(symbolizer->cache, module, offset, false));
}

const char *names_at(struct symbolizer *symbolizer, const struct module *module, uint64_t offset)
{
	return chain_of(look_up(symbolizer, module, offset), NULL);
}

const char *warnings_of(struct symbolizer *symbolizer)
{
	symcache_flush_warnings(symbolizer->cache);
	g_auto(GStrv) lines = warnings_lines(symbolizer->run->warnings);
	return keep(g_strjoinv("\n", lines));
}

// llvm-symbolizer prints a name and a "FILE:LINE:COLUMN" for each frame, then an empty line.
static const char *next_llvm_chain(const char *const **lines)
{
	GString *chain = keep(g_string_new(NULL));
	for (; **lines && ***lines; *lines += 2) {
		g_auto(GStrv) place = g_strsplit((*lines)[1], ":", 0);
		bool is_last = !(*lines)[2] || !(*lines)[2][0];
		append_frame(chain, is_last ? "*" : (*lines)[0], place[0],
			     g_ascii_strtoull(place[1], NULL, 10));
	}
	*lines += **lines != NULL;
	return chain->str;
}

void assert_names_match_llvm(const char *path, const char *reference)
{
	SCOPED(elf_file_close) struct elf_file *file = elf_file_open(path);
	struct elf_section text;
	ck_assert(file && elf_file_find_section(file, ".text", &text));
	uint64_t size = text.header.sh_size, step = size / COMPARED_ADDRESSES + 1;
	g_autoptr(GString) addresses = g_string_new(NULL);
	for (uint64_t at = 0; at < size; at += step)
		g_string_append_printf(addresses, "%#" PRIx64 "\n", text.header.sh_addr + at);
	const char *const *lines =
		split_lines(run_command(.argv = STRINGS(require_tool("llvm-symbolizer"),
							"--no-demangle", "-e", reference),
					.stdin_path = write_text("addresses", addresses->str),
					.must_succeed = true)
				    .out);

	struct symbolizer *ours =
		new_symbolizer(.inlines = true, .lines = true, .demangling = DEMANGLE_NONE);
	const struct module *module = module_of_file(path);
	size_t inlined = 0;
	for (uint64_t at = 0; at < size; at += step) {
		const struct site_names *names = look_up(ours, module, text.header.sh_offset + at);
		const char *expected = next_llvm_chain(&lines), *actual = chain_of(names, "*");
		// Padding between functions has no name.
		if (names->frames[names->frame_count - 1].name && strcmp(actual, expected) != 0)
			ck_abort_msg("at %#" PRIx64 "\nours: %.1500s\nllvm: %.1500s\n%s",
				     text.header.sh_addr + at, actual, expected, warnings_of(ours));
		inlined += names->frame_count > 1;
	}
	ck_assert_msg(inlined > 0, "no inlined function was found\n%s", warnings_of(ours));
	ck_assert_str_eq(warnings_of(ours), "");
}
