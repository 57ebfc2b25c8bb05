// The groups of options that subcommands share, and parsers for the values of any option.
#pragma once

#include <popt.h>

#include "load/request.h"

// Rows for a subcommand's table. The options of a group that it leaves out keep their defaults.
// Without a title, help shows a group as the subcommand's own options.
#define OPTION_GROUP(table, title)                                                                 \
	{                                                                                          \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)(table), 0, title, NULL                   \
	}
#define COMMON_OPTIONS OPTION_GROUP(common_option_table, "Input and work:")
#define SYMBOL_OPTIONS OPTION_GROUP(symbol_option_table, "Stacks and symbols:")

// For subcommands that load a profile: all that the loader heeds.
#define PROFILE_OPTIONS                                                                            \
	COMMON_OPTIONS, OPTION_GROUP(input_option_table, "Many inputs:"), FILTER_OPTIONS,          \
		WEIGHT_OPTIONS, SYMBOL_OPTIONS

extern const struct poptOption common_option_table[], input_option_table[], symbol_option_table[];
extern const struct poptOption jobs_option_table[]; // For subcommands that read no file.

// What the engine's request has no use for.
struct shared_options {
	bool input_was_given;
	// Without -i: the default is standard input, or a recording may yet come there, too late.
	bool input_is_piped, input_is_in_doubt;
	unsigned jobs;
	bool timings;
	bool strict;
};

// Once the command line is parsed. Leaves the filter and the weights to filter_options_resolve().
struct error *shared_options_resolve(struct shared_options *ret, struct request *request);

// popt lets an optional value be the next word. This spells out a shared option whose value must be
// attached, so that it cannot swallow a file's name. Other words pass through.
const char *options_close_optional_value(const char *word);

// These leave `*ret` alone if `text` is NULL. `flag` is for the message, as in "--jobs".
struct error *option_integer(const char *flag, const char *text, uint32_t least, uint32_t most,
			     uint32_t *ret);
// A list such as "1,4-7". `ret` starts empty, and is for range_set_deinit() even after an error.
struct error *option_numbers(const char *flag, const char *text, uint32_t least, uint32_t most,
			     struct range_set *ret);
struct error *option_percent(const char *flag, const char *text, double *ret);
// Yields microseconds.
struct error *option_seconds(const char *flag, const char *text, double least, int most,
			     int64_t *ret);
// Yields an index into `choices`, which is NULL-ended.
struct error *option_choice(const char *flag, const char *text, const char *const *choices,
			    unsigned *ret);
