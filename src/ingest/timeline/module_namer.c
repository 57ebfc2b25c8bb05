#include "ingest/timeline/module_namer.h"

#include <fnmatch.h>

#include "arch/arch.h"
#include "base/code/frame_kind.h"
#include "base/containers/hash_index.h"
#include "ingest/evidence/mapped_files.h"
#include "ingest/header/features.h"
#include "ingest/header/map_checks.h"
#include "ingest/header/sampled_kernel.h"
#include "ingest/header/simpleperf.h"
#include "ingest/header/simpleperf_symbols.h"

#define HOST (-1) // In place of the pid of a guest's hypervisor.
#define KERNEL_PATH "[kernel.kallsyms]"
#define LARGEST_KERNEL_MODULE ((uint64_t)2 << 30) // Its code must reach the kernel's in one call.
#define RECENT_FILES 256

// Every process maps the same few libraries.
struct recent_file {
	struct mmap_record record; // Its path is the module's.
	const struct module *module;
};

struct module_namer {
	const struct recording *recording;
	GHashTable *build_ids; // A path, after its guest's pid if it has one, to struct build_id.
	struct wall_clock clock;
	record_walk *walk;
	struct mapped_files *files;
	struct process_lives *lives;
	struct simpleperf_symbols *listed; // May be NULL.
	struct recent_file *recent;	   // RECENT_FILES of them, or NULL.
};

static struct recent_file *recent_slot(struct module_namer *namer, const struct mmap_record *record)
{
	namer->recent = namer->recent ?: g_new0(struct recent_file, RECENT_FILES);
	return &namer->recent[hash_u64(record->inode + record->size) % RECENT_FILES];
}

static bool map_same_file(const struct mmap_record *a, const struct mmap_record *b)
{
	return a->inode == b->inode && a->inode_generation == b->inode_generation &&
	       a->major == b->major && a->minor == b->minor && a->cpumode == b->cpumode &&
	       a->protection == b->protection && a->flags == b->flags &&
	       !memcmp(&a->build_id, &b->build_id, sizeof(a->build_id)) &&
	       !strcmp(a->path, b->path);
}

static void remember_file(struct module_namer *namer, const struct mmap_record *record,
			  const struct module *module)
{
	struct recent_file *recent = recent_slot(namer, record);
	*recent = (struct recent_file){ *record, module };
	recent->record.path = module->path;
}

static int32_t machine_of(unsigned cpumode, int32_t pid)
{
	return cpumode_is_guest(cpumode) ? MAX(pid, 0) : HOST;
}

// The guest 0 stands for all that have no name of their own.
static char *kernel_path(int32_t machine)
{
	return machine > 0 ? g_strdup_printf("[guest.kernel.kallsyms.%d]", machine)
			   : g_strdup(machine == HOST ? KERNEL_PATH : "[guest.kernel.kallsyms]");
}

static bool is_kernel_path(const char *path)
{
	return g_str_has_prefix(path, KERNEL_PATH) ||
	       g_str_has_prefix(path, "[guest.kernel.kallsyms");
}

static char *build_id_key(int32_t machine, const char *path)
{
	return machine == HOST ? g_strdup(path) : g_strdup_printf("%d %s", machine, path);
}

static bool is_kernel_module_file(const char *path)
{
	return g_str_has_suffix(path, ".ko") || fnmatch("*.ko.*z*", path, 0) == 0;
}

static struct build_id build_id_of(const struct module_namer *namer, int32_t machine,
				   const char *path)
{
	g_autofree char *key = machine == HOST ? NULL : build_id_key(machine, path);
	const struct build_id *id = g_hash_table_lookup(namer->build_ids, key ?: path);
	return id ? *id : (struct build_id){ 0 };
}

void module_namer_add_build_id(struct module_namer *namer, const struct build_id_record *record)
{
	g_clear_pointer(&namer->recent, g_free);
	// The kernel is listed under the path of its vmlinux, if perf found one.
	bool is_kernel = is_kernel_path(record->path) ||
			 (cpumode_is_kernel(record->cpumode) && record->path[0] == '/' &&
			  !is_kernel_module_file(record->path));
	g_hash_table_insert(namer->build_ids,
			    build_id_key(machine_of(record->cpumode, record->pid),
					 is_kernel ? KERNEL_PATH : record->path),
			    g_memdup2(&record->id, sizeof(record->id)));
}

