// The options that choose and weigh samples.
#pragma once

#include "base/run/filter.h"
#include "cli/options/options.h"

#define FILTER_OPTIONS OPTION_GROUP(filter_option_table, "Filters:")
// For subcommands that show a profile.
#define WEIGHT_OPTIONS OPTION_GROUP(weight_option_table, "Weights:")

extern const struct poptOption filter_option_table[], weight_option_table[];

struct filter_options {
	struct filter *filter; // For the caller to destroy.
	const char *time_text; // Of --time, as typed; else NULL.
	bool shares_are_relative;
	bool off_cpu;
};

// Once the command line is parsed.
struct error *filter_options_resolve(struct filter_options *ret);
