#include "merge/sched/step.h"

#include "ingest/format/side_band.h"

#define HOW_TO_RECORD                                                                              \
	"record with `perf sched record PROGRAM`, or for that program alone with `perf record -e " \
	"sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new --switch-events PROGRAM`"

// NULL if the event's samples tell all that a step needs.
static const char *flaw_of(const struct event *event)
{
	bool is_placed = event_has(event, PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU);
	return why_event_skips(event)
		       ?: is_placed ? NULL
				    : ", as its samples lack their time or CPU";
}

// Takes the first usable event of that tracepoint. If there is none, `flaw` may say why.
static const struct event *use_tracepoint(const struct recording *recording,
					  enum sched_tracepoint wanted, struct sched_events *events,
					  const char **flaw)
{
	for (size_t i = 0; i < recording->events.all.count; i++) {
		const struct event *event = &recording->events.all.items[i];
		struct sched_layout layout = sched_layout_of(event);
		if (layout.tracepoint != wanted)
			continue;
		if (!flaw_of(event)) {
			events->layouts[i] = layout;
			return event;
		}
		*flaw = flaw_of(event);
	}
	return NULL;
}

static struct error *lack(const struct recording *recording, const char *name, const char *flaw)
{
	return error_format("this needs a sample of every %s, which %s lacks%s; " HOW_TO_RECORD,
			    name, recording->name, flaw);
}

struct error *sched_events_find(const struct recording *recording, bool needs_wakeups,
				struct sched_events *ret)
{
	*ret = (struct sched_events){ .layouts = g_new0(struct sched_layout,
							recording->events.all.count) };
	const char *flaw = "";
	const struct event *switches = use_tracepoint(recording, TRACEPOINT_SWITCH, ret, &flaw);
	if (!switches)
		return lack(recording, "sched:sched_switch", flaw);
	ret->has_stacks = event_has_stacks(switches);
	flaw = "";
	ret->has_wakeups = use_tracepoint(recording, TRACEPOINT_WAKING, ret, &flaw) ||
			   use_tracepoint(recording, TRACEPOINT_WAKEUP, ret, &flaw);
	if (needs_wakeups && !ret->has_wakeups)
		return lack(recording, "sched:sched_waking", flaw);
	use_tracepoint(recording, TRACEPOINT_WAKEUP_NEW, ret, &flaw);
	ret->has_migrations = use_tracepoint(recording, TRACEPOINT_MIGRATE, ret, &flaw);
	ret->has_runtimes = use_tracepoint(recording, TRACEPOINT_RUNTIME, ret, &flaw);
	ret->has_switch_records = event_list_has_switch_records(&recording->events);
	return NULL;
}

void sched_events_deinit(struct sched_events *events)
{
	g_free(events->layouts);
}

void step_reader_init(struct step_reader *reader)
{
	reader->arena = (struct arena){ 0 };
	intern_table_init(&reader->names, &reader->arena);
}

void step_reader_deinit(struct step_reader *reader)
{
	intern_table_deinit(&reader->names);
	arena_deinit(&reader->arena);
}

const char *step_reader_name(struct step_reader *reader, struct bytes name)
{
	char text[64] = "";
	memcpy(text, name.data, MIN(name.size, sizeof(text) - 1));
	return intern_copy(&reader->names, text);
}

static bool read_task_record(const struct chunk_item *item, struct step *ret)
{
	struct task_record task;
	if (!task_record_decode(item->record, &task))
		return false;
	ret->kind = item->record->type == PERF_RECORD_FORK ? STEP_FORK : STEP_EXIT;
	ret->task = (struct sched_task){ task.pid, task.tid, NULL };
	ret->actor = (struct sched_task){ task.parent_pid, task.parent_tid, NULL };
	return true;
}

bool step_from_record(struct step_reader *reader, const struct chunk_item *item, struct step *ret)
{
	const struct record *record = item->record;
	struct origin origin;
	struct comm_record comm;
	if (!origin_decode(item->layout, record, &origin))
		return false;
	*ret = (struct step){ origin.time, { origin.pid, origin.tid, NULL }, .cpu = origin.cpu };
	switch (record->type) {
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		ret->kind = STEP_IN_RECORD;
		return !(record->misc & PERF_RECORD_MISC_SWITCH_OUT) && origin.tid > 0;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return read_task_record(item, ret) && ret->task.tid > 0;
	case PERF_RECORD_COMM:
		if (!comm_record_decode(record, &comm))
			return false;
		ret->kind = comm.is_exec ? STEP_EXEC : STEP_NAME;
		ret->task = (struct sched_task){ comm.pid, comm.tid,
						 intern_copy(&reader->names, comm.name) };
		return comm.tid > 0;
	default:
		return false;
	}
}
