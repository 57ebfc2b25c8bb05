#include "ingest/module_namer.h"

#include <sys/mman.h>

#include "ingest/features.h"

// Both are indexed by "is in a guest".
static const char *const kernel_paths[2] = { "[kernel.kallsyms]", "[guest.kernel.kallsyms]" };

struct module_namer {
	const struct recording *recording;
	GHashTable *build_ids[2]; // Path to struct build_id.
};

static bool is_kernel_module_file(const char *path)
{
	return g_str_has_suffix(path, ".ko") || g_pattern_match_simple("*.ko.*z*", path);
}

static struct build_id build_id_of(const struct module_namer *namer, bool in_guest,
				   const char *path)
{
	const struct build_id *id = g_hash_table_lookup(namer->build_ids[in_guest], path);
	return id ? *id : (struct build_id){ 0 };
}

void module_namer_add_build_id(struct module_namer *namer, const struct build_id_record *record)
{
	bool in_guest = cpumode_is_guest(record->cpumode);
	// The kernel is listed under the path of its vmlinux, if perf found one.
	bool is_kernel = cpumode_is_kernel(record->cpumode) && record->path[0] == '/' &&
			 !is_kernel_module_file(record->path);
	g_hash_table_insert(namer->build_ids[in_guest],
			    g_strdup(is_kernel ? kernel_paths[in_guest] : record->path),
			    g_memdup2(&record->id, sizeof(record->id)));
}

struct module_namer *module_namer_create(const struct recording *recording)
{
	struct module_namer *namer = g_new0(struct module_namer, 1);
	namer->recording = recording;
	for (size_t i = 0; i < G_N_ELEMENTS(namer->build_ids); i++)
		namer->build_ids[i] =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct cursor section = feature_cursor(recording, FEATURE_BUILD_ID);
	for (struct build_id_record entry; feature_next_build_id(&section, &entry);)
		module_namer_add_build_id(namer, &entry);
	return namer;
}

void module_namer_destroy(struct module_namer *namer)
{
	for (size_t i = 0; i < G_N_ELEMENTS(namer->build_ids); i++)
		g_hash_table_unref(namer->build_ids[i]);
	g_free(namer);
}

static const struct module *intern(const struct module_namer *namer, struct module *module)
{
	module->elf_machine = namer->recording->elf_machine;
	if (!module->build_id.size)
		module->build_id = build_id_of(namer, module->in_guest, module->path);
	if (module->build_id.size)
		module->inode = 0;
	if (module->in_kernel || module->kind == MODULE_VDSO) {
		module->kernel_release = module->in_guest ? NULL : namer->recording->kernel_release;
		module->kernel_build_id =
			build_id_of(namer, module->in_guest, kernel_paths[module->in_guest]);
	}
	return module_table_intern(namer->recording->run->modules, module);
}

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash && slash[1] ? slash + 1 : path;
}

// "/lib/modules/snd-pcm.ko.xz" is shown as "[snd_pcm]".
static char *kernel_module_name(const char *path)
{
	const char *name = base_name(path);
	if (!is_kernel_module_file(name))
		return g_strdup(name);
	int length = (int)(g_strrstr(name, ".ko") - name);
	return g_strdelimit(g_strdup_printf("[%.*s]", length, name), "-", '_');
}

static void name_kernel_code(struct module_namer *namer, const struct mmap_record *record,
			     struct module *module, struct mapping *mapping)
{
	g_autofree char *short_name = NULL;
	const char *bracket = strchr(record->path, ']');
	if (bracket && (g_str_has_prefix(record->path, "[kernel.kallsyms") ||
			g_str_has_prefix(record->path, "[guest.kernel.kallsyms"))) {
		module->kind = MODULE_KERNEL;
		module->path = module->short_name = kernel_paths[module->in_guest];
		module->symbol = bracket + 1;
		module->address = record->file_offset;
		if (!record->start && !record->size)
			mapping->end = UINT64_MAX;
		if (record->build_id.size)
			module_namer_add_build_id(
				namer, &(struct build_id_record){ .cpumode = record->cpumode,
								  .id = record->build_id,
								  .path = module->path });
	} else if (record->path[0] == '/' || record->path[0] == '[') {
		module->kind = MODULE_KERNEL_MODULE;
		module->short_name = short_name = kernel_module_name(record->path);
		module->address = record->start;
		module->size = record->size;
	} else {
		return;
	}
	mapping->module = intern(namer, module);
}

static bool has_no_file(const struct mmap_record *record)
{
	static const char *const prefixes[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "[stack", "[heap]", "[anon", "/SYSV",
	};
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (strncmp(record->path, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return record->flags & MAP_HUGETLB;
}

static void name_user_code(struct module_namer *namer, const struct mmap_record *record,
			   struct module *module, struct mapping *mapping)
{
	char path[32], short_name[32];
	if (has_no_file(record)) {
		g_snprintf(path, sizeof(path), "/tmp/perf-%d.map", record->pid);
		g_snprintf(short_name, sizeof(short_name), "[JIT] tid %d", record->pid);
		module->kind = MODULE_ANONYMOUS;
		module->path = path;
		module->short_name = short_name;
		module->pid = record->pid;
	} else if (strcmp(record->path, "[vdso]") == 0) {
		module->kind = MODULE_VDSO;
		mapping->bias = record->start;
	} else {
		module->kind = MODULE_FILE;
		module->inode = record->inode;
		mapping->bias = record->start - record->file_offset;
	}
	mapping->module = intern(namer, module);
}

static struct mapping range_of(uint64_t start, uint64_t size)
{
	return (struct mapping){ .start = start, .end = start + MIN(size, UINT64_MAX - start) };
}

struct mapping module_namer_mmap(struct module_namer *namer, const struct mmap_record *record)
{
	struct mapping mapping = range_of(record->start, record->size);
	bool in_kernel = cpumode_is_kernel(record->cpumode);
	if (!in_kernel && !record->is_executable)
		return mapping;
	struct module module = {
		.in_kernel = in_kernel,
		.in_guest = cpumode_is_guest(record->cpumode),
		.path = record->path,
		.short_name = base_name(record->path),
		.build_id = record->build_id,
	};
	(in_kernel ? name_kernel_code : name_user_code)(namer, record, &module, &mapping);
	return mapping;
}

struct mapping module_namer_ksymbol(struct module_namer *namer, const struct ksymbol_record *record)
{
	struct mapping mapping = range_of(record->start, record->size);
	if (record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return mapping;
	mapping.bias = record->start;
	mapping.module = intern(namer, &(struct module){ .kind = MODULE_FUNCTION,
							 .in_kernel = true,
							 .path = record->name,
							 .short_name = record->name,
							 .symbol = record->name,
							 .size = record->size });
	return mapping;
}
