#include "support/toy.h"

#include <inttypes.h>

#define JIT_START 0x100000
#define JIT_FUNCTION_SIZE 0x100
#define FUNCTION_SIZE 16
// A recorded chain is believed only through functions that keep a frame.
#define FRAME_SETUP ".byte 0x55, 0x48, 0x89, 0xe5\n" // push %rbp; mov %rsp, %rbp
#define FRAME_SETUP_SIZE 4
#define FILE_SPACING 0x1000000
#define DEEPEST_STACK 64

static GHashTable *addresses; // By name.
static uint64_t last_start, last_time;

void add_toy_file(const char *path, const char *const *functions)
{
	g_autoptr(GString) source = g_string_new(".text\n");
	for (const char *const *name = functions; *name; name++)
		g_string_append_printf(
			source,
			".type \"%s\", @function\n\"%s\": " FRAME_SETUP ".fill %d, 1, 0x90\n"
			".size \"%s\", %d\n",
			*name, *name, FUNCTION_SIZE - FRAME_SETUP_SIZE, *name, FUNCTION_SIZE);
	const char *file = compile(.text = source->str, .flags = "-x assembler -shared -nostdlib",
				   .output = path);
	last_start += FILE_SPACING;
	given_mmap(.time = ++last_time, .start = last_start, .size = FILE_SPACING, .path = file);
	addresses = addresses ?: g_hash_table_new(g_str_hash, g_str_equal);
	uint64_t address = last_start + symbol_address(file, functions[0]);
	for (; *functions; functions++, address += FUNCTION_SIZE)
		g_hash_table_insert(addresses, (void *)format("%s", *functions),
				    keep(g_memdup2(&address, sizeof(address))));
}

uint64_t given_jit_function(const char *name)
{
	static const char *map = "";
	static uint64_t end = JIT_START;
	uint64_t start = end;
	end += JIT_FUNCTION_SIZE;
	given_mmap(.start = start, .size = JIT_FUNCTION_SIZE, .path = "//anon");
	map = format("%s%" PRIx64 " %x %s\n", map, start, JIT_FUNCTION_SIZE, name);
	write_text(format("tmp/perf-%d.map", DEFAULT_PID), map);
	return start + JIT_FUNCTION_SIZE / 2;
}

void add_toy_samples(const struct toy_samples *samples)
{
	g_auto(GStrv) names = g_strsplit(samples->stack, ";", DEEPEST_STACK);
	size_t depth = g_strv_length(names);
	uint64_t chain[DEEPEST_STACK + 1] = { PERF_CONTEXT_USER };
	for (size_t i = 0; i < depth; i++) {
		const uint64_t *address = g_hash_table_lookup(addresses, names[i]);
		ck_assert_msg(address, "no toy file has %s", names[i]);
		chain[depth - i] = *address + FUNCTION_SIZE / 2;
	}
	for (unsigned i = 0; i < samples->count; i++)
		given_sample(.time = ++last_time, .tid = samples->tid, .event = samples->event,
			     .period = samples->period, .ip = chain[1],
			     .chain = { chain, depth + 1 });
}

void given_toy_thread(int32_t tid, const char *name)
{
	given_comm(.time = ++last_time, .tid = tid, .name = name);
}
