#include <stdio.h>

#include "manual.h"

// For a field of a specification, within single quotes.
static void print_field(const char *text)
{
	for (; *text; text++) {
		if (*text == '\'')
			fputs("'\\''", stdout);
		else
			printf("%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
	}
}

// What follows the flag in a specification for _arguments.
static void print_meaning(const struct poptOption *option)
{
	putchar('[');
	print_field(option->descrip);
	putchar(']');
	if (option_takes_value(option)) {
		g_autofree char *choices = option_choices(option);
		fputs(option_value_is_optional(option) ? "::" : ":", stdout);
		print_field(option->argDescrip ?: "value");
		if (choices)
			printf(":(%s)", choices);
		else
			fputs(option_takes_path(option) ? ":_files" : ": ", stdout);
	}
	puts("'");
}

static void print_command(const struct command *command)
{
	printf("(%s) specs=(\n\t'--help[show the options]'\n", command->name);
	g_autoptr(GArray) options = described_options(command);
	for (unsigned i = 0; i < options->len; i++) {
		const struct poptOption *option = &g_array_index(options, struct poptOption, i);
		bool takes_value = option_takes_value(option),
		     is_optional = option_value_is_optional(option);
		if (option->longName) {
			printf("\t'*--%s%s", option->longName,
			       is_optional   ? "=-"
			       : takes_value ? "="
					     : "");
			print_meaning(option);
		}
		if (option->shortName) {
			printf("\t'*-%c%s", option->shortName, takes_value ? "+" : "");
			print_meaning(option);
		}
	}
	printf("%s) ;;\n", command->arguments ? "\t'*:argument:_files'\n" : "");
}

void print_zsh_completions(const GPtrArray *commands)
{
	puts("#compdef fastreport\n\nlocal -a specs subcommands=(");
	for (unsigned i = 0; i < commands->len; i++) {
		const struct command *command = commands->pdata[i];
		printf("\t'%s:", command->name);
		print_field(command->summary);
		puts("'");
	}
	puts(")\n"
	     "local subcommand=" DEFAULT_COMMAND "\n"
	     "if [[ $words[2] != -* ]]; then\n"
	     "\tif (( CURRENT == 2 )) || [[ $words[2] == help ]]; then\n"
	     "\t\t_describe subcommand subcommands\n"
	     "\t\treturn\n"
	     "\tfi\n"
	     "\tsubcommand=$words[2]\n"
	     "\tshift words\n"
	     "\t(( CURRENT-- ))\n"
	     "fi\n"
	     "case $subcommand in");
	for (unsigned i = 0; i < commands->len; i++)
		print_command(commands->pdata[i]);
	puts("esac\n_arguments -s $specs");
}
