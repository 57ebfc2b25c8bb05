#include "symcache/find/kernel.h"

#include <sys/auxv.h>
#include <sys/utsname.h>

#include "arch/arch.h"
#include "base/lasting_text.h"
#include "symcache/elf/build_ids.h"
#include "symcache/find/cache_writer.h"
#include "symcache/symbols/elf_symbols.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"
#define KASLR_ALIGNMENT ((uint64_t)2 << 20)

struct quest {
	struct symcache_context *context;
	const struct module *module;
	struct kernel_code code;
};

static const struct build_id *kernel_id_of(const struct module *module)
{
	bool has_own = module->kind == MODULE_KERNEL && module->build_id.size;
	return has_own ? &module->build_id : &module->kernel_build_id;
}

static bool kernel_is_running(const struct module *module)
{
	if (module->in_guest)
		return false;
	struct build_id running = build_id_of_running_kernel();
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
	uint64_t anchor;
	if (!module_start_is_known(module) || !module->symbol)
		return false;
	if (symbol_table_address_of(symbols, module->symbol, &anchor)) {
		*shift = anchor - module->address;
		return true;
	}
	if (!symbol_table_address_of(symbols, "_text", &anchor) &&
	    !symbol_table_address_of(symbols, "_stext", &anchor))
		return false;
	*shift = anchor - module->address;
	const struct arch *arch = arch_of(module->elf_machine);
	if (!arch || !arch->kernel_starts_at_text)
		*shift = (*shift + KASLR_ALIGNMENT / 2) & -KASLR_ALIGNMENT;
	return true;
}

static void relocate(struct quest *quest, const struct symbol_table *symbols, const char *path)
{
	bool has_not_moved =
		quest->module->evidence.is_of_this_boot && !strcmp(path, RUNNING_KALLSYMS);
	if (!find_shift(symbols, quest->module, &quest->code.shift) && !has_not_moved)
		problems_add(&quest->context->problems, PROBLEM_KERNEL_NOT_RELOCATED, path);
}

static bool use_module_of_list(struct quest *quest, const struct kallsyms *list)
{
	const struct kallsyms_module *listed =
		kallsyms_find_module(list, quest->module->short_name);
	if (!listed)
		return false;
	quest->code.symbols = &listed->symbols;
	// It may have been loaded elsewhere when the list was made.
	if (module_start_is_known(quest->module))
		quest->code.shift =
			listed->text_start - (quest->module->address & -KERNEL_PAGE_SIZE);
	return true;
}

static const char *given_kallsyms(const struct quest *quest)
{
	const struct symcache_options *options = &quest->context->options;
	return quest->module->in_guest ? options->guest_kallsyms
				       : options->kallsyms ?: quest->module->kallsyms;
}

static bool use_kallsyms(struct quest *quest, const char *path)
{
	if (!path)
		return false;
	struct symcache_context *context = quest->context;
	const struct kallsyms *list = kallsyms_files_get(&context->kallsyms_files, path);
	if (!list || (!list->kernel.symbols.count && !list->modules.count)) {
		problems_add(&context->problems,
			     list ? PROBLEM_KALLSYMS_EMPTY : PROBLEM_FILE_MISSING, path);
		return false;
	}
	if (quest->module->kind == MODULE_KERNEL_MODULE) {
		if (!use_module_of_list(quest, list))
			return false;
	} else {
		if (quest->module->kind == MODULE_KERNEL)
			relocate(quest, &list->kernel, path);
		// Only a list of the recorded boot tells where modules were.
		if (path == given_kallsyms(quest) && !quest->code.shift)
			quest->code.whole_list = list;
		else
			quest->code.symbols = &list->kernel;
	}
	quest->code.origin = (struct module_file){ .state = FILE_USED, .path = lasting_text(path) };
	if (quest->module->kind == MODULE_KERNEL && !strcmp(path, RUNNING_KALLSYMS))
		quest->code.origin.build_id = build_id_of_running_kernel();
	return true;
}

// It is the same list as the running kernel's and much quicker to read, but may be of another boot.
static bool use_cached_kallsyms(struct quest *quest)
{
	g_autofree char *path =
		locate_cached(&quest->context->options, kernel_id_of(quest->module), "kallsyms");
	return module_start_is_known(quest->module) && use_kallsyms(quest, path);
}

static void use_file(struct quest *quest, const struct search *search)
{
	quest->code.file = search->found;
	quest->code.origin = search_conclude(search, quest->module->path);
}

static bool use_vmlinux(struct quest *quest, const struct search *search)
{
	if (!search->found)
		return false;
	if (!search->found->has_symtab) {
		elf_file_close(search->found);
		return false;
	}
	struct symbol_table symbols = { 0 };
	elf_symbols_add(&symbols, search->found, SHT_SYMTAB);
	relocate(quest, &symbols, search->found->path);
	symbol_table_deinit(&symbols);
	use_file(quest, search);
	return true;
}

