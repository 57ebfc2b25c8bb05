#include "cli/invocation/help.h"

#include <stdio.h>

#define SCREEN_WIDTH 80
#define HELP_COLUMN 28

// Prints the words of `text` from `column` on, continuing at `indent` when a line is full.
static void print_wrapped(const char *text, int column, int indent)
{
	g_auto(GStrv) words = g_strsplit(text, " ", 0);
	for (char **word = words; *word; word++) {
		if (column + 1 + (int)strlen(*word) > SCREEN_WIDTH && column > indent) {
			putchar('\n');
			column = 0;
		}
		column += printf("%*s%s", MAX(indent - column, 1), "", *word);
	}
	putchar('\n');
}

// A letter belongs to the first option that has it.
static bool owns_letter(const GPtrArray *options, const struct poptOption *option)
{
	for (unsigned i = 0; i < options->len && options->pdata[i] != option; i++)
		if (((const struct poptOption *)options->pdata[i])->shortName == option->shortName)
			return false;
	return option->shortName;
}

static void print_option(const GPtrArray *options, const struct poptOption *option)
{
	int column = owns_letter(options, option) ? printf("  -%c, ", option->shortName)
						  : printf("      ");
	if (option->longName)
		column += printf("--%s", option->longName);
	if (option->argDescrip)
		column += printf(option->argInfo & POPT_ARGFLAG_OPTIONAL ? "[=%s]" : " %s",
				 option->argDescrip);
	if (column + 2 > HELP_COLUMN) {
		putchar('\n');
		column = 0;
	}
	print_wrapped(option->descrip ?: "", column, HELP_COLUMN);
}

static bool is_group(const struct poptOption *row)
{
	return (row->argInfo & POPT_ARG_MASK) == POPT_ARG_INCLUDE_TABLE;
}

static bool is_rare(const struct poptOption *row)
{
	return row->argInfo & POPT_ARGFLAG_DOC_HIDDEN;
}

static void print_table(const GPtrArray *options, const struct poptOption *table, bool is_full)
{
	for (const struct poptOption *row = table; !options_table_ends(row); row++)
		if (!is_group(row) && (is_full || !is_rare(row)))
			print_option(options, row);
	for (const struct poptOption *row = table; !options_table_ends(row); row++) {
		if (is_group(row) && !row->descrip)
			print_table(options, row->arg, is_full);
	}
}

static void print_names(const struct poptOption *group)
{
	g_autoptr(GPtrArray) options = options_list(group->arg);
	g_autoptr(GString) names = g_string_new(NULL);
	for (unsigned i = 0; i < options->len; i++) {
		const struct poptOption *option = options->pdata[i];
		if (!is_rare(option) && option->longName)
			g_string_append_printf(names, "%s--%s", names->len ? " " : "",
					       option->longName);
	}
	if (names->len)
		print_wrapped(names->str, printf("%s", group->descrip), HELP_COLUMN - 8);
}

// Short help fits a screen: it only names the options of the groups that subcommands share.
static void print_options(const struct poptOption *table, bool is_full)
{
	g_autoptr(GPtrArray) options = options_list(table);
	print_table(options, table, is_full);
	if (!is_full)
		putchar('\n');
	for (const struct poptOption *row = table; !options_table_ends(row); row++) {
		if (!is_group(row) || !row->descrip)
			continue;
		if (is_full) {
			printf("\n%s\n", row->descrip);
			print_table(options, row->arg, true);
		} else {
			print_names(row);
		}
	}
}

void help_print_overview(void)
{
	puts("Usage: fastreport [SUBCOMMAND] [OPTIONS]\n"
	     "Analyses perf.data recordings on every core.\n");
	g_autoptr(GPtrArray) commands = commands_list();
	for (unsigned i = 0; i < commands->len; i++) {
		const struct command *command = commands->pdata[i];
		printf("  %-14s%s%s\n", command->name, command->summary,
		       strcmp(command->name, DEFAULT_COMMAND) == 0 ? " (the default)" : "");
	}
	putchar('\n');
	g_autoptr(GPtrArray) options = options_list(common_option_table);
	print_table(options, common_option_table, false);
	printf("%-*snever use a pager\n", HELP_COLUMN, "      --no-pager");
	printf("%-*sname the release and its libraries\n", HELP_COLUMN, "  -V, --version");
	puts("\nExample:\n"
	     "  fastreport record -- ./program && fastreport --no-children\n\n"
	     "'fastreport SUBCOMMAND --help' shows a subcommand's options.");
}

void help_print_command(const struct command *command, bool is_full)
{
	printf("Usage: fastreport %s [OPTIONS]%s%s\n%c%s.\n\n", command->name,
	       command->arguments ? " " : "", command->arguments ?: "",
	       g_ascii_toupper(command->summary[0]), command->summary + 1);
	print_options(command->options, is_full);
	if (command->examples)
		puts("\nExamples:");
	for (const char *const *example = command->examples; example && *example; example++)
		printf("  %s\n", *example);
	if (!is_full)
		printf("\n'fastreport help %s' explains every option.\n", command->name);
}
