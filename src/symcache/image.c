// Opens an image's files, and reads its bytes. The rest of image.h is in image_*.c.
#include "symcache/access_reader.h"
#include "symcache/cfi/cfi.h"
#include "symcache/find/debug_files.h"
#include "symcache/find/kernel.h"
#include "symcache/image_parts.h"
#include "symcache/linkage.h"
#include "symcache/symbols/text_symbols.h"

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

static void (*const openers[])(struct image *image) = {
	[MODULE_FILE] = open_file,	    [MODULE_VDSO] = open_file,
	[MODULE_ANONYMOUS] = NULL,	    [MODULE_FUNCTION] = open_function,
	[MODULE_KERNEL] = open_kernel_code, [MODULE_KERNEL_MODULE] = open_kernel_code,
	[MODULE_UNKNOWN] = open_unmapped,
};

const struct elf_file *image_binary(struct image *image)
{
	if (once_begin(&image->opened)) {
		if (openers[image->module->kind])
			openers[image->module->kind](image);
		once_end(&image->opened);
	}
	return image->binary;
}

const struct elf_file *image_debug_file(struct image *image)
{
	if (once_begin(&image->debug_file_sought)) {
		image->debug_file = locate_debug_file(image->context, image->module, image->binary);
		once_end(&image->debug_file_sought);
	}
	return image->debug_file;
}

const struct elf_file *image_dwarf_file(struct image *image)
{
	const struct elf_file *file =
		image->binary->has_debug_info ? image->binary : image_debug_file(image);
	return file && file->has_debug_info && file->path ? file : NULL;
}

uint16_t image_machine(const struct image *image)
{
	return image->binary ? image->binary->machine : image->module->elf_machine;
}

const struct runtime *image_runtime(struct image *image)
{
	const struct elf_file *binary = image_binary(image);
	if (once_begin(&image->runtime_opened)) {
		image->runtime = runtime_of(image->module, binary);
		if (image->runtime->open)
			image->runtime_code =
				image->runtime->open(image->context, image->module, binary);
		once_end(&image->runtime_opened);
	}
	return image->runtime;
}

bool image_is_go(struct image *image)
{
	return image_runtime(image) == &go_runtime;
}

struct image *image_original(struct image *image)
{
	if (!image_binary(image))
		return image;
	if (once_begin(&image->original_sought)) {
		image->original = copies_add(&image->context->copies, image, image->binary,
					     image_debug_file(image));
		once_end(&image->original_sought);
	}
	return image->original;
}

bool image_address_of(struct image *image, uint64_t offset, uint64_t *address)
{
	const struct elf_file *binary = image_binary(image);
	if (image_is_mapped_file(image) && !image->listed)
		return binary && elf_file_address_of(binary, offset, address);
	*address = offset + image->shift;
	return true;
}

static struct bytes generated_instructions(struct image *image)
{
	const struct runtime *runtime = image_runtime(image);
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
	const struct elf_file *binary = image_binary(image);
	return binary &&
	       (image_is_mapped_file(image) ||
		elf_file_offset_of(binary, offset + image->shift, &offset)) &&
	       copy_out(binary->contents, offset, out, size);
}

bool image_instructions(struct image *image, uint64_t offset, void *out, size_t size)
{
	return image_binary(image) ? image_read(image, offset, out, size)
				   : copy_out(generated_instructions(image), offset, out, size);
}

bool image_place(struct image *image, uint64_t offset, struct code_place *ret)
{
	const struct elf_file *binary = image_binary(image);
	if (!binary && !image_runtime(image)->instructions)
		return false;
	*ret = (struct code_place){ .elf_machine = image_machine(image),
				    .modified = binary ? binary->status.st_mtime : 0 };
	return image_address_of(image, offset, &ret->address);
}

struct module_file image_file(struct image *image)
{
	if (image_binary(image) || !image_runtime(image)->file)
		return image->origin;
	return image->runtime->file(image->runtime_code);
}

struct module_debug_data image_debug_data(struct image *image)
{
	const struct elf_file *binary = image_binary(image);
	if (!binary)
		return (struct module_debug_data){ .has_all_symbols =
							   image_file(image).state == FILE_USED };
	const struct elf_file *debug_file = image_debug_file(image);
	const struct elf_file *fullest = debug_file ?: binary;
	return (struct module_debug_data){
		.has_all_symbols =
			binary->has_symtab || binary->has_mini_debug_info || fullest->has_symtab,
		.has_dwarf = binary->has_debug_info || fullest->has_debug_info,
	};
}

struct data_access image_data_access(struct image *image, uint64_t offset)
{
	if (!image_binary(image) || image->binary->machine != EM_X86_64)
		return (struct data_access){ .type = &unknown_data_type };
	if (once_begin(&image->accesses_opened)) {
		image->accesses =
			access_reader_create(image->context, image, image_dwarf_file(image));
		once_end(&image->accesses_opened);
	}
	return access_reader_find(image->accesses, offset);
}
