#include "cli/commands/browse.h"

#include "cli/options/listing_options.h"
#include "cli/process/fatal.h"
#include "tui/terminal.h"

bool browser_is_possible(void)
{
	return terminal_is_usable();
}

void browse_widen_request(struct profile_request *request)
{
	request->optional |= NEEDS_SYMBOLS | NEEDS_THREADS | NEEDS_HOSTS | NEEDS_STACKS;
}

struct error *browse_profile(struct session *session, const struct profile *profile,
			     const struct browser_options *options)
{
	g_auto(GStrv) warnings = warnings_lines(session->run->warnings);
	struct browser_input input = { profile, session->run->pool,
				       .warnings = (const char *const *)warnings };
	struct error *err =
		listing_options_resolve(session, &input.annotator, &input.listing_style);
	if (err)
		return err;
	SCOPED(browser_destroy) struct browser *browser = browser_create(&input, options);
	timings_end_pass(session->run->timings, "rows");
	fatal_call_first(terminal_restore);
	err = terminal_run(browser);
	fatal_call_first(NULL);
	timings_end_pass(session->run->timings, "browse");
	return err;
}
