// Reads the input as a Go program: finds its function table, and asks it about the code.
#include "symcache/runtimes/go/module_data.h"
#include "symcache/runtimes/go/rules.h"

#define MOST_FUNCTIONS 16
#define BYTES_PER_FUNCTION 24

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void ask(const struct go_table *table, const struct arch *arch, uint64_t address)
{
	struct go_function function;
	if (!go_table_find(table, address, &function))
		return;
	g_assert(*function.name && address - function.start < function.size);
	struct unwind_rule rule;
	go_rule_find(table, arch, address, function.name, &rule);
	struct source_frames frames = { 0 };
	go_describe(table, &function, address, true, true, &frames);
	for (size_t i = 0; i < frames.list.count; i++) {
		const struct source_frame *frame = &frames.list.items[i];
		g_assert(i + 1 == frames.list.count ? !frame->name : strlen(frame->name) > 0);
		g_assert(!frame->file || strlen(frame->file));
	}
	g_free(frames.list.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(elf_file_close)
	struct elf_file *file = size ? elf_file_from_memory(g_memdup2(data, size), size) : NULL;
	if (!file)
		return 0;
	struct go_table table;
	go_table_locate(&table, file);
	for (uint32_t number = 0; number < MIN(table.function_count, MOST_FUNCTIONS); number++)
		for (uint64_t at = 0; at < BYTES_PER_FUNCTION; at++)
			ask(&table, arch_of(file->machine),
			    table.text_start + go_table_function_offset(&table, number) + at);
	return 0;
}
