// A function of a jitdump file. Ingest has its name and where its records are; they are read only
// if a view needs them. The file is not mapped, as a later process may empty it at any time.
#include <sys/stat.h>
#include <unistd.h>

#include "base/code/frame_kind.h"
#include "symcache/cfi/plain_rules.h"
#include "symcache/common/files.h"
#include "symcache/common/once.h"
#include "symcache/runtimes/jitdump/jit_lines.h"
#include "symcache/runtimes/python/trampoline.h"
#include "symcache/runtimes/runtime.h"

#define TABLE_ALIGNMENT 8

struct jitdump_code {
	const struct module *module;
	bool wants_lines;

	struct once read; // Guards the rest, which stays empty if the file has changed.
	struct bytes instructions, eh_frame;
	struct jit_lines lines;
};

struct open_dump {
	int fd;
	uint64_t size;
	struct jitdump_header header;
};

static bool owns(const struct module *module, const struct elf_file *binary G_GNUC_UNUSED)
{
	return module->kind == MODULE_FUNCTION && frame_kind_of(module) == FRAME_GENERATED;
}

static void *open_code(struct symcache_context *context, const struct module *module,
		       const struct elf_file *binary G_GNUC_UNUSED)
{
	struct jitdump_code *code = g_new0(struct jitdump_code, 1);
	code->module = module;
	code->wants_lines = context->options.lines;
	return code;
}

static void close_code(void *data)
{
	struct jitdump_code *code = data;
	jit_lines_deinit(&code->lines);
	g_free((void *)code->instructions.data);
	g_free((void *)code->eh_frame.data);
	g_free(code);
}

static bool read_at(const struct open_dump *dump, uint64_t offset, void *out, size_t size)
{
	return pread(dump->fd, out, size, (off_t)offset) == (ssize_t)size;
}

// For g_free(). Leaves `ret` empty if there is no whole record.
static uint8_t *read_record(const struct open_dump *dump, uint64_t offset, struct bytes *ret)
{
	*ret = (struct bytes){ 0 };
	uint8_t prefix[JITDUMP_PREFIX_SIZE];
	if (!offset || !read_at(dump, offset, prefix, sizeof(prefix)))
		return NULL;
	size_t size = jitdump_record_size(&dump->header, (struct bytes){ prefix, sizeof(prefix) });
	uint8_t *record = offset + size <= dump->size ? g_malloc(size) : NULL;
	if (record && read_at(dump, offset, record, size))
		*ret = (struct bytes){ record, size };
	return record;
}

static struct bytes copy_of(struct bytes bytes)
{
	return (struct bytes){ g_memdup2(bytes.data, bytes.size), bytes.size };
}

static void read_records(struct jitdump_code *code, const struct open_dump *dump)
{
	const struct module *module = code->module;
	const struct jitdump_place *place = &module->jitdump.place;
	struct bytes record;
	struct jitdump_entry function;
	G_GNUC_UNUSED g_autofree uint8_t *load = read_record(dump, place->load, &record);
	if (!jitdump_read_load(&dump->header, record, &function) || function.size != module->size ||
	    strcmp(function.name, module->symbol) != 0)
		return;
	code->instructions = copy_of(function.instructions);

	G_GNUC_UNUSED g_autofree uint8_t *unwinding = read_record(dump, place->unwinding, &record);
	code->eh_frame = copy_of(jitdump_read_unwinding(&dump->header, record));

	G_GNUC_UNUSED g_autofree uint8_t *lines =
		read_record(dump, code->wants_lines ? place->lines : 0, &record);
	jit_lines_read(&code->lines, &dump->header, record, &function);
}

static void read_file(struct jitdump_code *code)
{
	const char *path = code->module->jitdump.path;
	struct open_dump dump = { .fd = path ? open_regular_file(path) : -1 };
	if (dump.fd < 0)
		return;
	uint8_t header[JITDUMP_HEADER_SIZE];
	struct stat status;
	if (fstat(dump.fd, &status) == 0 && read_at(&dump, 0, header, sizeof(header))) {
		dump.size = (uint64_t)status.st_size;
		SCOPED(error_destroy)
		struct error *err =
			jitdump_read_header((struct bytes){ header, sizeof(header) }, &dump.header);
		if (!err)
			read_records(code, &dump);
	}
	close(dump.fd);
}

static const struct jitdump_code *with_records(struct jitdump_code *code)
{
	if (once_begin(&code->read)) {
		read_file(code);
		once_end(&code->read);
	}
	return code;
}

static void describe(void *data, uint64_t address, struct symbol function G_GNUC_UNUSED,
		     struct source_frames *frames)
{
	struct jitdump_code *code = data;
	if (code->wants_lines && code->module->jitdump.place.lines)
		*VECTOR_PUSH(&frames->list) = jit_lines_find(&with_records(code)->lines, address);
}

static bool find_rule(void *data, uint64_t address, struct symbol function,
		      struct unwind_rule *rule)
{
	struct jitdump_code *code = data;
	const struct module *module = code->module;
	const struct python_trampoline *trampoline =
		python_trampoline_of(module->elf_machine, function);
	// Some versions of CPython write a table that does not fit their trampoline.
	if (trampoline) {
		*rule = python_trampoline_rule(trampoline, address);
		return true;
	}
	bool has_table = module->jitdump.place.unwinding && with_records(code)->eh_frame.size;
	uint64_t table_address = module->size + -module->size % TABLE_ALIGNMENT;
	return has_table && plain_rule_in_table(module->elf_machine, code->eh_frame, table_address,
						address, rule);
}

static struct bytes instructions_of(void *data)
{
	const struct jitdump_code *code = with_records(data);
	return python_true_instructions(code->module, code->instructions);
}

const struct runtime jitdump_runtime = {
	.owns = owns,
	.open = open_code,
	.close = close_code,
	.describe = describe,
	.find_rule = find_rule,
	.instructions = instructions_of,
};
