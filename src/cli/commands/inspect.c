#include "cli/commands/inspect.h"

#include "cli/process/pager.h"
#include "ingest/open_recording.h"
#include "output/inspect/header_text.h"
#include "output/inspect/raw_dump.h"
#include "output/inspect/record_stats.h"

struct error *inspect_print_header(const struct recording *recording, bool extended)
{
	struct buffer text = { 0 };
	header_text_append(&text, recording, extended);
	return destination_drain(STANDARD_OUTPUT, &text);
}

struct error *inspect_stats(struct session *session)
{
	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct buffer text = { 0 };
	struct error *err = session_open_recording(session, session->options->input, &recording);
	err = err ?: record_stats_append(recording, session_progress(session), &text);
	progress_bar_erase(&session->progress_bar);
	if (err)
		return err;
	pager_start("report");
	return destination_drain(STANDARD_OUTPUT, &text);
}

struct error *inspect_dump(struct session *session)
{
	SCOPED(recording_destroy) struct recording *recording = NULL;
	return session_open_recording(session, session->options->input, &recording)
		       ?: raw_dump_write(recording, STANDARD_OUTPUT);
}
