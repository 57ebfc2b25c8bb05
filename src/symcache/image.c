#include "symcache/image.h"

#include <inttypes.h>

#include "base/code/marks.h"
#include "base/code/tiers.h"
#include "base/lasting_text.h"
#include "symcache/access_reader.h"
#include "symcache/cfi/cfi.h"
#include "symcache/cfi/plain_rules.h"
#include "symcache/common/once.h"
#include "symcache/find/debug_files.h"
#include "symcache/find/kernel.h"
#include "symcache/function_bounds.h"
#include "symcache/identical_code.h"
#include "symcache/linkage.h"
#include "symcache/runtimes/runtime.h"
#include "symcache/symbol_declaration.h"
#include "symcache/symbols/elf_symbols.h"
#include "symcache/symbols/plt.h"
#include "symcache/symbols/text_symbols.h"

// A part waits only for parts above it, so the locks cannot deadlock.
struct image {
	struct symcache_context *context;
	const struct module *module;

	struct once opened;
	struct elf_file *binary; // NULL if there is none.
	struct module_file origin;
	const struct symbol_table *listed; // Symbols that come from no ELF file.
	const struct kallsyms *whole_list;
	uint64_t shift; // From a run-time address to that of the symbols.

	struct once runtime_opened;
	const struct runtime *runtime; // One that gives nothing, for plain native code.
	void *runtime_code;

	struct once debug_file_sought;
	struct elf_file *debug_file;

	struct once original_sought;
	struct image *original; // Reads .debug_frame, symbols and DWARF for all its copies.

	struct once eh_frame_opened, debug_frame_opened;
	struct cfi_table *eh_frame, *debug_frame;

	struct function_bounds bounds;

	struct once symbols_read; // The only user of the files' libelf handles.
	struct elf_file *mini_debug_info;
	struct symbol_table symbols, stubs;

	struct once linkage_read;
	struct linkage *linkage;

	struct once debug_info_opened;
	struct debug_info *debug_info;

	struct once accesses_opened;
	struct access_reader *accesses;
};

struct image *image_create(struct symcache_context *context, const struct module *module)
{
	struct image *image = g_new0(struct image, 1);
	image->context = context;
	image->module = module;
	image->origin.state = FILE_NOT_NEEDED;
	return image;
}

void image_destroy(struct image *image)
{
	if (image->runtime_code)
		image->runtime->close(image->runtime_code);
	g_clear_pointer(&image->accesses, access_reader_destroy);
	debug_info_close(image->debug_info);
	linkage_destroy(image->linkage);
	symbol_table_deinit(&image->stubs);
	symbol_table_deinit(&image->symbols);
	function_bounds_deinit(&image->bounds);
	cfi_table_close(image->debug_frame);
	cfi_table_close(image->eh_frame);
	elf_file_close(image->mini_debug_info);
	elf_file_close(image->debug_file);
	elf_file_close(image->binary);
	g_free(image);
}

// Where no file is at hand, those that the recording lists will do.
static void use_listed_functions(struct image *image)
{
	listed_functions_parse(&image->symbols, image->module->listed.functions);
	image->listed = &image->symbols;
	image->shift = image->module->listed.shift;
}

static void open_file(struct image *image)
{
	const struct module *module = image->module;
	struct search search = { .context = image->context, .wanted = module->build_id };
	if (module->kind == MODULE_VDSO)
		kernel_find_vdso(&search, module);
	else
		locate_binary(&search, module);
	image->binary = search.found;
	if (!image->binary && module->listed.functions)
		use_listed_functions(image);
	else
		image->origin = search_conclude(&search, module->path);
}

static void open_kernel_code(struct image *image)
{
	const struct symcache_options *options = &image->context->options;
	if (image->module->listed.functions && !options->vmlinux && !options->kallsyms) {
		use_listed_functions(image);
		return;
	}
	struct kernel_code code = kernel_find_code(image->context, image->module);
	image->binary = code.file;
	image->listed = code.symbols;
	image->whole_list = code.whole_list;
	image->shift = code.shift;
	image->origin = code.origin;
}

