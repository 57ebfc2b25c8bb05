#include "cli/options/colour_option.h"

#include <unistd.h>

static const char *typed = "auto"; // popt stores NULL for the flag without a value.

const struct poptOption colour_option_table[] = {
	{ "stdio-color", 0, POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL | POPT_ARGFLAG_DOC_HIDDEN,
	  &typed, 0, "colour large shares (auto; without a value, always)", "always|never|auto" },
	POPT_TABLEEND,
};

static bool terminal_wants_colour(void)
{
	const char *no_colour = g_getenv("NO_COLOR"), *kind = g_getenv("TERM");
	return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) && kind &&
	       strcmp(kind, "dumb") != 0;
}

struct error *colour_option_resolve(bool *ret)
{
	enum {
		ALWAYS,
		NEVER,
		AUTO
	};
	static const char *const words[] = {
		[ALWAYS] = "always", [NEVER] = "never", [AUTO] = "auto", NULL
	};
	unsigned choice = ALWAYS;
	struct error *err = option_choice("--stdio-color", typed, words, &choice);
	*ret = choice == AUTO ? terminal_wants_colour() : choice == ALWAYS;
	return err;
}
