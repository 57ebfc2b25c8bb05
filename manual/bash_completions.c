// The tables that manual/completions.bash looks things up in.
#include <stdio.h>

#include "manual.h"

static void print_flag(const struct command *command, const struct poptOption *option,
		       const char *flag)
{
	g_autofree char *choices = option_choices(option);
	const char *value = !option_takes_value(option) ? "<none>"
			    : option_takes_path(option) ? "<path>"
							: choices;
	printf("\t['%s %s']='%s'\n", command->name, flag, value ?: "");
}

void print_bash_completions(const GPtrArray *commands)
{
	printf("_fastreport_default=%s\n_fastreport_commands='help", DEFAULT_COMMAND);
	for (unsigned i = 0; i < commands->len; i++)
		printf(" %s", ((const struct command *)commands->pdata[i])->name);
	puts("'\ndeclare -gA _fastreport_values=(");
	for (unsigned i = 0; i < commands->len; i++) {
		const struct command *command = commands->pdata[i];
		printf("\t['%s --help']='<none>'\n", command->name);
		g_autoptr(GArray) options = described_options(command);
		for (unsigned at = 0; at < options->len; at++) {
			const struct poptOption *option =
				&g_array_index(options, struct poptOption, at);
			g_autofree char *long_flag = g_strconcat("--", option->longName, NULL);
			if (option->longName)
				print_flag(command, option, long_flag);
			if (option->shortName)
				print_flag(command, option,
					   (char[]){ '-', option->shortName, '\0' });
		}
	}
	puts(")");
}
