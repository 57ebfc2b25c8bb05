#include "workers/preview.h"

#include <sys/stat.h>

#include "ingest/header/features.h"
#include "ingest/open_recording.h"

struct error *preview_run(const struct recording *recording, struct sink *sink, const char *flag)
{
	struct stat status;
	if (stat(recording->name, &status) < 0 ||
	    !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		return error_format("%s goes through the recording twice, and %s can be read only "
				    "once; save it to a file, and name that with -i",
				    flag, recording->name);
	SCOPED(warnings_destroy) struct warnings *unheard = warnings_create();
	struct run run = *recording->run;
	run.warnings = unheard;
	SCOPED(recording_destroy) struct recording *again = NULL;
	struct error *err = recording_open(&run, recording->name, &again);
	err = err ?: recording_use_files(again, recording->symfs, NULL);
	return err ?: pipeline_run(again, sink, NULL);
}

struct span_sink {
	struct sink sink;
	struct time_range *spans; // One for each worker.
};

static void widen(struct time_range *span, struct time_range by)
{
	*span = (struct time_range){ MIN(span->first, by.first), MAX(span->last, by.last) };
}

static void note_times(struct sink *sink, unsigned worker, const struct chunk *chunk,
		       struct buffer *out G_GNUC_UNUSED)
{
	struct time_range *shared = &CONTAINER_OF(sink, struct span_sink, sink)->spans[worker];
	struct time_range span = *shared;
	struct chunk_reader reader = chunk_read(chunk);
	struct sample sample;
	for (struct chunk_item item; chunk_next(&reader, &item);)
		if (chunk_item_sample(&item, &sample))
			widen(&span, (struct time_range){ sample.origin.time, sample.origin.time });
	*shared = span;
}

struct error *preview_time_span(const struct recording *recording, struct time_range *ret)
{
	struct cursor noted = feature_cursor(recording, FEATURE_SAMPLE_TIME);
	ret->first = cursor_u64(&noted);
	ret->last = cursor_u64(&noted);
	// perf notes the times that it made up for its sums of sleeps like any others.
	if (ret->first && ret->first < ret->last && !recording->events.have_off_cpu_time)
		return NULL;

	unsigned workers = pool_size(recording->run->pool);
	g_autofree struct time_range *spans = g_new(struct time_range, workers);
	*ret = (struct time_range){ .first = UINT64_MAX };
	for (unsigned worker = 0; worker < workers; worker++)
		spans[worker] = *ret;
	struct span_sink sink = { .sink.consume = note_times, .spans = spans };
	struct error *err = preview_run(recording, &sink.sink, "--time in percent");
	for (unsigned worker = 0; worker < workers; worker++)
		widen(ret, spans[worker]);
	ret->first = MIN(ret->first, ret->last);
	return err;
}
