#include <stdio.h>

#include "manual.h"

static void print_text(const char *text)
{
	for (; *text; text++) {
		if (*text == '-')
			fputs("\\-", stdout);
		else if (strchr("\\'`^~", *text))
			printf("\\[u%04X]", *text); // Else troff obeys them, or makes them curly.
		else
			putchar(*text);
	}
}

static void print_option(const struct poptOption *option)
{
	printf(".TP\n\\fB");
	if (option->shortName)
		printf("\\-%c%s", option->shortName, option->longName ? "\\fR, \\fB" : "");
	if (option->longName) {
		printf("\\-\\-");
		print_text(option->longName);
	}
	if (option_takes_value(option) && option->argDescrip) {
		bool is_optional = option_value_is_optional(option);
		printf("\\fR%s\\fI", is_optional ? "[=" : " ");
		print_text(option->argDescrip);
		printf("\\fR%s", is_optional ? "]" : "");
	}
	printf("\\fR\n\\&");
	print_text(option->descrip);
	putchar('\n');
}

static void print_command(const struct command *command)
{
	printf(".SS fastreport ");
	print_text(command->name);
	printf(" [OPTIONS] ");
	print_text(command->arguments ?: "");
	printf("\n%c", g_ascii_toupper(command->summary[0]));
	print_text(command->summary + 1);
	puts(".\n.PP\n.RS\n.EX");
	for (const char *const *example = command->examples; example && *example; example++) {
		printf("\\&");
		print_text(*example);
		putchar('\n');
	}
	puts(".EE\n.RE");
	g_autoptr(GArray) options = described_options(command);
	for (unsigned i = 0; i < options->len; i++)
		print_option(&g_array_index(options, struct poptOption, i));
}

void print_man_page_commands(const GPtrArray *commands)
{
	for (unsigned i = 0; i < commands->len; i++)
		print_command(commands->pdata[i]);
}
