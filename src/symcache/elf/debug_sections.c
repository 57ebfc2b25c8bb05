#include "symcache/elf/debug_sections.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <zstd.h>

#include "base/pages.h"
#include "symcache/common/helping.h"
#include "symcache/packed/lazy_section.h"

#define COMPRESSED_BY_ZSTD 2 // ELFCOMPRESS_ZSTD, which glibc has only from 2.37.
// Deflate cannot pack tighter. A larger claim is damage, and must not be allocated.
#define HIGHEST_RATIO 1032
// Smaller pieces take more windows, and larger ones more bytes that nothing reads.
#define PIECE_SIZE ((size_t)256 << 10)
// A lazy section is inflated once to survey it, and in part again. Below this that gains little.
#define FEWEST_LAZY_PIECES 128
// Smaller slices are shared out better, but some of each is inflated twice.
#define PIECES_PER_SLICE 96

static const struct {
	const char *name;
	enum debug_need need;
} needed_sections[] = {
	{ "debug_frame", NEED_FRAMES },
	{ "debug_info", NEED_ENTRIES },
	{ "debug_abbrev", NEED_ENTRIES },
	{ "debug_str", NEED_ENTRIES },
	{ "debug_line_str", NEED_ENTRIES },
	{ "debug_str_offsets", NEED_ENTRIES },
	{ "debug_addr", NEED_ENTRIES },
	{ "debug_ranges", NEED_ENTRIES },
	{ "debug_rnglists", NEED_ENTRIES },
	{ "debug_types", NEED_ENTRIES },
	{ "debug_aranges", NEED_ENTRIES },
	{ "debug_line", NEED_LINES },
	{ "debug_loc", NEED_LOCATIONS },
	{ "debug_loclists", NEED_LOCATIONS },
	{ "debug_cu_index", NEED_PACKAGE },
	{ "debug_info.dwo", NEED_PACKAGE },
	{ "debug_abbrev.dwo", NEED_PACKAGE },
	{ "debug_str.dwo", NEED_PACKAGE },
	{ "debug_str_offsets.dwo", NEED_PACKAGE },
	{ "debug_rnglists.dwo", NEED_PACKAGE },
};

static bool is_needed(const char *name, unsigned needs)
{
	for (size_t i = 0; i < G_N_ELEMENTS(needed_sections); i++)
		if (is_debug_section(name, needed_sections[i].name))
			return needs & needed_sections[i].need;
	return false;
}

static bool unpack(uint32_t method, struct bytes packed, void *out, size_t size)
{
	if (method == COMPRESSED_BY_ZSTD)
		return ZSTD_decompress(out, size, packed.data, packed.size) == size;
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool ok = inflater && method == ELFCOMPRESS_ZLIB &&
		  !libdeflate_zlib_decompress(inflater, packed.data, packed.size, out, size, NULL);
	libdeflate_free_decompressor(inflater);
	return ok;
}

// libdw reads a section's translated data or, in newer versions, its raw data.
void debug_section_replace(Elf_Scn *section, struct bytes contents)
{
	Elf_Data *views[] = { elf_rawdata(section, NULL), elf_getdata(section, NULL) };
	for (size_t i = 0; i < G_N_ELEMENTS(views) && views[i]; i++) {
		views[i]->d_buf = (void *)contents.data;
		views[i]->d_size = contents.size;
		views[i]->d_type = ELF_T_BYTE;
	}
}

// Each task writes only its own.
struct packed_section {
	struct elf_section section;
	uint32_t method;
	struct stream stream;
	struct bytes contents; // No data if it is damaged.
	struct lazy_section *lazy;
};

struct unpacking {
	struct elf_file *file;
	struct survey_plan plan;
	struct problems *problems; // NULL unless sections may be lazy.
	VECTOR(struct packed_section) sections;
};

static bool is_range_lists(const struct packed_section *packed)
{
	return is_debug_section(packed->section.name, "debug_rnglists");
}

// Others are small beside these, or libdw reads them in ways that cannot be foreseen. Few lists of
// ranges are read, so they go by the size of the file's largest section.
static bool should_be_lazy(const struct unpacking *unpacking, const struct packed_section *packed)
{
	const char *name = packed->section.name;
	uint64_t size = (is_range_lists(packed) ? unpacking->sections.items : packed)->stream.size;
	return unpacking->problems && packed->method == ELFCOMPRESS_ZLIB && packed->stream.size &&
	       size > FEWEST_LAZY_PIECES * unpacking->plan.piece_size &&
	       (packed->stream.has_units || is_debug_section(name, "debug_str") ||
		is_debug_section(name, "debug_line"));
}

