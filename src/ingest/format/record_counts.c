#include "ingest/format/record_counts.h"

void record_counts_add(struct record_counts *sum, const struct record_counts *more)
{
	for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++)
		sum->of_type[type] += more->of_type[type];
	sum->lost_samples += more->lost_samples;
	sum->lost_records += more->lost_records;
	sum->map_timeouts += more->map_timeouts;
	sum->malformed += more->malformed;
	sum->of_unknown_event += more->of_unknown_event;
	sum->of_unknown_layout += more->of_unknown_layout;
	sum->with_fields_outside += more->with_fields_outside;
}

void record_counts_report(const struct record_counts *counts, const char *name,
			  struct warnings *warnings)
{
	uint64_t of_unknown_type = 0;
	for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++)
		if (!record_type_is_known(type))
			of_unknown_type += counts->of_type[type];
	const struct {
		enum warning_kind kind;
		uint64_t count;
		const char *what;
	} causes[] = {
		{ WARNING_DAMAGE, counts->malformed, "malformed records skipped" },
		{ WARNING_DAMAGE, counts->of_unknown_event, "samples of an unknown event skipped" },
		{ WARNING_DAMAGE, counts->of_unknown_layout,
		  "samples skipped, as their layout is unknown (a later kernel's, or damaged)" },
		{ WARNING_DAMAGE, counts->with_fields_outside,
		  "samples with tracepoint fields that lie outside their record" },
		{ WARNING_DAMAGE,
		  counts->of_type[RECORD_COMPRESSED] + counts->of_type[RECORD_COMPRESSED2],
		  "compressed records skipped, as the header tells of no compression" },
		{ WARNING_NOTICE, of_unknown_type, "records of an unknown type skipped" },
		{ WARNING_NOTICE, counts->of_type[RECORD_AUXTRACE],
		  "AUX payloads (hardware traces) skipped" },
		{ WARNING_NOTICE, counts->lost_samples, "samples lost while recording" },
		{ WARNING_NOTICE, counts->lost_records,
		  "records lost to a full buffer while recording (try perf record -m)" },
		{ WARNING_NOTICE, counts->map_timeouts,
		  "processes whose mappings perf read only in part (raise its "
		  "--proc-map-timeout)" },
		{ WARNING_NOTICE, counts->of_type[PERF_RECORD_THROTTLE],
		  "times that the kernel throttled sampling" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(causes); i++)
		warnings_count(warnings, causes[i].kind, causes[i].count, "%s: %s", name,
			       causes[i].what);
	if (counts->of_type[RECORD_STAT_CONFIG] && !counts->of_type[PERF_RECORD_SAMPLE])
		warnings_add(warnings, WARNING_NOTICE,
			     "%s holds the counts of 'perf stat record', not samples: read it with "
			     "'perf stat report'",
			     name);
}
