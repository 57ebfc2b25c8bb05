#include "cli/commands/browse.h"

#include "cli/options/listing_options.h"
#include "cli/process/fatal.h"
#include "tui/terminal.h"

bool browser_is_possible(void)
{
	return terminal_is_usable();
}

struct error *browse_profile(const struct invocation *call, const struct profile *profile,
			     const struct browser_options *options)
{
	g_auto(GStrv) warnings = warnings_lines(call->run->warnings);
	struct browser_input input = { profile, call->run->pool,
				       .warnings = (const char *const *)warnings };
	struct error *err =
		listing_options_resolve(call->loader, &input.annotator, &input.listing_style);
	if (err)
		return err;
	SCOPED(browser_destroy) struct browser *browser = browser_create(&input, options);
	timings_end_pass(call->run->timings, "rows");
	fatal_call_first(terminal_restore);
	err = terminal_run(browser);
	fatal_call_first(NULL);
	timings_end_pass(call->run->timings, "browse");
	return err;
}