static struct search kernel_search(const struct quest *quest)
{
	return (struct search){ .context = quest->context, .wanted = *kernel_id_of(quest->module) };
}

static bool use_given_vmlinux(struct quest *quest)
{
	const char *path = quest->context->options.vmlinux;
	if (!path || quest->module->in_guest)
		return false;
	struct search search = kernel_search(quest);
	search_try(&search, "%s", path);
	search_conclude(&search, path);
	if (search.found && !search.found->has_symtab)
		problems_add(&quest->context->problems, PROBLEM_VMLINUX_STRIPPED, path);
	return use_vmlinux(quest, &search);
}

static bool use_installed_vmlinux(struct quest *quest)
{
	struct search search = kernel_search(quest);
	if (!search.wanted.size || !module_start_is_known(quest->module))
		return false;
	const char *root = locate_root(&quest->context->options);
	const char *release = quest->module->kernel_release ?: "";
	search_try(&search, "vmlinux");
	search_try(&search, "%s/usr/lib/debug/boot/vmlinux-%s", root, release);
	search_try(&search, "%s/usr/lib/debug/lib/modules/%s/vmlinux", root, release);
	search_try(&search, "%s/lib/modules/%s/build/vmlinux", root, release);
	search_try(&search, "%s/boot/vmlinux-%s", root, release);
	search_try(&search, "%s/boot/vmlinux", root);
	search_by_build_id(&search, "elf");
	search_debug_dirs(&search, ".debug");
	return use_vmlinux(quest, &search);
}

static bool use_served_vmlinux(struct quest *quest)
{
	if (!module_start_is_known(quest->module))
		return false;
	struct search search = kernel_search(quest);
	search_servers(&search, FETCH_DEBUG_FILE);
	return use_vmlinux(quest, &search);
}

static void find_kernel(struct quest *quest)
{
	const struct module *module = quest->module;
	bool seeks_vmlinux = !quest->context->options.ignores_vmlinux;
	if (use_given_vmlinux(quest) || use_kallsyms(quest, given_kallsyms(quest)) ||
	    (seeks_vmlinux && use_installed_vmlinux(quest)) || use_cached_kallsyms(quest))
		return;
	bool is_running = kernel_is_running(module);
	// KASLR moves the kernel at each boot, and nothing then tells by how much.
	if (!module_start_is_known(module) && !module->in_guest) {
		if (is_running && module->evidence.is_of_this_boot)
			use_kallsyms(quest, RUNNING_KALLSYMS);
		else
			problems_add(&quest->context->problems, PROBLEM_KERNEL_HIDDEN,
				     module->kernel_release ?: module->path);
		return;
	}
	if (use_kallsyms(quest, is_running ? RUNNING_KALLSYMS : NULL) ||
	    (seeks_vmlinux && use_served_vmlinux(quest)) || is_running)
		return;
	problems_add(&quest->context->problems,
		     module->in_guest ? PROBLEM_NO_GUEST_SYMBOLS : PROBLEM_NO_KERNEL_SYMBOLS,
		     module->kernel_release ?: module->path);
}

static bool module_is_loaded(const struct module *module)
{
	struct build_id loaded = build_id_of_loaded_module(module->short_name);
	return kernel_is_running(module) && (!loaded.size || !module->build_id.size ||
					     build_id_matches(&loaded, &module->build_id));
}

static bool use_module_file(struct quest *quest)
{
	const struct module *module = quest->module;
	struct search search = { .context = quest->context, .wanted = module->build_id };
	if (search.wanted.size || kernel_is_running(module) || quest->context->options.symfs)
		locate_binary(&search, module);
	if (!search.found)
		return false;
	use_file(quest, &search);
	quest->code.shift = -module->address; // The kernel lays a module out with .text first.
	return true;
}

static void find_module(struct quest *quest)
{
	if (!use_kallsyms(quest, given_kallsyms(quest)) &&
	    !use_kallsyms(quest, module_is_loaded(quest->module) ? RUNNING_KALLSYMS : NULL) &&
	    !use_module_file(quest) && !use_cached_kallsyms(quest))
		problems_add(&quest->context->problems, PROBLEM_NO_MODULE_SYMBOLS,
			     quest->module->short_name);
}

struct kernel_code kernel_find_code(struct symcache_context *context, const struct module *module)
{
	struct quest quest = { context, module, { .origin.state = FILE_MISSING } };
	if (module->kind == MODULE_KERNEL)
		find_kernel(&quest);
	else if (module->kind == MODULE_KERNEL_MODULE)
		find_module(&quest);
	else if (!use_kallsyms(&quest, given_kallsyms(&quest)))
		quest.code.origin.state = FILE_NOT_NEEDED;
	return quest.code;
}

static struct elf_file *copy_own_vdso(void)
{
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
	struct cache_writer *writer = search->context->options.cache_writer;
	if (writer && search->found)
		cache_writer_add(writer, module, search->found);
	search_servers(search, FETCH_BINARY);
}
