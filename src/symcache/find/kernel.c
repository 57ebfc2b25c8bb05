#include "symcache/find/kernel.h"

#include <sys/auxv.h>
#include <sys/utsname.h>

#include "base/lasting_text.h"
#include "symcache/elf/build_ids.h"
#include "symcache/find/cache_writer.h"
#include "symcache/symbols/elf_symbols.h"
#include "symcache/symbols/kernel_fit.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"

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

// Only the kernel's own mapping tells whether a list is of another build or boot.
static const struct module *kernel_of(const struct quest *quest)
{
	const struct module *module = quest->module;
	return module->kind == MODULE_KERNEL ? module
	       : module->in_guest	     ? NULL
				  : module_table_last_kernel(quest->context->run->modules);
}

// 0 if it is unknown.
static uint64_t start_in_list(const struct quest *quest, const char *path)
{
	const struct kallsyms *list = kallsyms_files_get(&quest->context->kallsyms_files, path);
	uint64_t start;
	return list && symbol_table_address_of(&list->kernel, "_stext", &start) ? start : 0;
}

static struct kernel_place place_list(const struct quest *quest, const struct kallsyms *list,
				      const char *path)
{
	const struct module *kernel = kernel_of(quest);
	if (!kernel || (kernel != quest->module && path != given_kallsyms(quest)))
		return (struct kernel_place){ .fit = KERNEL_MAY_FIT };
	bool is_known = kernel_id_of(kernel)->size || kernel->kernel_release;
	if (!strcmp(path, RUNNING_KALLSYMS) && is_known && !kernel_is_running(kernel))
		return (struct kernel_place){ .fit = KERNEL_DIFFERS };
	uint64_t running =
		kernel->evidence.is_of_this_boot ? start_in_list(quest, RUNNING_KALLSYMS) : 0;
	uint64_t listed = running ? start_in_list(quest, path) : 0;
	if (listed)
		return (struct kernel_place){ .fit = listed == running ? KERNEL_FITS
								       : KERNEL_DIFFERS };
	return kernel_place_of(&list->kernel, kernel);
}

// Returns whether symbols may be used at that place, and warns.
static bool accept_place(struct quest *quest, struct kernel_place place, const char *path)
{
	struct problems *problems = &quest->context->problems;
	if (place.fit == KERNEL_DIFFERS)
		problems_add(problems, PROBLEM_OTHER_KERNEL, path);
	else if (place.fit == KERNEL_MAY_FIT && quest->module->kind == MODULE_KERNEL)
		problems_add(problems, PROBLEM_KERNEL_NOT_RELOCATED, path);
	return place.fit != KERNEL_DIFFERS;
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
	struct kernel_place place = place_list(quest, list, path);
	if (!accept_place(quest, place, path))
		return false;
	if (quest->module->kind == MODULE_KERNEL_MODULE) {
		if (!use_module_of_list(quest, list))
			return false;
	} else if (path == given_kallsyms(quest) && !place.shift) {
		// Only a list of the recorded boot tells where modules were.
		quest->code.whole_list = list;
	} else if (quest->module->kind == MODULE_KERNEL) {
		quest->code.symbols = &list->kernel;
		quest->code.shift = place.shift;
	} else {
		return false;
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

// Where the recording hides the kernel's address, a list of the recorded boot gives it.
static struct module kernel_as_listed(const struct quest *quest)
{
	struct module kernel = *quest->module;
	const char *path = given_kallsyms(quest);
	if (!path && kernel.evidence.is_of_this_boot && kernel_is_running(&kernel))
		path = RUNNING_KALLSYMS;
	if (module_start_is_known(&kernel) || !path)
		return kernel;
	const struct kallsyms *list = kallsyms_files_get(&quest->context->kallsyms_files, path);
	if (list && place_list(quest, list, path).fit != KERNEL_DIFFERS) {
		kernel.address = start_in_list(quest, path);
		kernel.symbol = "_stext";
		kernel.evidence = (struct file_evidence){ 0 };
	}
	return kernel;
}

static bool place_vmlinux(struct quest *quest, const struct elf_file *file)
{
	struct symbol_table symbols = { 0 };
	elf_symbols_add(&symbols, file, SHT_SYMTAB);
	struct module kernel = kernel_as_listed(quest);
	bool is_adrift = !module_start_is_known(&kernel) && kernel_has_kaslr(&symbols);
	struct kernel_place place = kernel_place_of(&symbols, &kernel);
	symbol_table_deinit(&symbols);
	if (is_adrift)
		problems_add(&quest->context->problems, PROBLEM_VMLINUX_NOT_PLACED, file->path);
	if (is_adrift || !accept_place(quest, place, file->path))
		return false;
	quest->code.shift = place.shift;
	return true;
}

static bool use_vmlinux(struct quest *quest, const struct search *search)
{
	if (!search->found)
		return false;
	if (!search->found->has_symtab || !place_vmlinux(quest, search->found)) {
		elf_file_close(search->found);
		return false;
	}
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
