#include "cli/commands/inspect.h"

#include "cli/invocation/pager.h"
#include "cli/process/progress_bar.h"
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

struct error *inspect_stats(const struct invocation *call)
{
	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct buffer text = { 0 };
	struct error *err = open_only_recording(call, &recording);
	err = err ?: record_stats_append(recording, progress_bar_start(), &text);
	progress_bar_erase();
	if (err)
		return err;
	pager_start("report");
	return destination_drain(STANDARD_OUTPUT, &text);
}

struct error *inspect_dump(const struct invocation *call)
{
	SCOPED(recording_destroy) struct recording *recording = NULL;
	return open_only_recording(call, &recording) ?: raw_dump_write(recording, STANDARD_OUTPUT);
}
