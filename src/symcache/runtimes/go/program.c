#include "symcache/runtimes/go/program.h"

#include <string.h>

#include "symcache/runtimes/go/module_data.h"

// The linker leaves out the functions that nothing calls.
static bool has_function(const struct go_table *table, const char *name)
{
	return memmem(table->names.data, table->names.size, name, strlen(name) + 1);
}

struct go_program go_program_examine(const char *path)
{
	SCOPED(elf_file_close) struct elf_file *file = elf_file_open(path);
	struct go_table table = { 0 };
	if (file && file->go_functions.size)
		go_table_locate(&table, file);
	if (!table.function_count)
		return (struct go_program){ 0 };
	// Only C's linker writes unwind tables, and only a program with C of its own needs that.
	return (struct go_program){
		.keeps_frame_pointers = !file->eh_frame_size &&
					(file->machine == EM_X86_64 || file->machine == EM_AARCH64),
		.starts_programs = has_function(&table, "syscall.forkExec") ||
				   has_function(&table, "syscall.Exec"),
	};
}
