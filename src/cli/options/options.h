// The groups of options that subcommands share, and parsers for the values of any option.
#pragma once

#include <popt.h>

#include "symcache/symcache.h"

// Rows for a subcommand's table. The options of a group that it leaves out keep their defaults.
// Without a title, help shows a group as the subcommand's own options.
#define OPTION_GROUP(table, title)                                                                 \
	{                                                                                          \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)(table), 0, title, NULL                   \
	}
#define COMMON_OPTIONS OPTION_GROUP(common_option_table, "Input and work:")
#define SYMBOL_OPTIONS OPTION_GROUP(symbol_option_table, "Stacks and symbols:")

#define DEFAULT_INPUT "perf.data"

extern const struct poptOption common_option_table[], symbol_option_table[];

struct shared_options {
	const char *const *inputs; // Every -i, or else the default; NULL-ended.
	const char *input;	   // The first of them.
	bool input_was_given;
	bool input_is_piped; // There was no -i, and the default is standard input.
	unsigned jobs;
	bool split_by_cpu;
	bool timings;
	bool strict;
	uint32_t max_stack;
	bool stitches;
	bool max_stack_was_given;
	const char *guest_modules;
	struct symcache_options symbols; // `lines` is never set: the view decides.
};

// Once the command line is parsed.
struct error *shared_options_resolve(struct shared_options *ret);

// popt lets an optional value be the next word. This spells out a shared option whose value must be
// attached, so that it cannot swallow a file's name. Other words pass through.
const char *options_close_optional_value(const char *word);

// These leave `*ret` alone if `text` is NULL. `flag` is for the message, as in "--jobs".
struct error *option_integer(const char *flag, const char *text, uint32_t least, uint32_t most,
			     uint32_t *ret);
struct error *option_percent(const char *flag, const char *text, double *ret);
// Yields an index into `choices`, which is NULL-ended.
struct error *option_choice(const char *flag, const char *text, const char *const *choices,
			    unsigned *ret);
