#include "base/code/module.h"

#include <pthread.h>
#include <string.h>

#include "base/arena.h"
#include "base/containers/hash_index.h"

struct module_table {
	pthread_mutex_t lock; // Guards the rest.
	GHashTable *modules;
	GHashTable *unused_jitdumps, *unused_paths; // A pid to struct unused_file; a set.
	const struct module *last_kernel;
	struct arena arena;
};

struct build_id build_id_from(const void *bytes, size_t size)
{
	struct build_id id = { .size = (uint8_t)MIN(size, BUILD_ID_MOST_BYTES) };
	if (id.size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

struct build_id build_id_as_recorded(const struct build_id *id)
{
	return build_id_from(id->bytes, MIN(id->size, BUILD_ID_RECORDED_BYTES));
}

bool build_id_matches(const struct build_id *a, const struct build_id *b)
{
	size_t size = MAX(MIN(a->size, b->size), BUILD_ID_RECORDED_BYTES);
	return a->size && b->size && memcmp(a->bytes, b->bytes, size) == 0;
}

char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	text[0] = '\0';
	for (size_t i = 0; i < id->size; i++)
		g_snprintf(&text[2 * i], 3, "%02x", id->bytes[i]);
	return text;
}

static int compare_listed(const struct module *a, const struct module *b)
{
	return a->listed.functions == b->listed.functions
		       ? COMPARE(a->listed.shift, b->listed.shift)
		       : g_strcmp0(a->listed.functions, b->listed.functions);
}

int module_compare(const struct module *a, const struct module *b)
{
	return g_strcmp0(a->path, b->path) ?: g_strcmp0(a->short_name, b->short_name) ?:
		COMPARE(a->kind, b->kind) ?: COMPARE(a->in_kernel, b->in_kernel) ?:
		COMPARE(a->in_guest, b->in_guest) ?:
		memcmp(&a->build_id, &b->build_id, sizeof(a->build_id)) ?:
		file_evidence_compare(&a->evidence, &b->evidence) ?:
		COMPARE(a->is_settled, b->is_settled) ?: COMPARE(a->verdict, b->verdict) ?:
		COMPARE(a->pid, b->pid) ?: COMPARE(a->is_unverified, b->is_unverified) ?:
		g_strcmp0(a->symbol, b->symbol) ?: COMPARE(a->address, b->address) ?:
		COMPARE(a->is_rebased, b->is_rebased) ?:
		COMPARE(a->jitdump.place.load, b->jitdump.place.load) ?:
		g_strcmp0(a->jitdump.path, b->jitdump.path) ?:
		compare_listed(a, b) ?:
		COMPARE(a->size, b->size) ?: COMPARE(a->elf_machine, b->elf_machine) ?:
		g_strcmp0(a->kernel_release, b->kernel_release) ?: g_strcmp0(a->kallsyms, b->kallsyms) ?:
		memcmp(&a->kernel_build_id, &b->kernel_build_id, sizeof(a->kernel_build_id));
}

static guint hash_module(const void *key)
{
	const struct module *module = key;
	uint64_t hash = hash_bytes(module->path, strlen(module->path)) ^
			hash_bytes(module->build_id.bytes, module->build_id.size);
	if (module->symbol)
		hash += hash_bytes(module->symbol, strlen(module->symbol));
	return hash_u64(hash + module->evidence.inode + (uint64_t)module->evidence.mapped_by_ns +
			module->address + module->jitdump.place.load + (uint32_t)module->pid);
}

static gboolean modules_are_equal(const void *a, const void *b)
{
	return module_compare(a, b) == 0;
}

struct module_table *module_table_create(void)
{
	struct module_table *table = g_new0(struct module_table, 1);
	table->modules = g_hash_table_new(hash_module, modules_are_equal);
	table->unused_jitdumps = g_hash_table_new(NULL, NULL);
	table->unused_paths = g_hash_table_new(g_str_hash, g_str_equal);
	return table;
}

void module_table_destroy(struct module_table *table)
{
	g_hash_table_unref(table->modules);
	g_hash_table_unref(table->unused_jitdumps);
	g_hash_table_unref(table->unused_paths);
	arena_deinit(&table->arena);
	g_free(table);
}

size_t module_table_count(struct module_table *table)
{
	pthread_mutex_lock(&table->lock);
	size_t count = g_hash_table_size(table->modules);
	pthread_mutex_unlock(&table->lock);
	return count;
}

static const struct module *add_copy(struct module_table *table, const struct module *module)
{
	struct module *copy = arena_copy(&table->arena, module, sizeof(*module));
	const char **strings[] = { &copy->path, &copy->short_name, &copy->symbol,
				   &copy->kernel_release, &copy->kallsyms };
	for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
		if (*strings[i])
			*strings[i] = arena_strdup(&table->arena, *strings[i]);
	g_hash_table_add(table->modules, copy);
	return copy;
}

const struct module *module_table_intern(struct module_table *table, const struct module *module)
{
	pthread_mutex_lock(&table->lock);
	const struct module *copy =
		g_hash_table_lookup(table->modules, module) ?: add_copy(table, module);
	if (copy->kind == MODULE_KERNEL && !copy->in_guest)
		table->last_kernel = copy;
	pthread_mutex_unlock(&table->lock);
	return copy;
}

const struct module *module_table_last_kernel(struct module_table *table)
{
	pthread_mutex_lock(&table->lock);
	const struct module *kernel = table->last_kernel;
	pthread_mutex_unlock(&table->lock);
	return kernel;
}

bool module_table_note_unused_jitdump(struct module_table *table, int32_t pid,
				      struct unused_file file)
{
	pthread_mutex_lock(&table->lock);
	g_hash_table_insert(table->unused_jitdumps, GINT_TO_POINTER(pid),
			    arena_copy(&table->arena, &file, sizeof(file)));
	bool is_first = g_hash_table_add(table->unused_paths, (void *)file.path);
	pthread_mutex_unlock(&table->lock);
	return is_first;
}

struct unused_file module_table_unused_jitdump(struct module_table *table, int32_t pid)
{
	pthread_mutex_lock(&table->lock);
	const struct unused_file *file =
		g_hash_table_lookup(table->unused_jitdumps, GINT_TO_POINTER(pid));
	pthread_mutex_unlock(&table->lock);
	return file ? *file : (struct unused_file){ 0 };
}

#define UNKNOWN(kernel, guest)                                                                     \
	{                                                                                          \
		.kind = MODULE_UNKNOWN, .in_kernel = (kernel), .in_guest = (guest),                \
		.path = "[unknown]", .short_name = "[unknown]"                                     \
	}

const struct module *module_unknown(bool in_kernel, bool in_guest)
{
	static const struct module unknown[2][2] = {
		{ UNKNOWN(false, false), UNKNOWN(false, true) },
		{ UNKNOWN(true, false), UNKNOWN(true, true) },
	};
	return &unknown[in_kernel][in_guest];
}

const struct module *module_gap(void)
{
	static const struct module gap = { .kind = MODULE_FUNCTION,
					   .path = "[unknown]",
					   .short_name = "[unknown]",
					   .symbol = "[missing callers]" };
	return &gap;
}

bool module_is_gap(const struct module *module)
{
	return module->kind == MODULE_FUNCTION && strcmp(module->symbol, module_gap()->symbol) == 0;
}
