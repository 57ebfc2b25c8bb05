#include "cli/load.h"

#include "merge/aggregate.h"
#include "profile/narrow.h"

const struct poptOption input_option_table[] = { POPT_TABLEEND };

struct error *load_profile(struct session *session, const char *path,
			   const struct profile_request *request, const struct profile **ret)
{
	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct error *err =
		session_open_recording(session, path ?: session->options->input, &recording);
	if (err)
		return err;
	const struct aggregate_options options = {
		.needs = request->needs | request->wishes,
		.time_quantum = request->time_quantum,
		.split_by_cpu = session->options->split_by_cpu,
		.off_cpu = session->filters.off_cpu,
		.selection = session_selection(session),
		.progress = session_progress(session),
	};
	struct profile *profile;
	err = aggregate_recording(recording, session_symcache(session, request->detail), &options,
				  &profile);
	progress_bar_erase(&session->progress_bar);
	if (err)
		return err;
	session_own(session, profile, (GDestroyNotify)profile_destroy);
	profile_hide_frames(profile, session->filters.filter);
	if (session->filters.shares_are_relative)
		profile_retotal(profile);
	*ret = profile;
	return NULL;
}
