// The options that choose and weigh samples.
#pragma once

#include "base/run/filter.h"
#include "cli/options/options.h"

#define FILTER_OPTIONS OPTION_GROUP(filter_option_table, "Filters:")
// For subcommands that show a profile.
#define WEIGHT_OPTIONS OPTION_GROUP(weight_option_table, "Weights:")

// For report and script, and for each of them alone.
#define SWITCH_OPTIONS OPTION_GROUP(switch_option_table, NULL)
#define REPORT_FILTER_OPTIONS OPTION_GROUP(report_filter_option_table, NULL)
#define SCRIPT_FILTER_OPTIONS OPTION_GROUP(script_filter_option_table, NULL)

extern const struct poptOption switch_option_table[], report_filter_option_table[],
	script_filter_option_table[];
extern const struct poptOption filter_option_table[], weight_option_table[];
// For subcommands that run perf, which itself chooses the events, processes and CPUs.
extern const struct poptOption name_filter_option_table[];

// Once the command line is parsed. The request borrows `*filter`, which the caller destroys.
struct error *filter_options_resolve(struct request *request, struct filter **filter);
