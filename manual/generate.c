#include <stdio.h>

#include "manual.h"

static void drop_taken_spellings(struct poptOption *option, const struct poptOption *earlier)
{
	if (option->shortName == earlier->shortName)
		option->shortName = '\0';
	if (g_strcmp0(option->longName, earlier->longName) == 0)
		option->longName = NULL;
}

GArray *described_options(const struct command *command)
{
	g_autoptr(GPtrArray) all = options_list(command->options);
	GArray *described = g_array_new(FALSE, FALSE, sizeof(struct poptOption));
	for (unsigned i = 0; i < all->len; i++) {
		struct poptOption option = *(const struct poptOption *)all->pdata[i];
		for (unsigned earlier = 0; earlier < i; earlier++)
			drop_taken_spellings(&option, all->pdata[earlier]);
		if (option.descrip && (option.longName || option.shortName))
			g_array_append_val(described, option);
	}
	return described;
}

bool option_takes_value(const struct poptOption *option)
{
	unsigned type = option->argInfo & POPT_ARG_MASK;
	return type != POPT_ARG_NONE && type != POPT_ARG_VAL;
}

bool option_value_is_optional(const struct poptOption *option)
{
	return option->argInfo & POPT_ARGFLAG_OPTIONAL;
}

char *option_choices(const struct poptOption *option)
{
	const char *value = option->argDescrip;
	if (!value || !g_regex_match_simple("^[a-z-]+(\\|[a-z-]+)+$", value, 0, 0))
		return NULL;
	return g_strdelimit(g_strdup(value), "|", ' ');
}

bool option_takes_path(const struct poptOption *option)
{
	return option->argDescrip &&
	       g_regex_match_simple("FILE|DIR|PATH|BASE", option->argDescrip, 0, 0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*print)(const GPtrArray *commands);
	} forms[] = {
		{ "man", print_man_page_commands },
		{ "bash", print_bash_completions },
		{ "zsh", print_zsh_completions },
	};
	g_autoptr(GPtrArray) commands = commands_list();
	for (size_t i = 0; argc == 2 && i < G_N_ELEMENTS(forms); i++) {
		if (strcmp(argv[1], forms[i].name) == 0) {
			forms[i].print(commands);
			return message_conclude(NULL);
		}
	}
	return message_conclude(error_usage("say man, bash or zsh"));
}
