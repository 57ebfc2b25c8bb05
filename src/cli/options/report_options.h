// The options of `report`, and the loading of the profile that they ask for.
#pragma once

#include "cli/session.h"
#include "output/report/report.h"

// What the rows are: also for other subcommands that show them.
#define ROW_OPTIONS OPTION_GROUP(row_option_table, NULL)
#define LAYOUT_OPTIONS OPTION_GROUP(layout_option_table, NULL)

extern const struct poptOption row_option_table[], layout_option_table[];

enum report_use {
	REPORT_AS_TEXT,
	REPORT_AS_DATA,	   // The rows alone, without graphs.
	REPORT_IN_BROWSER, // Where the user can turn children on, and zoom into a thread.
};

// Whether the options ask for a layout that only the text has.
bool report_options_need_text(void);

// Some defaults depend on what was recorded, so the options are complete only after loading.
// The session owns the profile, and all that the options point to.
struct error *report_load(struct session *session, enum report_use use,
			  struct report_options *options, const struct profile **ret);
