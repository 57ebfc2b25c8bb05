#include "support/assembled.h"

#define LOAD_ADDRESS 0x400000

static const char preamble[] = ".macro function name\n .type \\name, @function\n \\name:\n .endm\n"
			       ".macro end name\n .size \\name, . - \\name\n .endm\n"
			       ".globl _start\n .text\n";

static const char *symbols;

static void given_program(const char *source, const char *flags, uint32_t stack_copy_size)
{
	const char *program =
		compile(.text = format("%s%s", preamble, source),
			.flags = format("-x assembler -nostdlib -static -Wl,--build-id %s", flags));
	symbols = run_ok("nm", NM_FLAG, program);
	given_event(.sample_type = DWARF_SAMPLE_TYPE, .attr.sample_stack_user = stack_copy_size);
	given_mmap(.time = 1, .start = LOAD_ADDRESS, .size = 0x10000, .path = program,
		   .build_id = build_id_of(program));
}

void given_assembled_program(const char *source, uint32_t stack_copy_size)
{
	given_program(source, "", stack_copy_size);
}

void given_indexed_program(const char *source, uint32_t stack_copy_size)
{
	given_program(source, "-Wl,--eh-frame-hdr", stack_copy_size);
}

uint64_t label(const char *name)
{
	for (const char *const *line = split_lines(symbols); *line; line++)
		if (g_str_has_suffix(*line, format(" %s", name)))
			return g_ascii_strtoull(*line, NULL, 16);
	ck_abort_msg("the program has no label %s", name);
}