static void unpack_section(void *context, size_t index)
{
	const struct unpacking *unpacking = context;
	struct packed_section *packed = &unpacking->sections.items[index];
	const struct stream *stream = &packed->stream;
	if (!stream->bytes.data || stream->size / HIGHEST_RATIO > stream->bytes.size)
		return;
	if (should_be_lazy(unpacking, packed)) {
		packed->lazy = lazy_section_open(*stream, unpacking->plan, unpacking->problems,
						 unpacking->file->path ?: "");
		if (packed->lazy)
			packed->contents = lazy_section_contents(packed->lazy);
		return;
	}
	// Zeroing a huge page is quicker than faulting in a quarter of it.
	size_t in_huge_pages = (stream->size + HUGE_PAGE_SIZE * 3 / 4) & -HUGE_PAGE_SIZE;
	g_autofree uint8_t *contents = pages_alloc(MAX(stream->size + 1, in_huge_pages));
	if (unpack(packed->method, stream->bytes, contents, stream->size))
		packed->contents = (struct bytes){ TAKE(contents), stream->size };
	if (stream->bytes.size > HUGE_PAGE_SIZE)
		stream_drop_pages(stream, 0, stream->bytes.size);
}

static struct packed_section describe_packed(const struct elf_file *file,
					     const struct elf_section *section)
{
	struct packed_section packed = { .section = *section };
	struct cursor c = cursor_from(elf_section_bytes(file, section),
				      gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
	struct bytes bytes = cursor_bytes(&c, cursor_left(&c));
	GElf_Chdr header;
	if (c.overrun || !gelf_getchdr(section->handle, &header))
		return packed;
	packed.method = header.ch_type;
	packed.stream = (struct stream){
		.bytes = bytes,
		.is_mapped = file->is_mapped,
		.size = header.ch_size,
		.has_units =
			is_debug_section(section->name, "debug_info") || is_range_lists(&packed),
		.big_endian = file->contents.data[EI_DATA] == ELFDATA2MSB,
	};
	return packed;
}

static void show(struct elf_section *section, bool is_shown)
{
	section->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	if (!is_shown)
		section->header.sh_type = SHT_NOBITS;
	gelf_update_shdr(section->handle, &section->header);
}

static bool put_in_place(struct elf_file *file, struct packed_section *packed)
{
	if (packed->lazy && is_range_lists(packed))
		lazy_section_set_alias(packed->lazy, file->elf);
	if (packed->lazy)
		*VECTOR_PUSH(&file->lazy_sections) = packed->lazy;
	else
		*VECTOR_PUSH(&file->owned) = (void *)packed->contents.data;
	if (packed->contents.data)
		debug_section_replace(packed->section.handle, packed->contents);
	show(&packed->section, packed->contents.data);
	return packed->contents.data;
}

static int compare_largest_first(const void *left, const void *right)
{
	const struct packed_section *a = left, *b = right;
	return COMPARE(b->stream.bytes.size, a->stream.bytes.size);
}

bool debug_sections_prepare_lazily(struct elf_file *file, unsigned needs, struct laziness laziness)
{
	struct unpacking unpacking = {
		.file = file,
		.plan = { laziness.piece_size ?: PIECE_SIZE, PIECES_PER_SLICE },
		.problems = laziness.problems,
	};
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		// Also hides .gnu_debugaltlink: libdw would follow it without a look at the build
		// id.
		if (!strstr(section.name, "debug") || section.header.sh_type == SHT_RELA)
			continue;
		if (is_needed(section.name, needs) && (section.header.sh_flags & SHF_COMPRESSED))
			*VECTOR_PUSH(&unpacking.sections) = describe_packed(file, &section);
		else
			show(&section, is_needed(section.name, needs));
	}
	struct packed_section *all = unpacking.sections.items;
	if (all)
		qsort(all, unpacking.sections.count, sizeof(*all), compare_largest_first);
	for_each_with_help(unpacking.sections.count, unpack_section, &unpacking);
	bool is_whole = true;
	for (size_t i = 0; i < unpacking.sections.count; i++)
		is_whole &= put_in_place(file, &all[i]);
	g_free(all);
	return is_whole;
}

bool debug_sections_prepare(struct elf_file *file, unsigned needs)
{
	return debug_sections_prepare_lazily(file, needs, (struct laziness){ 0 });
}

static Elf_Scn *find_section(const struct elf_file *file, const char *stem)
{
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);)
		if (is_debug_section(section.name, stem))
			return section.handle;
	return NULL;
}

struct bytes debug_section_contents(const struct elf_file *file, const char *stem)
{
	const Elf_Data *data = elf_getdata(find_section(file, stem), NULL);
	return data && data->d_buf ? (struct bytes){ data->d_buf, data->d_size }
				   : (struct bytes){ 0 };
}

Elf_Data *debug_section_edit(struct elf_file *file, const char *stem)
{
	struct bytes contents = debug_section_contents(file, stem);
	if (!contents.size)
		return NULL;
	void *copy = *VECTOR_PUSH(&file->owned) = g_memdup2(contents.data, contents.size);
	debug_section_replace(find_section(file, stem), (struct bytes){ copy, contents.size });
	return elf_getdata(find_section(file, stem), NULL);
}
