#include "symcache/kernel.h"

#include <sys/auxv.h>
#include <sys/utsname.h>

#include "symcache/elf_symbols.h"
#include "symcache/files.h"
#include "symcache/once.h"
#include "symcache/text_symbols.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"
#define RUNNING_NOTES "/sys/kernel/notes"

struct kallsyms_file {
	char *path;
	struct once once;
	struct kallsyms contents;
};

struct kallsyms_files {
	pthread_mutex_t lock; // Guards the list, but is not held while a file is read.
	VECTOR(struct kallsyms_file *) list;
};

struct kallsyms_files *kallsyms_files_create(void)
{
	return g_new0(struct kallsyms_files, 1);
}

void kallsyms_files_destroy(struct kallsyms_files *files)
{
	for (size_t i = 0; i < files->list.count; i++) {
		kallsyms_deinit(&files->list.items[i]->contents);
		g_free(files->list.items[i]->path);
		g_free(files->list.items[i]);
	}
	g_free(files->list.items);
	g_free(files);
}

static const struct kallsyms *load_kallsyms(struct kallsyms_files *files, const char *path)
{
	struct kallsyms_file *file = NULL;
	pthread_mutex_lock(&files->lock);
	for (size_t i = 0; i < files->list.count && !file; i++)
		if (!strcmp(files->list.items[i]->path, path))
			file = files->list.items[i];
	if (!file) {
		file = g_new0(struct kallsyms_file, 1);
		file->path = g_strdup(path);
		*VECTOR_PUSH(&files->list) = file;
	}
	pthread_mutex_unlock(&files->lock);
	if (once_begin(&file->once)) {
		kallsyms_init(&file->contents, path);
		once_end(&file->once);
	}
	return &file->contents;
}

static const struct build_id *kernel_id_of(const struct module *module)
{
	bool has_own = module->kind == MODULE_KERNEL && module->build_id.size;
	return has_own || module->in_guest ? &module->build_id : &module->kernel_build_id;
}

static bool kernel_is_running(const struct module *module)
{
	if (module->in_guest)
		return false;
	size_t size = 0;
	g_autofree char *notes = read_regular_file(RUNNING_NOTES, &size);
	struct build_id running = build_id_in_notes((struct bytes){ (const uint8_t *)notes, size });
	if (running.size && kernel_id_of(module)->size)
		return build_id_matches(&running, kernel_id_of(module));
	struct utsname host;
	return module->kernel_release && !uname(&host) &&
	       !strcmp(module->kernel_release, host.release);
}

// KASLR moves the whole kernel by as much as it moves the anchor.
static bool find_shift(const struct symbol_table *symbols, const struct module *module,
		       uint64_t *shift)
{
	uint64_t anchor = 0;
	if (module->address && module->symbol &&
	    !symbol_table_address_of(symbols, module->symbol, &anchor))
		return false;
	*shift = anchor ? anchor - module->address : 0;
	return true;
}

static bool use_kallsyms(struct symcache_context *context, const struct module *module,
			 const char *path, struct kernel_code *code)
{
	const struct kallsyms *kallsyms =
		path ? load_kallsyms(context->kallsyms_files, path) : NULL;
	if (!kallsyms)
		return false;
	if (!kallsyms->text) {
		problems_add(&context->problems, PROBLEM_FILE_MISSING, path);
	} else if (module->kind == MODULE_KERNEL_MODULE) {
		const struct kallsyms_module *listed =
			kallsyms_find_module(kallsyms, module->short_name);
		if (listed) // It may have been loaded elsewhere when the list was made.
			*code = (struct kernel_code){
				.symbols = &listed->symbols,
				.shift = module->address ? listed->text_start -
								   (module->address & ~0xfffULL)
							 : 0,
			};
	} else if (kallsyms->kernel.symbols.count) {
		// A list without the anchor is one that a user cut down, and is taken as it is.
		code->symbols = &kallsyms->kernel;
		find_shift(code->symbols, module, &code->shift);
	}
	if (code->symbols)
		code->origin =
			(struct module_file){ .state = FILE_USED, .path = g_intern_string(path) };
	return code->symbols;
}

static bool use_vmlinux(const struct module *module, struct elf_file *vmlinux,
			struct kernel_code *code)
{
	if (!vmlinux)
		return false;
	struct symbol_table symbols = { 0 };
	elf_symbols_add(&symbols, vmlinux, SHT_SYMTAB);
	if (symbols.symbols.count && find_shift(&symbols, module, &code->shift))
		code->file = vmlinux;
	else
		elf_file_close(vmlinux);
	symbol_table_deinit(&symbols);
	if (code->file)
		code->origin = (struct module_file){ FILE_USED, vmlinux->path, vmlinux->build_id };
	return code->file;
}

