#include "symcache/program.h"

#include <errno.h>
#include <stdlib.h>

#include "base/search.h"
#include "symcache/common/once.h"
#include "symcache/dwarf/debug_info.h"
#include "symcache/find/debug_files.h"
#include "symcache/symbols/elf_symbols.h"
#include "symcache/symbols/plt.h"

struct program {
	const struct run *run;
	struct symcache_context context;
	struct program_facts facts;
	struct elf_file *binary, *debug_file;
	struct symbol_table symbols, stubs;
	VECTOR(struct program_function) functions;

	struct once debug_info_opened;
	struct debug_info *debug_info; // NULL if there is none.
};

static void add_function(struct program *program, struct program_function function)
{
	if (program->functions.count) {
		struct program_function *last =
			&program->functions.items[program->functions.count - 1];
		if (function.start < last->start + last->size)
			return;
	}
	*VECTOR_PUSH(&program->functions) = function;
}

// Variables count among the local symbols of a name, too.
static void add_symbols(struct program *program)
{
	const struct symbol_table *table = &program->symbols;
	g_autoptr(GHashTable) locals = g_hash_table_new(g_str_hash, g_str_equal);
	for (size_t i = 0; i < table->map.ranges.count; i++) {
		const struct range *range = &table->map.ranges.items[i];
		const struct table_symbol *symbol = &table->symbols.items[range->item];
		uint32_t number = 0;
		if (!symbol->traits.is_global && !symbol->traits.is_weak) {
			number = GPOINTER_TO_UINT(g_hash_table_lookup(locals, symbol->name)) + 1;
			g_hash_table_insert(locals, (char *)symbol->name, GUINT_TO_POINTER(number));
		}
		if (symbol->traits.is_function ||
		    (symbol->traits.is_unsized && !symbol->traits.is_untyped))
			add_function(program, (struct program_function){ symbol->name, range->start,
									 range->end - range->start,
									 .local_number = number });
		if (strcmp(symbol->name, "__llvm_fs_discriminator__") == 0)
			program->facts.has_flow_sensitive_discriminators = true;
	}
}

static int compare_functions(const void *left, const void *right)
{
	const struct program_function *a = left, *b = right;
	return COMPARE(a->start, b->start);
}

static void add_stubs(struct program *program)
{
	const struct symbol_table *table = &program->stubs;
	size_t symbol_count = program->functions.count;
	VECTOR(struct program_function) stubs = { 0 };
	for (size_t i = 0; i < table->map.ranges.count; i++) {
		const struct range *range = &table->map.ranges.items[i];
		const char *name = table->symbols.items[range->item].name;
		if (g_str_has_suffix(name, "@plt") && !program_function_at(program, range->start))
			*VECTOR_PUSH(&stubs) = (struct program_function){ name, range->start,
									  range->end - range->start,
									  .is_stub = true };
	}
	for (size_t i = 0; i < stubs.count; i++)
		*VECTOR_PUSH(&program->functions) = stubs.items[i];
	if (program->functions.count > symbol_count)
		qsort(program->functions.items, program->functions.count,
		      sizeof(struct program_function), compare_functions);
	g_free(stubs.items);
}

static void read_functions(struct program *program)
{
	const struct elf_file *full = program->binary;
	if (!full->has_symtab && program->debug_file)
		full = program->debug_file;
	program->facts.has_symbols = full->has_symtab;
	elf_symbols_add(&program->symbols, full, SHT_SYMTAB);
	symbol_table_finish(&program->symbols);
	plt_read(&program->stubs, program->binary, &program->symbols, program->context.demangler);
	add_symbols(program);
	add_stubs(program);
}

static const struct elf_file *file_with_dwarf(const struct program *program)
{
	const struct elf_file *file =
		program->binary->has_debug_info ? program->binary : program->debug_file;
	return file && file->has_debug_info ? file : NULL;
}

static void read_facts(struct program *program)
{
	const struct elf_file *binary = program->binary;
	struct elf_section section;
	program->facts = (struct program_facts){
		.path = binary->path,
		.build_id = binary->build_id,
		.elf_machine = binary->machine,
		.has_dwarf = file_with_dwarf(program) != NULL,
		.is_from_bolt = elf_file_find_section(binary, ".note.bolt_info", &section),
		.has_pseudo_probes = elf_file_find_section(program->debug_file ?: binary,
							   ".pseudo_probe", &section),
	};
}

