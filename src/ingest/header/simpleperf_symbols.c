#include "ingest/header/simpleperf_symbols.h"

#include <inttypes.h>

#include "base/lasting_text.h"
#include "ingest/header/features.h"
#include "simpleperf_files.pb-c.h"

// Both hold an entry for each file, after its size. The second took over in Android 13.
#define FEATURE_FILE 128
#define FEATURE_FILE2 132

#define KERNEL_PATH "[kernel.kallsyms]"
#define NO_ANCHOR UINT64_MAX

enum file_kind {
	KIND_KERNEL,
	KIND_KERNEL_MODULE,
	KIND_ELF,
	KIND_BYTECODE,
};

struct listed_file {
	uint32_t kind;
	// Where its code starts: by its symbols' addresses, and in the file or the module's memory.
	uint64_t first_address, anchor;
	const char *functions; // As in struct module.
};

struct simpleperf_symbols {
	GHashTable *files; // By path.
};

static void add_function(GString *lines, uint64_t address, uint32_t size, const char *name)
{
	if (*name && !strchr(name, '\n'))
		g_string_append_printf(lines, "%" PRIx64 " %" PRIx32 " %s\n", address, size, name);
}

static void add_file(GHashTable *files, const char *path, struct listed_file file,
		     const GString *lines)
{
	if (!lines->len)
		return;
	file.functions = lasting_text(lines->str);
	g_hash_table_insert(files, g_strdup(path), g_memdup2(&file, sizeof(file)));
}

static void read_plain_entry(GHashTable *files, struct bytes entry)
{
	struct cursor c = cursor_over(entry.data, entry.size);
	const char *path = cursor_string(&c);
	struct listed_file file = { .kind = cursor_u32(&c) };
	file.first_address = cursor_u64(&c);
	g_autoptr(GString) lines = g_string_new(NULL);
	for (uint32_t count = cursor_u32(&c); count && !c.overrun; count--) {
		uint64_t address = cursor_u64(&c);
		uint32_t size = cursor_u32(&c);
		const char *name = cursor_string(&c);
		if (!c.overrun)
			add_function(lines, address, size, name);
	}
	file.anchor = cursor_left(&c) >= sizeof(uint64_t) ? cursor_u64(&c) : NO_ANCHOR;
	if (!c.overrun)
		add_file(files, path, file, lines);
}

static void read_protobuf_entry(GHashTable *files, struct bytes entry)
{
	Simpleperf__File *message = simpleperf__file__unpack(NULL, entry.size, entry.data);
	if (!message)
		return;
	g_autoptr(GString) lines = g_string_new(NULL);
	for (size_t i = 0; i < message->n_symbols; i++)
		add_function(lines, message->symbols[i]->address, message->symbols[i]->size,
			     message->symbols[i]->name);
	const Simpleperf__Anchor *anchor = message->in_elf_file ?: message->in_kernel_module;
	add_file(files, message->path,
		 (struct listed_file){ message->kind, message->first_address,
				       .anchor = anchor ? anchor->offset : NO_ANCHOR },
		 lines);
	simpleperf__file__free_unpacked(message, NULL);
}

static void read_section(GHashTable *files, struct cursor c,
			 void (*read_entry)(GHashTable *files, struct bytes entry))
{
	while (cursor_left(&c) && !c.overrun) {
		struct bytes entry = cursor_bytes(&c, cursor_u32(&c));
		if (!c.overrun)
			read_entry(files, entry);
	}
}

struct simpleperf_symbols *simpleperf_symbols_read(const struct recording *recording)
{
	if (recording->is_swapped ||
	    !(recording->features[FEATURE_FILE].data || recording->features[FEATURE_FILE2].data))
		return NULL;
	struct simpleperf_symbols *symbols = g_new(struct simpleperf_symbols, 1);
	symbols->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	read_section(symbols->files, feature_cursor(recording, FEATURE_FILE), read_plain_entry);
	read_section(symbols->files, feature_cursor(recording, FEATURE_FILE2), read_protobuf_entry);
	return symbols;
}

void simpleperf_symbols_destroy(struct simpleperf_symbols *symbols)
{
	g_hash_table_unref(symbols->files);
	g_free(symbols);
}

// From an offset in the module to the address that its symbols go by.
static uint64_t shift_for(const struct listed_file *file, const struct mmap_record *mapping)
{
	bool has_anchor = file->anchor != NO_ANCHOR;
	switch (file->kind) {
	case KIND_KERNEL:
	case KIND_BYTECODE:
		return 0;
	case KIND_KERNEL_MODULE:
		return file->first_address - (has_anchor ? file->anchor : 0) - mapping->start;
	case KIND_ELF: // Early versions took the mapping to start with the first code.
		return file->first_address - (has_anchor ? file->anchor : mapping->file_offset);
	default: // As a perf map does, it has run-time addresses.
		return mapping->start - mapping->file_offset;
	}
}

void simpleperf_symbols_attach(const struct simpleperf_symbols *symbols,
			       const struct mmap_record *mapping, struct module *module)
{
	const struct listed_file *file = g_hash_table_lookup(symbols->files, mapping->path);
	// The kernel's list also has the functions of modules whose files simpleperf did not find.
	if (!file && module->in_kernel)
		file = g_hash_table_lookup(symbols->files, KERNEL_PATH);
	if (!file || module->in_kernel != (file->kind <= KIND_KERNEL_MODULE))
		return;
	module->listed.functions = file->functions;
	module->listed.shift = shift_for(file, mapping);
}
