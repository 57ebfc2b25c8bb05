#include "cli/commands/browse.h"

#include "cli/options/listing_options.h"
#include "cli/process/fatal.h"
#include "tui/terminal.h"

bool browser_is_possible(void)
{
	return terminal_is_usable();
}

struct browser_options browser_options_of(const struct report_options *options)
{
	return (struct browser_options){
		.query = options->query,
		.columns = options->columns,
		.groups = options->grouping != GROUP_NONE,
		.all_events_together = options->grouping == GROUP_ALL,
		.is_nested = options->outline.is_nested,
		.no_trees = options->graph.shape == GRAPH_NONE,
		.trees = options->graph.tree,
		.least_percent = options->outline.least_percent,
		.search = options->outline.symbol_substring,
	};
}

struct error *browse_on_terminal(struct browser *browser)
{
	fatal_call_first(terminal_restore);
	struct error *err = terminal_run(browser);
	fatal_call_first(NULL);
	return err;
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
	err = browse_on_terminal(browser);
	timings_end_pass(call->run->timings, "browse");
	return err;
}
