#include "cli/commands/inspect.h"

#include "cli/invocation/pager.h"
#include "cli/process/progress_bar.h"
#include "ingest/open_recording.h"
#include "output/inspect/header_text.h"
#include "output/inspect/raw_dump.h"
#include "output/inspect/record_stats.h"
#include "output/inspect/task_list.h"

struct error *inspect_print_header(const struct recording *recording, bool extended)
{
	struct buffer text = { 0 };
	header_text_append(&text, recording, extended);
	return destination_drain(STANDARD_OUTPUT, &text);
}

// The pager starts late, so that the bar can be seen.
static struct error *print_stats(struct recording *recording, const struct inspection *inspection)
{
	struct buffer text = { 0 };
	if (inspection->has_header)
		header_text_append(&text, recording, inspection->header_is_extended);
	struct error *err = record_stats_append(recording, progress_bar_start(), &text);
	progress_bar_erase();
	if (err) {
		buffer_deinit(&text);
		return err;
	}
	pager_start(inspection->command);
	return destination_drain(STANDARD_OUTPUT, &text);
}

struct error *inspect(const struct invocation *call, const struct inspection *inspection)
{
	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct error *err = open_only_recording(call, &recording);
	if (err)
		return err;
	recording->lateness = LATENESS_TOLERATED; // No sample gets a name here.
	if (inspection->kind == INSPECT_STATS)
		return print_stats(recording, inspection);
	pager_start(inspection->command);
	if (inspection->has_header)
		err = inspect_print_header(recording, inspection->header_is_extended);
	if (err || inspection->kind == INSPECT_NOTHING_MORE)
		return err;
	if (inspection->kind == INSPECT_RECORDS)
		return raw_dump_write(recording, STANDARD_OUTPUT);
	return task_list_write(recording, inspection->kind == INSPECT_MAPPINGS, STANDARD_OUTPUT);
}
