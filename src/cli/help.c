#include "cli/help.h"

#include <stdio.h>

static void print_usage(const char *usage, const struct poptOption *options)
{
	poptContext context =
		poptGetContext(NULL, 1, (const char *[]){ "fastreport", NULL }, options, 0);
	poptSetOtherOptionHelp(context, usage);
	poptPrintHelp(context, stdout, 0);
	poptFreeContext(context);
}

void help_print_overview(void)
{
	puts("fastreport analyses perf.data recordings on every core.\n");
	print_usage("[SUBCOMMAND] [OPTIONS]",
		    (const struct poptOption[]){ COMMON_OPTIONS, POPT_TABLEEND });

	puts("\nSubcommands:");
	g_autoptr(GPtrArray) commands = commands_list();
	for (unsigned i = 0; i < commands->len; i++) {
		const struct command *command = commands->pdata[i];
		printf("  %-14s%s%s\n", command->name, command->summary,
		       strcmp(command->name, DEFAULT_COMMAND) == 0 ? " (the default)" : "");
	}
	puts("\nExample:\n"
	     "  perf record --call-graph dwarf ./program && fastreport --no-children\n\n"
	     "'fastreport SUBCOMMAND --help' lists a subcommand's options.");
}

void help_print_command(const struct command *command)
{
	g_autofree char *usage =
		g_strdup_printf("%s [OPTIONS]%s%s\n%c%s.\n", command->name,
				command->arguments ? " " : "", command->arguments ?: "",
				g_ascii_toupper(command->summary[0]), command->summary + 1);
	print_usage(usage, command->options);
	if (command->examples)
		puts("\nExamples:");
	for (const char *const *example = command->examples; example && *example; example++)
		printf("  %s\n", *example);
}