static void open_unmapped(struct image *image)
{
	if (image->module->in_kernel)
		open_kernel_code(image);
}

static void open_function(struct image *image)
{
	const struct module *module = image->module;
	symbol_table_add(&image->symbols, module->symbol, 0,
			 module->size ? module->size : UINT64_MAX, (struct symbol_traits){ 0 });
	symbol_table_finish(&image->symbols);
	image->listed = &image->symbols;
}

static const struct {
	void (*open)(struct image *image);
	bool counts_file_offsets;
} kinds[] = {
	[MODULE_FILE] = { open_file, true },
	[MODULE_VDSO] = { open_file, true },
	[MODULE_ANONYMOUS] = { NULL, false },
	[MODULE_FUNCTION] = { open_function, false },
	[MODULE_KERNEL] = { open_kernel_code, false },
	[MODULE_KERNEL_MODULE] = { open_kernel_code, false },
	[MODULE_UNKNOWN] = { open_unmapped, false },
};

static const struct elf_file *binary_of(struct image *image)
{
	if (once_begin(&image->opened)) {
		if (kinds[image->module->kind].open)
			kinds[image->module->kind].open(image);
		once_end(&image->opened);
	}
	return image->binary;
}

static const struct runtime *runtime_for(struct image *image)
{
	const struct elf_file *binary = binary_of(image);
	if (once_begin(&image->runtime_opened)) {
		image->runtime = runtime_of(image->module, binary);
		if (image->runtime->open)
			image->runtime_code =
				image->runtime->open(image->context, image->module, binary);
		once_end(&image->runtime_opened);
	}
	return image->runtime;
}

static bool is_mapped_file(const struct image *image)
{
	return kinds[image->module->kind].counts_file_offsets;
}

// The address by which the image's symbols and DWARF know `offset`.
static bool address_of(struct image *image, uint64_t offset, uint64_t *address)
{
	const struct elf_file *binary = binary_of(image);
	if (is_mapped_file(image) && !image->listed)
		return binary && elf_file_address_of(binary, offset, address);
	*address = offset + image->shift;
	return true;
}

static const struct elf_file *debug_file_of(struct image *image)
{
	if (once_begin(&image->debug_file_sought)) {
		image->debug_file = locate_debug_file(image->context, image->module, image->binary);
		once_end(&image->debug_file_sought);
	}
	return image->debug_file;
}

static struct image *original_of(struct image *image)
{
	if (!binary_of(image))
		return image;
	if (once_begin(&image->original_sought)) {
		image->original = copies_add(&image->context->copies, image, image->binary,
					     debug_file_of(image));
		once_end(&image->original_sought);
	}
	return image->original;
}

static struct cfi_table *eh_frame_of(struct image *image)
{
	if (once_begin(&image->eh_frame_opened)) {
		image->eh_frame = cfi_table_open_eh_frame(image->binary);
		once_end(&image->eh_frame_opened);
	}
	return image->eh_frame;
}

static struct cfi_table *debug_frame_of(struct image *image)
{
	image = original_of(image);
	if (once_begin(&image->debug_frame_opened)) {
		image->debug_frame = cfi_table_open_debug_frame(image->binary);
		if (!image->debug_frame && debug_file_of(image))
			image->debug_frame = cfi_table_open_debug_frame(image->debug_file);
		once_end(&image->debug_frame_opened);
	}
	return image->debug_frame;
}

static struct symbol find_symbol(struct image *image, uint64_t address);

static bool find_runtime_rule(struct image *image, uint64_t offset, struct unwind_rule *rule)
{
	const struct runtime *runtime = runtime_for(image);
	uint64_t address;
	return runtime->find_rule && address_of(image, offset, &address) &&
	       runtime->find_rule(image->runtime_code, address, find_symbol(image, address), rule);
}