static struct elf_file *open_given_vmlinux(struct symcache_context *context,
					   const struct module *module)
{
	const char *path = context->options.vmlinux;
	if (!path || module->in_guest)
		return NULL;
	struct search search = { .context = context, .wanted = *kernel_id_of(module) };
	search_try(&search, "%s", path);
	search_conclude(&search, path);
	return search.found;
}

static struct elf_file *find_vmlinux(struct symcache_context *context, const struct module *module)
{
	struct search search = { .context = context, .wanted = *kernel_id_of(module) };
	if (!search.wanted.size)
		return NULL;
	const char *root = locate_root(&context->options);
	const char *release = module->kernel_release ? module->kernel_release : "";
	search_try(&search, "vmlinux");
	search_try(&search, "%s/usr/lib/debug/boot/vmlinux-%s", root, release);
	search_try(&search, "%s/usr/lib/debug/lib/modules/%s/vmlinux", root, release);
	search_try(&search, "%s/lib/modules/%s/build/vmlinux", root, release);
	search_try(&search, "%s/boot/vmlinux-%s", root, release);
	search_try(&search, "%s/boot/vmlinux", root);
	search_by_build_id(&search, "elf");
	return search.found;
}

static const char *given_kallsyms(const struct symcache_options *options,
				  const struct module *module)
{
	return module->in_guest ? options->guest_kallsyms : options->kallsyms;
}

static struct kernel_code find_kernel(struct symcache_context *context, const struct module *module)
{
	const struct symcache_options *options = &context->options;
	struct kernel_code code = { .origin.state = FILE_MISSING };
	// The cached copy is the same list as the running kernel's, and much quicker to read.
	g_autofree char *cached = locate_cached(options, kernel_id_of(module), "kallsyms");
	if (use_kallsyms(context, module, given_kallsyms(options, module), &code) ||
	    use_vmlinux(module, open_given_vmlinux(context, module), &code) ||
	    use_vmlinux(module, find_vmlinux(context, module), &code) ||
	    use_kallsyms(context, module, cached, &code))
		return code;
	if (!kernel_is_running(module))
		problems_add(&context->problems, PROBLEM_NO_KERNEL_SYMBOLS,
			     module->kernel_release && !module->in_guest ? module->kernel_release
									 : module->path);
	else if (!use_kallsyms(context, module, RUNNING_KALLSYMS, &code))
		problems_add(&context->problems, PROBLEM_KERNEL_ADDRESSES_HIDDEN, RUNNING_KALLSYMS);
	return code;
}

static struct kernel_code find_module(struct symcache_context *context, const struct module *module)
{
	const struct symcache_options *options = &context->options;
	struct kernel_code code = { .origin.state = FILE_MISSING };
	g_autofree char *cached = locate_cached(options, kernel_id_of(module), "kallsyms");
	bool is_running = kernel_is_running(module);
	if (use_kallsyms(context, module, given_kallsyms(options, module), &code) ||
	    use_kallsyms(context, module, is_running ? RUNNING_KALLSYMS : NULL, &code) ||
	    use_kallsyms(context, module, cached, &code))
		return code;

	struct search search = { .context = context, .wanted = module->build_id };
	if (search.wanted.size || is_running || options->symfs)
		locate_binary(&search, module);
	if (!search.found) {
		problems_add(&context->problems, PROBLEM_NO_MODULE_SYMBOLS, module->short_name);
		return code;
	}
	// The kernel lays a module out with .text first.
	return (struct kernel_code){ .file = search.found,
				     .origin = search_conclude(&search, module->path),
				     .shift = -module->address };
}

struct kernel_code kernel_find_code(struct symcache_context *context, const struct module *module)
{
	return module->kind == MODULE_KERNEL ? find_kernel(context, module)
					     : find_module(context, module);
}

static struct elf_file *copy_own_vdso(void)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the auxiliary vector holds addresses as
	// numbers.
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return NULL;
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	return elf_file_from_memory(g_memdup2(header, size), size);
}

void kernel_find_vdso(struct search *search, const struct module *module)
{
	search_by_build_id(search, "vdso");
	if (search->found)
		return;
	SCOPED(elf_file_close) struct elf_file *own = copy_own_vdso();
	if (own &&
	    (module->build_id.size ? build_id_matches(&module->build_id, &own->build_id)
				   : !strcmp(module->path, "[vdso]") && kernel_is_running(module)))
		search->found = TAKE(own);
}
