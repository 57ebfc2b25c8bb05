// The options of `report`.
#pragma once

#include "cli/options/options.h"
#include "load/views/report.h"

// What the rows are: also for other subcommands that show them.
#define ROW_OPTIONS OPTION_GROUP(row_option_table, NULL)
#define LAYOUT_OPTIONS OPTION_GROUP(layout_option_table, NULL)

extern const struct poptOption row_option_table[], layout_option_table[];

// Whether the options ask for a layout that only the text has.
bool report_options_need_text(void);

// Call it first. Rows then go by self time, and text has only the larger ones, without graphs.
void report_options_default_to_top(bool is_text);

// Makes a request of the options. `needs` are besides those that they imply. The loader owns what
// the request points to.
struct error *report_options_resolve(struct loader *loader, enum report_use use,
				     const struct view_needs *needs, struct report_request *ret);
// Also carries it out.
struct error *report_options_load(struct loader *loader, enum report_use use,
				  const struct view_needs *needs, struct report *ret);
