#include "ingest/recording_end.h"

#include "ingest/record_command.h"

// The most that perf is taken to need for starting and finishing. A copy is no slower.
#define OVERHEAD_NS (UINT64_C(2) * 1000 * 1000 * 1000)
#define OVERHEAD_NS_PER_BYTE 1000

// From the file's birth to its last change. 0 if that cannot have been perf's doing, as in a copy.
static uint64_t time_spent_writing(const struct recording *recording, struct time_range records)
{
	if (recording->born_ns <= 0 || recording->modified_ns <= recording->born_ns)
		return 0;
	uint64_t spent = (uint64_t)(recording->modified_ns - recording->born_ns);
	return spent >= records.last - records.first ? spent : 0;
}

struct recording_end recording_end_of(const struct recording *recording, struct time_range records)
{
	struct recording_end by_records = { records.last, "its last record" };
	struct record_command command = record_command_of(recording);
	if (!command.is_attached || records.first > records.last)
		return by_records;
	uint64_t spent = time_spent_writing(recording, records);
	uint64_t overhead = OVERHEAD_NS + OVERHEAD_NS_PER_BYTE * recording->total_size;
	// The sleep may have been interrupted.
	bool has_slept = command.time_slept && (!spent || spent >= command.time_slept);
	struct recording_end end =
		has_slept ? (struct recording_end){ records.first + command.time_slept,
						    "the end of the `sleep` in its command line" }
			  : (struct recording_end){ records.first + spent - MIN(spent, overhead),
						    "shortly before its file was finished" };
	return end.time > records.last ? end : by_records;
}
