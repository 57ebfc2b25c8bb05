#include "cli/commands/version.h"
#include "cli/invocation/command_line.h"
#include "cli/invocation/global_options.h"
#include "cli/invocation/help.h"
#include "cli/invocation/pager.h"
#include "cli/invocation/stand_in.h"
#include "cli/options/flag_advice.h"
#include "cli/process/fatal.h"

// Runs before the constructors of libraries, which allocate.
static void (*const first_of_all)(void)
	__attribute__((used, section(".preinit_array"))) = fatal_watch_memory_limit;

static bool is_one_of(const char *word, const char *const *choices)
{
	return word && g_strv_contains(choices, word);
}

int main(int argc, char **argv)
{
	stand_in_start(argv);
	fatal_install_handlers();
	advice_install(&flag_advice);
	const char *const *words = global_options_take((const char *const *)argv + (argc > 0));
	struct error *err = stand_in_vet_command(words[0]);
	if (err)
		return message_conclude(err);

	if (is_one_of(words[0], (const char *[]){ "--version", "-V", "version", NULL })) {
		version_print();
		return message_conclude(NULL);
	}
	bool wants_help = is_one_of(words[0], (const char *[]){ "--help", "-h", "help", NULL });
	words += wants_help;
	bool names_command = words[0] && words[0][0] != '-' && strcmp(words[0], "help") != 0;
	if (wants_help && !names_command) {
		help_print_overview();
		return message_conclude(NULL);
	}

	const struct command *command;
	err = command_find(names_command ? words[0] : DEFAULT_COMMAND, &command);
	stand_in_vet_error(err);
	if (err)
		return message_conclude(err);
	g_autofree const char **rest = NULL;
	command = command_choose_action(command, words + names_command, &rest);
	if (wants_help) {
		pager_start("help");
		help_print_command(command, true);
		pager_finish();
		return message_conclude(NULL);
	}
	return command_main(command, rest);
}
