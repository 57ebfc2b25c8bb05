#include "ingest/recording_end.h"

#include "ingest/header/record_command.h"

#define MILLISECOND UINT64_C(1000000)

// About the most that perf needs for starting and finishing. A copy is no slower.
#define OVERHEAD_NS (500 * MILLISECOND)
#define OVERHEAD_NS_PER_BYTE 1000
#define BPF_OVERHEAD_NS                                                                            \
	(1000 * MILLISECOND) // The thread that watches BPF programs is slow to stop.

// A command that perf starts itself is recorded from its exec to its exit, which leaves a record.
static bool started_its_command(const struct event_list *events)
{
	for (size_t i = 0; i < events->all.count; i++)
		if (events->all.items[i].attr.enable_on_exec)
			return true;
	return false;
}

static uint64_t overhead_of(const struct recording *recording)
{
	bool watches_bpf = false;
	for (size_t i = 0; i < recording->events.all.count; i++)
		watches_bpf |= recording->events.all.items[i].attr.bpf_event;
	return OVERHEAD_NS + OVERHEAD_NS_PER_BYTE * recording->total_size +
	       (watches_bpf ? BPF_OVERHEAD_NS : 0);
}

// From the file's birth to its last change. 0 if that cannot have been perf's doing, as in a copy.
static uint64_t time_spent_writing(const struct recording *recording, struct time_range records)
{
	if (recording->born_ns <= 0 || recording->modified_ns <= recording->born_ns)
		return 0;
	uint64_t spent = (uint64_t)(recording->modified_ns - recording->born_ns);
	return spent >= records.last - records.first ? spent : 0;
}

struct recording_end recording_end_of(const struct recording *recording, struct time_range records,
				      bool is_cpu_wide)
{
	struct recording_end by_records = { records.last, "its last record" };
	struct record_command command = record_command_of(recording);
	if (is_cpu_wide || started_its_command(&recording->events) || command.is_excerpt ||
	    records.first > records.last)
		return by_records;
	uint64_t spent = time_spent_writing(recording, records);
	uint64_t overhead = overhead_of(recording);
	// The sleep may have been interrupted.
	bool has_slept = command.time_slept && (!spent || spent >= command.time_slept);
	struct recording_end end =
		has_slept ? (struct recording_end){ records.first + command.time_slept,
						    "the end of the `sleep` in its command line" }
			  : (struct recording_end){ records.first + spent - MIN(spent, overhead),
						    "shortly before its file was finished" };
	return end.time > records.last ? end : by_records;
}