static uint16_t machine_of(const struct image *image)
{
	return image->binary ? image->binary->machine : image->module->elf_machine;
}

static bool read_cfi_row(struct image *image, uint64_t offset, struct cfi_row *row)
{
	uint64_t elf_addr;
	if (!is_mapped_file(image) || !binary_of(image) || !address_of(image, offset, &elf_addr))
		return false;
	return (eh_frame_of(image) && cfi_table_read_row(image->eh_frame, elf_addr, row)) ||
	       (debug_frame_of(image) && cfi_table_read_row(debug_frame_of(image), elf_addr, row));
}

bool image_cfi_row(struct image *image, uint64_t offset, struct cfi_row *row)
{
	struct unwind_rule rule;
	return find_runtime_rule(image, offset, &rule)
		       ? cfi_row_from_rule(rule, machine_of(image), row)
		       : read_cfi_row(image, offset, row);
}

bool image_is_go(struct image *image)
{
	return runtime_for(image) == &go_runtime;
}

struct unwind_rule image_rule(struct image *image, uint64_t offset)
{
	if (is_mapped_file(image) && !binary_of(image))
		return (struct unwind_rule){ .kind = image->origin.state == FILE_OF_OTHER_BUILD
							     ? RULE_BUILD_ID_DIFFERS
							     : RULE_FILE_MISSING };
	struct unwind_rule rule;
	if (find_runtime_rule(image, offset, &rule)) {
		rule.omits_fp = image->runtime->rules_omit_fp;
		return rule;
	}
	uint64_t elf_addr; // What has an .eh_frame is C code, even in a runtime's program.
	if (is_mapped_file(image) && address_of(image, offset, &elf_addr) &&
	    plain_rule_find(image->binary, elf_addr, &rule))
		return rule;
	struct cfi_row row;
	if (!read_cfi_row(image, offset, &row))
		return (struct unwind_rule){ .kind = RULE_NO_CFI };
	rule = cfi_row_compile(&row, image->binary->machine);
	rule.omits_fp = image->runtime->rules_omit_fp;
	cfi_row_deinit(&row);
	return rule;
}

static struct bytes generated_instructions(struct image *image)
{
	const struct runtime *runtime = runtime_for(image);
	return runtime->instructions ? runtime->instructions(image->runtime_code)
				     : (struct bytes){ 0 };
}

static bool copy_out(struct bytes contents, uint64_t offset, void *out, size_t size)
{
	if (offset >= contents.size || size > contents.size - offset)
		return false;
	memcpy(out, contents.data + offset, size);
	return true;
}

bool image_read(struct image *image, uint64_t offset, void *out, size_t size)
{
	const struct elf_file *binary = binary_of(image);
	return binary &&
	       (is_mapped_file(image) ||
		elf_file_offset_of(binary, offset + image->shift, &offset)) &&
	       copy_out(binary->contents, offset, out, size);
}

bool image_instructions(struct image *image, uint64_t offset, void *out, size_t size)
{
	return binary_of(image) ? image_read(image, offset, out, size)
				: copy_out(generated_instructions(image), offset, out, size);
}

bool image_place(struct image *image, uint64_t offset, struct code_place *ret)
{
	const struct elf_file *binary = binary_of(image);
	if (!binary && !runtime_for(image)->instructions)
		return false;
	*ret = (struct code_place){ .elf_machine = machine_of(image),
				    .modified = binary ? binary->status.st_mtime : 0 };
	return address_of(image, offset, &ret->address);
}

struct module_file image_file(struct image *image)
{
	if (binary_of(image) || !runtime_for(image)->file)
		return image->origin;
	return image->runtime->file(image->runtime_code);
}

