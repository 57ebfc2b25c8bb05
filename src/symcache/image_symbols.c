// An image's symbols: the function or variable at an address, and its imports and exports.
#include "base/code/tiers.h"
#include "symcache/image_parts.h"
#include "symcache/linkage.h"
#include "symcache/symbols/elf_symbols.h"
#include "symcache/symbols/plt.h"
#include "symcache/symbols/text_symbols.h"

static void read_elf_symbols(struct image *image)
{
	const struct elf_file *full = image_debug_file(image);
	if (!full || !full->has_symtab)
		full = image->binary;
	if (!full->has_symtab)
		full = image->mini_debug_info = elf_symbols_unpack_mini_debug_info(image->binary);
	if (full)
		elf_symbols_add(&image->symbols, full, SHT_SYMTAB);
	elf_symbols_add(&image->symbols, image->binary, SHT_DYNSYM);
	symbol_table_finish(&image->symbols);
	if (image_is_mapped_file(image))
		plt_read(&image->stubs, image->binary, &image->symbols, image->context->demangler);
}

const struct symbol_table *image_symbols(struct image *image)
{
	if (!image_binary(image))
		return image->listed;
	image = image_original(image);
	if (once_begin(&image->symbols_read)) {
		read_elf_symbols(image);
		once_end(&image->symbols_read);
	}
	return &image->symbols;
}

void image_load_symbols(struct image *image)
{
	image_symbols(image);
}

struct symbol image_symbol_at(struct image *image, uint64_t address)
{
	const struct symbol_table *symbols = image_symbols(image);
	if (image->whole_list)
		symbols = kallsyms_table_at(image->whole_list, address);
	struct symbol symbol = symbol_table_find(&image_original(image)->stubs,
						 image->context->demangler, address);
	if (!symbol.name && image_is_mapped_file(image) && image->binary)
		symbol = function_bounds_find_symbol(&image->bounds, image->binary, symbols,
						     image->context->demangler, address);
	else if (!symbol.name && symbols)
		symbol = symbol_table_find(symbols, image->context->demangler, address);
	if (!symbol.name && image_runtime(image)->find_function)
		symbol = image->runtime->find_function(image->runtime_code, address);
	return symbol;
}

struct symbol image_nameless_function_at(struct image *image, uint64_t address)
{
	return image_is_mapped_file(image) && image->binary
		       ? function_bounds_at(&image->bounds, image->binary, address)
		       : (struct symbol){ 0 };
}

struct function_extent image_function_extent(struct image *image, uint64_t offset)
{
	uint64_t address;
	if (!image_address_of(image, offset, &address))
		return (struct function_extent){ 0 };
	struct symbol symbol = image_symbol_at(image, address);
	if (!symbol.size || symbol.may_start_elsewhere)
		return (struct function_extent){ 0 };
	bool is_generated = !image_binary(image) && symbol.name;
	return (struct function_extent){ offset - (address - symbol.start), symbol.size,
					 is_generated ? managed_kind_of(symbol.name)
						      : NOT_MANAGED };
}

struct function_extent image_code_extent(struct image *image, uint64_t offset)
{
	struct function_extent extent = image_function_extent(image, offset);
	uint64_t address;
	if (extent.size || !image_address_of(image, offset, &address))
		return extent;
	struct symbol function = image_nameless_function_at(image, address);
	if (function.size)
		extent = (struct function_extent){ .offset = offset - (address - function.start),
						   .size = function.size };
	return extent;
}

struct data_symbol image_data_symbol(struct image *image, uint64_t offset, int64_t distance)
{
	const struct elf_file *binary = image_binary(image);
	uint64_t address = offset + image->shift;
	if (image_is_mapped_file(image) &&
	    !(binary && elf_file_code_address_of(binary, offset, &address)))
		return (struct data_symbol){ 0 };
	address += (uint64_t)distance;
	struct symbol symbol = image_symbol_at(image, address);
	if (!symbol.name || symbol.is_label)
		return (struct data_symbol){ 0 };
	return (struct data_symbol){ demangle(image->context->demangler, symbol.name),
				     address - symbol.start };
}

static const struct linkage *linkage_of(struct image *image)
{
	if (!image_is_mapped_file(image) || !image_binary(image))
		return NULL;
	if (once_begin(&image->linkage_read)) {
		image->linkage = linkage_read(image->binary);
		once_end(&image->linkage_read);
	}
	return image->linkage;
}

bool image_link_at(struct image *image, uint64_t offset, struct link *ret)
{
	uint64_t address;
	return linkage_of(image) && image_address_of(image, offset, &address) &&
	       linkage_link_at(image->linkage, address, ret);
}

bool image_export(struct image *image, const char *name, struct link *ret)
{
	return linkage_of(image) && linkage_export(image->linkage, name, ret);
}

// Only C++ has parameters in its names.
static bool may_take_signal(const char *symbol)
{
	if (!symbol || !is_mangled(symbol) || is_rust_name(symbol))
		return true;
	g_autofree char *signature = demangle_signature(symbol);
	return g_str_has_suffix(signature, "(int)") ||
	       g_str_has_suffix(signature, "(int, siginfo_t*, void*)");
}

bool image_may_handle_signals(struct image *image, uint64_t offset)
{
	uint64_t address;
	return linkage_of(image) && linkage_may_set_signal_handlers(image->linkage) &&
	       image_address_of(image, offset, &address) &&
	       may_take_signal(image_symbol_at(image, address).name);
}
