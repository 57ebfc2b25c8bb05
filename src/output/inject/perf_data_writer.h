// Writes a perf.data with the events and features of another, around the records that it is given.
// Threads: one at a time.
#pragma once

#include "base/run/time_ranges.h"
#include "ingest/format/side_band.h"
#include "ingest/header/recording.h"
#include "output/destination.h"

struct perf_data_shape {
	bool is_pipe_layout; // Otherwise the destination must be an empty, regular file.
	bool has_converted_samples;
	bool is_compressed;
};

struct perf_data_writer;

// Writes what comes before the records.
struct error *perf_data_writer_create(const struct recording *model, struct perf_data_shape shape,
				      struct destination to, struct perf_data_writer **ret);
void perf_data_writer_destroy(struct perf_data_writer *writer);
DEFINE_SCOPED(struct perf_data_writer, perf_data_writer_destroy)

// Whether the writer says anew what a record of this type said, so that it must be left out.
bool perf_data_writer_replaces(uint32_t type);

// `records` are whole.
struct error *perf_data_writer_add(struct perf_data_writer *writer, struct bytes records);
// Tells which build ran at a path; an entry without an id, that it is unknown. Except in a pipe,
// where it is too late, that corrects the listed id.
void perf_data_writer_check_build_id(struct perf_data_writer *writer,
				     const struct build_id_record *entry);
// The same, and lists the id if the path has none. Comes before the first records that need it.
struct error *perf_data_writer_add_build_id(struct perf_data_writer *writer,
					    const struct build_id_record *entry);
// `unpacked_bytes` is the size that the records had before they were compressed.
struct error *perf_data_writer_finish(struct perf_data_writer *writer, uint64_t unpacked_bytes);

// In place of adding and finishing, for records that are not compressed: adds them and finishes,
// any number of times. A file is a recording at every moment after the first, and stays as it was
// if this fails. Then the writer can only be destroyed.
struct error *perf_data_writer_extend(struct perf_data_writer *writer, struct bytes records);
// Of the first and the last sample, which a recording that was piped in does not tell.
void perf_data_writer_set_sample_times(struct perf_data_writer *writer, struct time_range times);