struct module_debug_data image_debug_data(struct image *image)
{
	const struct elf_file *binary = binary_of(image);
	if (!binary)
		return (struct module_debug_data){ .has_all_symbols =
							   image_file(image).state == FILE_USED };
	const struct elf_file *debug_file = debug_file_of(image), *fullest = debug_file ?: binary;
	return (struct module_debug_data){
		.has_all_symbols =
			binary->has_symtab || binary->has_mini_debug_info || fullest->has_symtab,
		.has_dwarf = binary->has_debug_info || fullest->has_debug_info,
	};
}

static void read_elf_symbols(struct image *image)
{
	const struct elf_file *full = debug_file_of(image);
	if (!full || !full->has_symtab)
		full = image->binary;
	if (!full->has_symtab)
		full = image->mini_debug_info = elf_symbols_unpack_mini_debug_info(image->binary);
	if (full)
		elf_symbols_add(&image->symbols, full, SHT_SYMTAB);
	elf_symbols_add(&image->symbols, image->binary, SHT_DYNSYM);
	symbol_table_finish(&image->symbols);
	if (is_mapped_file(image))
		plt_read(&image->stubs, image->binary, &image->symbols, image->context->demangler);
}

static const struct symbol_table *symbols_of(struct image *image)
{
	if (!binary_of(image))
		return image->listed;
	image = original_of(image);
	if (once_begin(&image->symbols_read)) {
		read_elf_symbols(image);
		once_end(&image->symbols_read);
	}
	return &image->symbols;
}

static const struct elf_file *dwarf_file_of(struct image *image)
{
	const struct elf_file *file =
		image->binary->has_debug_info ? image->binary : debug_file_of(image);
	return file && file->has_debug_info && file->path ? file : NULL;
}

static struct debug_info *debug_info_of(struct image *image)
{
	if (!binary_of(image))
		return NULL;
	image = original_of(image);
	if (once_begin(&image->debug_info_opened)) {
		const struct elf_file *file = dwarf_file_of(image);
		if (file)
			image->debug_info = debug_info_open(image->context, file);
		once_end(&image->debug_info_opened);
	}
	return image->debug_info;
}

void image_load_symbols(struct image *image)
{
	symbols_of(image);
}

static bool wants_sources(const struct image *image)
{
	return image->context->options.inlines || image->context->options.lines;
}

struct debug_unit *image_unit_at(struct image *image, uint64_t elf_addr)
{
	const struct runtime *runtime = runtime_for(image);
	if (runtime->replaces_dwarf && runtime->replaces_dwarf(image->runtime_code, elf_addr))
		return NULL;
	return debug_info_of(image) ? debug_info_find_unit(debug_info_of(image), elf_addr) : NULL;
}

