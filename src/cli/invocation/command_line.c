#include "cli/invocation/command_line.h"

#include "cli/invocation/help.h"
#include "cli/invocation/pager.h"
#include "cli/invocation/perf_spellings.h"
#include "cli/invocation/stand_in.h"
#include "cli/options/suggest.h"

struct command_line {
	int wants_help, wants_no_pager;
	const char *const *arguments; // The words that are no options. May be NULL.
	char **words;
	struct poptOption *perf_spellings;
	poptContext parser;
};

static bool is_perf_flag(const struct command *command, const char *flag)
{
	g_auto(GStrv) flags = g_strsplit(command->unsupported_flags ?: "", " ", 0);
	g_autofree char *positive = g_str_has_prefix(flag, "--no-")
					    ? g_strconcat("--", flag + 5, NULL)
					    : g_strdup(flag);
	return g_strv_contains((const char *const *)flags, flag) ||
	       g_strv_contains((const char *const *)flags, positive);
}

// In a word like "-nbq", the first letter that is no option.
static char unknown_letter(const GPtrArray *options, const char *word)
{
	for (const char *letter = word + 1; *letter; letter++) {
		bool known = false;
		for (unsigned i = 0; i < options->len; i++)
			known |= ((struct poptOption *)options->pdata[i])->shortName == *letter;
		if (!known)
			return *letter;
	}
	return word[1];
}

static struct error *unknown_option(const struct command *command, const char *word)
{
	g_autoptr(GPtrArray) options = options_list(command->options);
	g_autofree char *flag = g_strndup(word, strcspn(word, "="));
	g_autoptr(GPtrArray) spellings = g_ptr_array_new_with_free_func(g_free);
	struct suggestion suggestion = { .typed = flag };
	for (unsigned i = 0; i < options->len && strlen(flag) > 3; i++) {
		const struct poptOption *option = options->pdata[i];
		if (!option->longName)
			continue;
		char *spelling = g_strconcat("--", option->longName, NULL);
		g_ptr_array_add(spellings, spelling);
		suggestion_consider(&suggestion, spelling);
	}
	char letter[] = { '-', unknown_letter(options, word), 0 };
	const char *culprit = word[1] == '-' || suggestion.best ? flag : letter;
	if (is_perf_flag(command, culprit))
		return error_usage("perf's option '%s' is not supported by 'fastreport %s'; "
				   "'fastreport help %s' lists those that are",
				   culprit, command->name, command->name);
	g_autofree char *advice = g_strdup_printf("see 'fastreport %s --help'", command->name);
	return suggestion_error(&suggestion, "option", command->other_flags_advice ?: advice);
}

static struct error *unexpected_argument(const char *word)
{
	const struct command *command;
	SCOPED(error_destroy) struct error *not_a_command = command_find(word, &command);
	return error_usage("unexpected argument '%s'; %s", word,
			   not_a_command ? "a recording is named with -i FILE"
					 : "the subcommand comes before the options");
}

// As in perf, a long option may be cut short while only one fits. Returns the word in full, or
// NULL.
static char *spell_out(const struct command *command, const char *word)
{
	g_autofree char *flag = g_strndup(word, strcspn(word, "="));
	if (!g_str_has_prefix(flag, "--") || !flag[2] ||
	    strstr(command->unsupported_flags ?: "", flag))
		return NULL;
	g_autoptr(GPtrArray) options = options_list(command->options);
	const char *meant = NULL;
	for (unsigned i = 0; i < options->len; i++) {
		const char *name = ((const struct poptOption *)options->pdata[i])->longName;
		if (!name || !g_str_has_prefix(name, flag + 2))
			continue;
		if ((meant && strcmp(meant, name) != 0) || strcmp(name, flag + 2) == 0)
			return NULL;
		meant = name;
	}
	return meant ? g_strconcat("--", meant, word + strlen(flag), NULL) : NULL;
}