struct module_namer *module_namer_create(const struct recording *recording, record_walk *walk)
{
	struct module_namer *namer = g_new0(struct module_namer, 1);
	namer->recording = recording;
	namer->walk = walk;
	namer->clock = wall_clock_of(recording);
	namer->files = mapped_files_create(recording, &namer->clock, walk);
	namer->lives = process_lives_create(recording, &namer->clock, walk);
	namer->listed = simpleperf_symbols_read(recording);
	namer->build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct cursor section = feature_cursor(recording, FEATURE_BUILD_ID);
	for (struct build_id_record entry; feature_next_build_id(&section, &entry);)
		module_namer_add_build_id(namer, &entry);
	return namer;
}

void module_namer_destroy(struct module_namer *namer)
{
	g_hash_table_unref(namer->build_ids);
	mapped_files_destroy(namer->files);
	process_lives_destroy(namer->lives);
	g_clear_pointer(&namer->listed, simpleperf_symbols_destroy);
	g_free(namer->recent);
	g_free(namer);
}

void module_namer_forget(struct module_namer *namer, GHashTable *living)
{
	g_clear_pointer(&namer->recent, g_free);
	mapped_files_forget(namer->files);
	process_lives_keep_only(namer->lives, living);
}

void module_namer_set_provisional(struct module_namer *namer, bool is_provisional)
{
	mapped_files_set_provisional(namer->files, is_provisional);
}

struct process_lives *module_namer_lives(struct module_namer *namer)
{
	return namer->lives;
}