static struct error *open_binary(const char *path, struct elf_file **ret)
{
	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return error_from_errno(EISDIR);
	SCOPED(elf_file_close) struct elf_file *file = elf_file_open(path);
	if (!file)
		return errno ? error_from_errno(errno) : error_format("it is no ELF file");
	if (file->type != ET_EXEC && file->type != ET_DYN)
		return error_format("it is neither a program nor a shared library");
	if (file->lacks_code)
		return error_format("it is a debug file, without code; name the binary itself");
	*ret = TAKE(file);
	return NULL;
}

struct error *program_open(const struct run *run, const struct symcache_options *options,
			   const char *path, struct program **ret)
{
	struct elf_file *binary = NULL;
	struct error *err = open_binary(path, &binary);
	if (err)
		return error_wrap(err, "cannot use %s", path);
	struct program *program = g_new0(struct program, 1);
	program->run = run;
	program->binary = binary;
	program->context.options = *options;
	program->context.options.inlines = true;
	program->context.options.lines = true;
	program->context.demangler = demangler_create(DEMANGLE_NONE);
	g_autofree char *full_path = g_canonicalize_filename(path, NULL);
	const struct module module = { MODULE_FILE, .path = full_path };
	program->debug_file = locate_debug_file(&program->context, &module, binary);
	read_facts(program);
	read_functions(program);
	*ret = program;
	return NULL;
}

void program_close(struct program *program)
{
	problems_flush(&program->context.problems, program->run->warnings);
	debug_info_close(program->debug_info);
	g_free(program->functions.items);
	symbol_table_deinit(&program->stubs);
	symbol_table_deinit(&program->symbols);
	elf_file_close(program->debug_file);
	elf_file_close(program->binary);
	demangler_destroy(program->context.demangler);
	g_free(program);
}

const struct program_facts *program_facts(const struct program *program)
{
	return &program->facts;
}

bool program_holds_mapping(const struct program *program, uint64_t offset, uint64_t size)
{
	return elf_file_holds_mapping(program->binary, offset, size);
}

bool program_address_of(const struct program *program, uint64_t file_offset, uint64_t *elf_addr)
{
	return elf_file_address_of(program->binary, file_offset, elf_addr);
}

struct bytes program_bytes_from(const struct program *program, uint64_t elf_addr)
{
	return elf_file_bytes_from(program->binary, elf_addr);
}

const struct program_function *program_functions(const struct program *program, size_t *count)
{
	*count = program->functions.count;
	return program->functions.items;
}

const struct program_function *program_function_at(const struct program *program, uint64_t elf_addr)
{
	const struct program_function *all = program->functions.items;
	size_t after = PARTITION_POINT(i, 0, program->functions.count, all[i].start <= elf_addr);
	return after && elf_addr - all[after - 1].start < all[after - 1].size ? &all[after - 1]
									      : NULL;
}

static struct debug_unit *unit_at(struct program *program, uint64_t elf_addr)
{
	if (once_begin(&program->debug_info_opened)) {
		if (file_with_dwarf(program))
			program->debug_info =
				debug_info_open(&program->context, file_with_dwarf(program));
		if (program->debug_info)
			debug_info_keep_discriminators(program->debug_info);
		once_end(&program->debug_info_opened);
	}
	return program->debug_info ? debug_info_find_unit(program->debug_info, elf_addr) : NULL;
}

void program_frames(struct program *program, uint64_t elf_addr, struct compiler_frames *frames)
{
	frames->list.count = 0;
	struct debug_unit *unit = unit_at(program, elf_addr);
	if (unit)
		debug_unit_compiler_frames(unit, elf_addr, frames);
}

const char *program_producer(struct program *program, uint64_t elf_addr)
{
	struct debug_unit *unit = unit_at(program, elf_addr);
	return unit ? debug_unit_producer(unit) : NULL;
}

const struct declaration *program_declaration(struct program *program, uint64_t elf_addr)
{
	struct debug_unit *unit = unit_at(program, elf_addr);
	return unit ? declaration_read(debug_unit_declaration(unit, elf_addr)) : NULL;
}

const char *program_missing_file(struct program *program, uint64_t elf_addr)
{
	struct debug_unit *unit = unit_at(program, elf_addr);
	return unit ? debug_info_lack(program->debug_info, unit).path : NULL;
}
