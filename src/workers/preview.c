#include "workers/preview.h"

#include <sys/stat.h>

#include "base/advice.h"
#include "ingest/header/features.h"
#include "ingest/open_recording.h"

// One of `pass` and `sink` is NULL.
static struct error *read_again(const struct recording *recording, const struct sample_pass *pass,
				struct sink *sink, const char *asker)
{
	struct stat status;
	if (stat(recording->name, &status) < 0 ||
	    !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		return error_format("%s goes through the recording twice, and %s can be read only "
				    "once%s",
				    asker, recording->name, advice_text(ADVICE_READ_FROM_FILE));
	SCOPED(warnings_destroy) struct warnings *unheard = warnings_create();
	struct run run = *recording->run;
	run.warnings = unheard;
	SCOPED(recording_destroy) struct recording *again = NULL;
	struct error *err = recording_open(&run, recording->name, &again);
	err = err ?: recording_use_files(again, recording->symfs, NULL);
	if (!err)
		recording_follow(again, recording);
	return err ?: pass ? sample_pass_run(pass, again, NULL) : pipeline_run(again, sink, NULL);
}

struct error *preview_run(const struct recording *recording, const struct sample_pass *pass,
			  enum setting asker)
{
	return read_again(recording, pass, NULL, setting_name(asker));
}

struct error *preview_feed(const struct recording *recording, struct sink *sink, const char *asker)
{
	return read_again(recording, NULL, sink, asker);
}

static void widen(struct time_range *span, struct time_range by)
{
	*span = (struct time_range){ MIN(span->first, by.first), MAX(span->last, by.last) };
}

static void begin_span(void *context G_GNUC_UNUSED, void *span)
{
	((struct time_range *)span)->first = UINT64_MAX;
}

static void note_time(const void *context G_GNUC_UNUSED, void *span,
		      const struct chunk_item *item G_GNUC_UNUSED,
		      const struct selected_sample *found)
{
	widen(span, (struct time_range){ found->sample.origin.time, found->sample.origin.time });
}

static void collect_span(void *whole, void *span)
{
	widen(whole, *(struct time_range *)span);
}

struct error *preview_time_span(const struct recording *recording, struct time_range *ret)
{
	struct cursor noted = feature_cursor(recording, FEATURE_SAMPLE_TIME);
	ret->first = cursor_u64(&noted);
	ret->last = cursor_u64(&noted);
	// perf notes the times that it made up for its sums of sleeps like any others.
	if (ret->first && ret->first < ret->last && !recording->events.have_off_cpu_time)
		return NULL;

	*ret = (struct time_range){ .first = UINT64_MAX };
	const struct sample_pass pass = {
		.context = ret,
		.state_size = sizeof(*ret),
		.begin = begin_span,
		.visit = note_time,
		.collect = collect_span,
	};
	struct error *err = preview_run(recording, &pass, SETTING_TIME_SHARES);
	ret->first = MIN(ret->first, ret->last);
	return err;
}