static const struct module *intern(const struct module_namer *namer, int32_t machine,
				   struct module *module)
{
	const struct recording *recording = namer->recording;
	module->elf_machine = recording->elf_machine;
	module->in_guest = machine != HOST;
	if (!module->build_id.size)
		module->build_id = build_id_of(
			namer, machine, module->kind == MODULE_KERNEL ? KERNEL_PATH : module->path);
	if (!module->build_id.size && module->kind == MODULE_KERNEL_MODULE)
		module->evidence.mapped_by_ns = wall_clock_end(&namer->clock);
	if (module->in_kernel || module->kind == MODULE_VDSO) {
		module->kernel_release = machine == HOST ? recording->kernel_release : NULL;
		module->kernel_build_id = build_id_of(namer, machine, KERNEL_PATH);
	}
	if (module->in_kernel && machine == HOST)
		module->kallsyms = recording->kallsyms;
	return module_table_intern(recording->run->modules, module);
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

// Where the kernel hides addresses, every module starts at 0, and the last may get all of memory.
static bool has_true_range(const struct mmap_record *module)
{
	return module->start && module->size <= LARGEST_KERNEL_MODULE;
}

// What tells whether a list of symbols is of this kernel, and of this boot.
static struct file_evidence kernel_evidence(const struct module_namer *namer,
					    const struct mmap_record *record)
{
	uint64_t anchor = record->file_offset;
	struct file_evidence evidence = { .is_of_this_boot = !anchor && wall_clock_is_of_this_boot(
										&namer->clock) };
	if (namer->recording->has_given_kernel && anchor)
		evidence.size = record->start + record->size - anchor;
	else if (namer->recording->has_given_kernel)
		sampled_kernel_find(namer->recording, namer->walk, &evidence);
	return evidence;
}

static void name_kernel_code(struct module_namer *namer, const struct mmap_record *record,
			     struct module *module, struct mapping *mapping)
{
	g_autofree char *short_name = NULL;
	const char *bracket = strchr(record->path, ']');
	int32_t machine = machine_of(record->cpumode, record->pid);
	if (bracket && is_kernel_path(record->path)) {
		module->kind = MODULE_KERNEL;
		short_name = kernel_path(machine);
		module->path = module->short_name = short_name;
		module->symbol = bracket + 1;
		module->address = record->file_offset;
		if (machine == HOST)
			module->evidence = kernel_evidence(namer, record);
		if (!record->start && !record->size)
			mapping->end = UINT64_MAX;
		if (record->build_id.size)
			module_namer_add_build_id(
				namer, &(struct build_id_record){ .pid = record->pid,
								  .cpumode = record->cpumode,
								  .id = record->build_id,
								  .path = module->path });
	} else if ((record->path[0] == '/' || record->path[0] == '[') && has_true_range(record)) {
		module->kind = MODULE_KERNEL_MODULE;
		short_name = kernel_module_name(record->path);
		module->short_name = short_name;
		module->address = record->start;
		module->size = record->size;
	} else {
		return;
	}
	mapping->module = intern(namer, machine, module);
}

#define JIT_NAME_SIZE 32

static const char *jit_short_name(int32_t pid, char name[JIT_NAME_SIZE])
{
	g_snprintf(name, JIT_NAME_SIZE, "[JIT] tid %d", pid);
	return name;
}

struct mapping module_namer_anonymous(struct module_namer *namer, struct recorded_process process,
				      uint64_t start, uint64_t size)
{
	char path[JIT_NAME_SIZE], short_name[JIT_NAME_SIZE];
	g_snprintf(path, sizeof(path), "/tmp/perf-%d.map", process.pid);
	struct module module = {
		.kind = MODULE_ANONYMOUS,
		.path = path,
		.short_name = jit_short_name(process.pid, short_name),
		.evidence = process_lives_map_evidence(namer->lives, process, path),
		.pid = process.pid,
	};
	struct mapping mapping = mapping_of_range(start, size);
	mapping.module = intern(namer, HOST, &module);
	return mapping;
}

const GArray *module_namer_doubts(struct module_namer *namer, struct recorded_process jvm)
{
	struct map_checks *checks = namer->recording->map_checks;
	if (!checks || !recording_allows_map_checks(namer->recording) ||
	    checks->keeps_code(checks, jvm.pid, jvm.started_at))
		return NULL;
	return checks->doubted_code(checks, module_namer_anonymous(namer, jvm, 0, 0).module);
}

const struct module *module_namer_jit_function(struct module_namer *namer, int32_t pid,
					       const struct jit_file *file,
					       const struct jitdump_entry *load)
{
	char short_name[JIT_NAME_SIZE];
	return intern(namer, HOST,
		      &(struct module){ .kind = MODULE_FUNCTION,
					.path = file->path,
					.short_name = jit_short_name(pid, short_name),
					// Without a dump, it lies over code of the map.
					.pid = file->found_path ? 0 : pid,
					.symbol = load->name,
					.size = load->size,
					.jitdump = { file->found_path, load->place } });
}

static void name_user_code(struct module_namer *namer, const struct mmap_record *record,
			   struct module *module, struct mapping *mapping)
{
	if (mmap_has_no_file(record)) {
		if (!cpumode_is_guest(record->cpumode))
			*mapping = module_namer_anonymous(namer, mmap_process(record),
							  record->start, record->size);
		return;
	}
	int32_t machine = machine_of(record->cpumode, record->pid);
	bool is_final = false;
	if (strcmp(record->path, "[vdso]") == 0) {
		module->kind = MODULE_VDSO;
		mapping->bias = record->start;
		// A 32-bit task has a vdso of its own.
		const struct arch *arch = arch_of(namer->recording->elf_machine);
		if (record->start <= UINT32_MAX && arch && arch->elf_machine_32)
			module->path = module->short_name = "[vdso32]";
	} else {
		module->kind = MODULE_FILE;
		is_final = record->build_id.size;
		if (!is_final)
			module->evidence = mapped_files_add(
				namer->files, record,
				build_id_of(namer, machine, record->path).size, &is_final);
		// `perf inject --jit` writes its files long after their code ran, and makes up
		// their generation.
		if (frame_kind_of(module) == FRAME_GENERATED)
			module->evidence =
				(struct file_evidence){ .host = module->evidence.host,
							.device = module->evidence.device,
							.inode = module->evidence.inode };
		mapping->bias = record->start - record->file_offset;
	}
	mapping->module = intern(namer, machine, module);
	if (is_final && machine == HOST && !namer->listed)
		remember_file(namer, record, mapping->module);
}

struct mapping module_namer_mmap(struct module_namer *namer, const struct mmap_record *record)
{
	struct mapping mapping = mapping_of_range(record->start, record->size);
	bool in_kernel = cpumode_is_kernel(record->cpumode);
	if (!in_kernel && !record->is_executable &&
	    !simpleperf_maps_bytecode(namer->recording, record->path))
		return mapping;
	const struct recent_file *recent = recent_slot(namer, record);
	if (recent->module && map_same_file(&recent->record, record)) {
		mapping.bias = record->start - record->file_offset;
		mapping.module = recent->module;
		return mapping;
	}
	struct module module = {
		.in_kernel = in_kernel,
		.path = record->path,
		.short_name = base_name(record->path),
		.build_id = record->build_id,
	};
	if (namer->listed)
		simpleperf_symbols_attach(namer->listed, record, &module);
	(in_kernel ? name_kernel_code : name_user_code)(namer, record, &module, &mapping);
	return mapping;
}

struct mapping module_namer_ksymbol(struct module_namer *namer, const struct ksymbol_record *record)
{
	struct mapping mapping = mapping_of_range(record->start, record->size);
	if (record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return mapping;
	mapping.bias = record->start;
	mapping.module = intern(namer, HOST,
				&(struct module){ .kind = MODULE_FUNCTION,
						  .in_kernel = true,
						  .path = record->name,
						  .short_name = record->name,
						  .symbol = record->name,
						  .size = record->size });
	return mapping;
}
