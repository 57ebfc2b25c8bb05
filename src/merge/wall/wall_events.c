#include "merge/wall/wall_events.h"

#include "base/advice.h"
#include "ingest/header/record_command.h"

#define RECORD_LINE                                                                                \
	"perf record -e cpu-clock/freq=999/,sched:sched_switch,sched:sched_waking "                \
	"--switch-events --call-graph dwarf"

static bool is_placed(const struct event *event)
{
	return event_has(event, PERF_SAMPLE_TID | PERF_SAMPLE_TIME);
}

static bool ticks_while_running(const struct event *event)
{
	uint64_t config = event->attr.config;
	if (event->attr.type == PERF_TYPE_SOFTWARE)
		return config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK;
	return strstr(event->name, "cycles") && event->attr.type != PERF_TYPE_TRACEPOINT;
}

static void add_lack(GString *lacks, const char *what, const char *why)
{
	g_string_append_printf(lacks, "%s%s%s", lacks->len ? " and " : "", what, why);
}

static const struct event *find_clock(const struct event_list *events, GString *lacks)
{
	for (size_t i = 0; i < events->all.count; i++)
		if (ticks_while_running(&events->all.items[i]) && is_placed(&events->all.items[i]))
			return &events->all.items[i];
	add_lack(lacks, "cpu-clock", "");
	return NULL;
}

static const struct event *find_tracepoint(const struct event_list *events,
					   enum sched_tracepoint wanted, const char *name,
					   GString *lacks)
{
	const char *why_it_skips = NULL;
	for (size_t i = 0; i < events->all.count; i++) {
		const struct event *event = &events->all.items[i];
		if (sched_layout_of(event).tracepoint != wanted || !is_placed(event))
			continue;
		why_it_skips = why_event_skips(event);
		if (!why_it_skips)
			return event;
	}
	g_autofree char *what = g_strconcat(why_it_skips ? "some samples of " : "", name, NULL);
	add_lack(lacks, what, why_it_skips ?: "");
	return NULL;
}

struct error *wall_events_find(const struct recording *recording, struct wall_events *ret)
{
	const struct event_list *events = &recording->events;
	g_autoptr(GString) lacks = g_string_new(NULL);
	ret->clock = find_clock(events, lacks);
	ret->switches = find_tracepoint(events, TRACEPOINT_SWITCH, "sched:sched_switch", lacks);
	ret->wakings = find_tracepoint(events, TRACEPOINT_WAKING, "sched:sched_waking", lacks);
	if (!event_list_has_switch_records(events) || !events->have_times)
		add_lack(lacks, "switch events", "");
	if (record_command_of(recording).lacks_cpus)
		add_lack(lacks, "some CPUs", ", on which a thread may have gone on");
	if (lacks->len)
		return error_format("for wall-clock time, %s lacks %s; record with `" RECORD_LINE
				    "`%s",
				    recording->name, lacks->str, advice_text(ADVICE_RECORD_WAITS));
	ret->switch_layout = sched_layout_of(ret->switches);
	ret->waking_layout = sched_layout_of(ret->wakings);
	return NULL;
}
