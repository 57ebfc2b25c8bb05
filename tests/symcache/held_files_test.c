// The files of running programs stay readable after those have gone.
#include "symcache/find/held_files.h"

#include <signal.h>
#include <sys/wait.h>

#include "support/command.h"
#include "symcache/elf/build_ids.h"

static struct running_mapping start_program(const char *path)
{
	GPid pid;
	ck_assert(g_spawn_async(NULL, (char **)STRINGS(path), NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL,
				NULL, &pid, NULL));
	return (struct running_mapping){ .pid = pid, .path = path };
}

static const bool kernel_tells_id[] = { true, false };

TEST_EACH(a_program_outlasts_its_process_and_its_name, kernel_tells_id)
{
	const char *path = compile(.text = "#include <unistd.h>\nint main(void) { sleep(60); }");
	const struct module module = { .path = path, .build_id = build_id_of_elf(path) };
	struct running_mapping mapping = start_program(path);
	if (kernel_tells_id[_i])
		mapping.build_id = module.build_id;
	SCOPED(held_files_destroy) struct held_files *files = held_files_create();
	ck_assert_ptr_null(held_files_find(files, &module));
	held_files_add(files, &mapping);
	kill(mapping.pid, SIGKILL);
	waitpid(mapping.pid, NULL, 0);
	run_ok("rm", path);

	const char *held = keep(held_files_find(files, &module));
	ck_assert_ptr_nonnull(held);
	struct build_id found = build_id_of_elf(held);
	ck_assert(build_id_matches(&found, &module.build_id));
}
