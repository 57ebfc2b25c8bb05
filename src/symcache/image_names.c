// The names of a site: its symbol, with the inlined functions and lines from DWARF or a runtime.
#include <inttypes.h>

#include "base/code/marks.h"
#include "base/lasting_text.h"
#include "symcache/identical_code.h"
#include "symcache/image_parts.h"
#include "symcache/symbol_declaration.h"

static struct debug_info *debug_info_of(struct image *image)
{
	if (!image_binary(image))
		return NULL;
	image = image_original(image);
	if (once_begin(&image->debug_info_opened)) {
		const struct elf_file *file = image_dwarf_file(image);
		if (file)
			image->debug_info = debug_info_open(image->context, file);
		once_end(&image->debug_info_opened);
	}
	return image->debug_info;
}

static bool wants_sources(const struct image *image)
{
	return image->context->options.inlines || image->context->options.lines;
}

struct debug_unit *image_unit_at(struct image *image, uint64_t elf_addr)
{
	const struct runtime *runtime = image_runtime(image);
	if (runtime->replaces_dwarf && runtime->replaces_dwarf(image->runtime_code, elf_addr))
		return NULL;
	return debug_info_of(image) ? debug_info_find_unit(debug_info_of(image), elf_addr) : NULL;
}

struct debug_unit *image_find_unit(struct image *image, uint64_t offset)
{
	uint64_t elf_addr;
	return wants_sources(image) && image_address_of(image, offset, &elf_addr)
		       ? image_unit_at(image, elf_addr)
		       : NULL;
}

struct debug_lack image_debug_lack(struct image *image, uint64_t offset)
{
	if (debug_info_of(image))
		return debug_info_lack(debug_info_of(image), image_find_unit(image, offset));
	bool is_unreadable = image_debug_data(image).has_dwarf && image->binary->path;
	return (struct debug_lack){ .kind = is_unreadable ? LACKS_SOUND_DWARF : LACKS_DWARF };
}

static bool has_twins(struct image *image, const struct shared_code *code)
{
	enum twins twins = twins_by_symbols(code);
	if (twins == TWINS_NO || twins == TWINS_YES)
		return twins == TWINS_YES;
	const struct debug_info *info = debug_info_of(image);
	return twins_by_debug_data(code, twins,
				   info ? debug_info_find_unit(info, code->symbol.start) : NULL);
}

// Where the symbol has twins, sees to it that it and the unit are of the same one.
static bool choose_twin(struct image *image, struct symbol *symbol, struct debug_unit **unit)
{
	if (!symbol->name || !image->binary)
		return false;
	struct shared_code code = { image_symbols(image), *symbol, image->context->demangler,
				    image->binary->linker_can_fold ||
					    (image->debug_file &&
					     image->debug_file->linker_can_fold) };
	if (!has_twins(image, &code))
		return false;
	const char *described = *unit ? twin_described(&code, *unit) : NULL;
	symbol->name = described ?: symbol->name;
	*unit = described ? *unit : NULL;
	return true;
}

static const char *marked(const struct image *image, const char *name, bool is_twin)
{
	if (!is_twin && !image->module->is_unverified)
		return name;
	g_autofree char *text =
		g_strconcat(name, is_twin ? IDENTICAL_CODE_MARK : UNVERIFIED_MARK, NULL);
	return lasting_text(text);
}

// Without a symbol, the unwind table may still tell where the function starts and ends.
static struct symbol symbol_by_address(struct image *image, uint64_t address)
{
	struct symbol function = image_nameless_function_at(image, address);
	if (function.size) {
		g_autofree char *name =
			g_strdup_printf("%s+0x%" PRIx64, image->module->short_name, function.start);
		function.name = lasting_text(name);
	}
	return function;
}

// The first address above this one that may have another symbol.
static uint64_t next_edge(struct image *image, uint64_t address, const struct symbol *symbol)
{
	const struct symbol_table *symbols = image_symbols(image);
	bool is_native = !image_runtime(image)->owns;
	if (!symbols || image->whole_list || !is_native)
		return address + 1;
	uint64_t edge = range_map_next_edge(&symbols->map, address);
	edge = MIN(edge, range_map_next_edge(&image_original(image)->stubs.map, address));
	if (image_is_mapped_file(image) && image->binary && (!symbol->name || symbol->is_label))
		edge = MIN(edge, function_bounds_next_edge(&image->bounds, image->binary, address));
	return edge;
}

// The same as an offset. A damaged symbol may reach into another segment.
static uint64_t end_of_symbol(struct image *image, uint64_t offset, uint64_t address,
			      const struct symbol *symbol)
{
	uint64_t more = next_edge(image, address, symbol) - 1 - address, last;
	bool is_in_one = image_address_of(image, offset + more, &last) && last == address + more;
	return offset + 1 + (is_in_one ? more : 0);
}

struct site_names *image_names_and_end(struct image *image, uint64_t offset, uint64_t *end)
{
	uint64_t address = 0;
	struct symbol symbol = { 0 };
	bool has_address = image_address_of(image, offset, &address);
	if (has_address)
		symbol = image_symbol_at(image, address);

	struct source_frames frames = { 0 };
	struct debug_unit *unit = image_find_unit(image, offset);
	if (end)
		*end = has_address && !unit ? end_of_symbol(image, offset, address, &symbol)
					    : offset + 1;
	bool is_twin = choose_twin(image, &symbol, &unit);
	if (unit)
		debug_unit_describe(unit, address, symbol.name != NULL, &frames);
	else if (has_address && wants_sources(image) && image_runtime(image)->describe)
		image->runtime->describe(image->runtime_code, address, symbol, &frames);
	if (!frames.list.count)
		*VECTOR_PUSH(&frames.list) = (struct source_frame){ 0 };

	size_t count = frames.list.count, size = count * sizeof(struct source_frame);
	struct site_names *names = g_malloc0(sizeof(*names) + size);
	if (symbol.name) {
		const char *name = demangle(image->context->demangler, symbol.name);
		frames.list.items[count - 1].name = marked(image, name, is_twin);
		if (image->binary && !is_twin && !frames.list.items[count - 1].declaration)
			frames.list.items[count - 1].declaration =
				symbol_declaration(image->context, image, &symbol);
	} else if (has_address) {
		symbol = symbol_by_address(image, address);
		frames.list.items[count - 1].name = symbol.name;
		frames.list.items[count - 1].declaration = symbol.name ? &declared_by_name : NULL;
		names->is_named_by_address = symbol.name != NULL;
	}
	if (symbol.name) {
		names->symbol_offset = offset - (address - symbol.start);
		names->symbol_size = symbol.size;
	}
	names->frames = memcpy(names + 1, frames.list.items, size);
	names->frame_count = (uint32_t)count;
	g_free(frames.list.items);
	return names;
}

struct site_names *image_names(struct image *image, uint64_t offset)
{
	return image_names_and_end(image, offset, NULL);
}