// Else "-time" would pass for "-t ime".
static struct error *check_dashes(const struct command *command, const char *const *words,
				  unsigned count)
{
	g_autoptr(GPtrArray) options = options_list(command->options);
	for (; count && strcmp(*words, "--") != 0; words++, count--) {
		for (unsigned i = 0; **words == '-' && i < options->len; i++) {
			const char *name = ((const struct poptOption *)options->pdata[i])->longName;
			if (name && strlen(name) > 2 && strcmp(*words + 1, name) == 0)
				return error_usage("'%s' needs two dashes: --%s", *words, name);
		}
	}
	return NULL;
}

static struct error *parse(const struct command *command, poptContext parser)
{
	int result;
	do
		result = poptGetNextOpt(parser);
	while (result >= 0);
	const char *word = poptBadOption(parser, POPT_BADOPTION_NOALIAS);
	if (result == POPT_ERROR_BADOPT)
		return unknown_option(command, word);
	if (result != -1)
		return error_usage("%s: %s; see 'fastreport %s --help'", word, poptStrerror(result),
				   command->name);
	if (!command->arguments && poptPeekArg(parser))
		return unexpected_argument(poptPeekArg(parser));
	return NULL;
}

static char **line_for_popt(const struct command *command, const char *const *words)
{
	g_autoptr(GStrvBuilder) line = g_strv_builder_new();
	g_strv_builder_add(line, "fastreport");
	for (; *words && strcmp(*words, "--") != 0; words++) {
		g_autofree char *full = spell_out(command, *words);
		g_strv_builder_add(line, options_close_optional_value(full ?: *words));
	}
	g_strv_builder_addv(line, (const char **)words);
	return g_strv_builder_end(line);
}

// Stores the options in their variables, and prints and opens nothing. A flag that the subcommand
// lacks is an error; values are judged only when it runs. Call command_line_deinit() either way.
static struct error *command_line_parse(struct command_line *line, const struct command *command,
					const char *const *words)
{
	*line = (struct command_line){ .words = line_for_popt(command, words),
				       .perf_spellings = perf_spellings(command) };
	const struct poptOption table[] = {
		{ "help", 'h', POPT_ARG_NONE, &line->wants_help, 0, NULL, NULL },
		{ "no-pager", 0, POPT_ARG_NONE, &line->wants_no_pager, 0, NULL, NULL },
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)command->options, 0, NULL, NULL },
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, line->perf_spellings, 0, NULL, NULL },
		POPT_TABLEEND,
	};
	line->parser = poptGetContext(
		NULL, (int)g_strv_length(line->words), (const char **)line->words, table,
		command->arguments_are_command ? POPT_CONTEXT_POSIXMEHARDER : 0);
	struct error *err = parse(command, line->parser);
	line->arguments = poptGetArgs(line->parser);
	unsigned own_words = g_strv_length((char **)words);
	if (command->arguments_are_command && line->arguments) {
		own_words -= g_strv_length((char **)line->arguments);
		line->arguments = words + own_words;
	}
	struct error *dashes = check_dashes(command, words, own_words);
	error_destroy(dashes ? err : NULL);
	err = dashes ?: err;
	return err;
}

static void command_line_deinit(struct command_line *line)
{
	poptFreeContext(line->parser);
	g_free(line->perf_spellings);
	g_strfreev(line->words);
}

enum exit_status command_main(const struct command *command, const char *const *words)
{
	struct command_line line;
	struct error *err = command_line_parse(&line, command, words);
	if (err || line.wants_help)
		stand_in_hand_over();
	stand_in_vet_flags(command, (const char *const *)line.words);
	if (line.wants_no_pager)
		pager_disable();
	if (!err && line.wants_help)
		help_print_command(command, false);
	enum exit_status status =
		err || line.wants_help ? message_conclude(err) : invoke(command, line.arguments);
	command_line_deinit(&line);
	return status;
}