struct debug_unit *image_find_unit(struct image *image, uint64_t offset)
{
	uint64_t elf_addr;
	return wants_sources(image) && address_of(image, offset, &elf_addr)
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

static struct symbol find_symbol(struct image *image, uint64_t address)
{
	const struct symbol_table *symbols = symbols_of(image);
	if (image->whole_list)
		symbols = kallsyms_table_at(image->whole_list, address);
	struct symbol symbol =
		symbol_table_find(&original_of(image)->stubs, image->context->demangler, address);
	if (!symbol.name && is_mapped_file(image) && image->binary)
		symbol = function_bounds_find_symbol(&image->bounds, image->binary, symbols,
						     image->context->demangler, address);
	else if (!symbol.name && symbols)
		symbol = symbol_table_find(symbols, image->context->demangler, address);
	if (!symbol.name && runtime_for(image)->find_function)
		symbol = image->runtime->find_function(image->runtime_code, address);
	return symbol;
}

struct function_extent image_function_extent(struct image *image, uint64_t offset)
{
	uint64_t address;
	if (!address_of(image, offset, &address))
		return (struct function_extent){ 0 };
	struct symbol symbol = find_symbol(image, address);
	if (!symbol.size || symbol.may_start_elsewhere)
		return (struct function_extent){ 0 };
	bool is_generated = !binary_of(image) && symbol.name;
	return (struct function_extent){ offset - (address - symbol.start), symbol.size,
					 is_generated ? managed_kind_of(symbol.name)
						      : NOT_MANAGED };
}

struct data_symbol image_data_symbol(struct image *image, uint64_t offset, int64_t distance)
{
	const struct elf_file *binary = binary_of(image);
	uint64_t address = offset + image->shift;
	if (is_mapped_file(image) &&
	    !(binary && elf_file_code_address_of(binary, offset, &address)))
		return (struct data_symbol){ 0 };
	address += (uint64_t)distance;
	struct symbol symbol = find_symbol(image, address);
	if (!symbol.name || symbol.is_label)
		return (struct data_symbol){ 0 };
	return (struct data_symbol){ demangle(image->context->demangler, symbol.name),
				     address - symbol.start };
}

struct data_access image_data_access(struct image *image, uint64_t offset)
{
	if (!binary_of(image) || image->binary->machine != EM_X86_64)
		return (struct data_access){ .type = &unknown_data_type };
	if (once_begin(&image->accesses_opened)) {
		image->accesses = access_reader_create(image->context, image, dwarf_file_of(image));
		once_end(&image->accesses_opened);
	}
	return access_reader_find(image->accesses, offset);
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
	struct shared_code code = { symbols_of(image), *symbol, image->context->demangler,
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

static const char *marked_as_twin(const char *name)
{
	g_autofree char *marked = g_strconcat(name, IDENTICAL_CODE_MARK, NULL);
	return lasting_text(marked);
}

static struct symbol nameless_function_at(struct image *image, uint64_t address)
{
	return is_mapped_file(image) && image->binary
		       ? function_bounds_at(&image->bounds, image->binary, address)
		       : (struct symbol){ 0 };
}

// Without a symbol, the unwind table may still tell where the function starts and ends.
static struct symbol symbol_by_address(struct image *image, uint64_t address)
{
	struct symbol function = nameless_function_at(image, address);
	if (function.size) {
		g_autofree char *name =
			g_strdup_printf("%s+0x%" PRIx64, image->module->short_name, function.start);
		function.name = lasting_text(name);
	}
	return function;
}

struct site_names *image_names(struct image *image, uint64_t offset)
{
	uint64_t address = 0;
	struct symbol symbol = { 0 };
	bool has_address = address_of(image, offset, &address);
	if (has_address)
		symbol = find_symbol(image, address);

	struct source_frames frames = { 0 };
	struct debug_unit *unit = image_find_unit(image, offset);
	bool is_twin = choose_twin(image, &symbol, &unit);
	if (unit)
		debug_unit_describe(unit, address, symbol.name != NULL, &frames);
	else if (has_address && wants_sources(image) && runtime_for(image)->describe)
		image->runtime->describe(image->runtime_code, address, symbol, &frames);
	if (!frames.list.count)
		*VECTOR_PUSH(&frames.list) = (struct source_frame){ 0 };

	size_t count = frames.list.count, size = count * sizeof(struct source_frame);
	struct site_names *names = g_malloc0(sizeof(*names) + size);
	if (symbol.name) {
		const char *name = demangle(image->context->demangler, symbol.name);
		frames.list.items[count - 1].name = is_twin ? marked_as_twin(name) : name;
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

struct function_extent image_code_extent(struct image *image, uint64_t offset)
{
	struct function_extent extent = image_function_extent(image, offset);
	uint64_t address;
	if (extent.size || !address_of(image, offset, &address))
		return extent;
	struct symbol function = nameless_function_at(image, address);
	if (function.size)
		extent = (struct function_extent){ .offset = offset - (address - function.start),
						   .size = function.size };
	return extent;
}

static const struct linkage *linkage_of(struct image *image)
{
	if (!is_mapped_file(image) || !binary_of(image))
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
	return linkage_of(image) && address_of(image, offset, &address) &&
	       linkage_link_at(image->linkage, address, ret);
}

bool image_export(struct image *image, const char *name, struct link *ret)
{
	return linkage_of(image) && linkage_export(image->linkage, name, ret);
}
