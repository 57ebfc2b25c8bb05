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

static const struct event *find_clock(const struct event_list *events)
{
	for (size_t i = 0; i < events->all.count; i++)
		if (ticks_while_running(&events->all.items[i]) && is_placed(&events->all.items[i]))
			return &events->all.items[i];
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
	ret->shown = ret->clock = find_clock(events);
	if (!ret->clock)
		add_lack(lacks, "cpu-clock", "");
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

static bool marks_switches(const struct event *event)
{
	if (event->attr.type == PERF_TYPE_SOFTWARE)
		return event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES;
	return event->attr.type == PERF_TYPE_TRACEPOINT &&
	       g_str_has_prefix(event->name, "sched:sched_switch");
}

// What keeps the event's samples from starting sleeps, or NULL.
static const char *lack_of(const struct event_list *events, const struct event *event)
{
	if (why_event_skips(event))
		return "a sample of every context switch";
	if (!event_list_has_switch_records(events) || !events->have_times)
		return "switch events";
	return is_placed(event) ? NULL : "the thread and time of each sample";
}

struct error *off_cpu_events_find(const struct recording *recording, struct wall_events *ret)
{
	const struct event_list *events = &recording->events;
	const char *lack = "samples of sched:sched_switch", *why = NULL;
	for (size_t i = 0; lack && i < events->all.count; i++) {
		const struct event *event = &events->all.items[i];
		if (event->is_off_cpu_time)
			ret->shown = ret->shown ?: event;
		if (!marks_switches(event))
			continue;
		lack = lack_of(events, event);
		why = why_event_skips(event);
		if (!lack)
			*ret = (struct wall_events){
				.clock = find_clock(events),
				.switches = event,
				.shown = event,
				.switch_layout = sched_layout_of(event),
				.lacks_cpus = record_command_of(recording).lacks_cpus,
			};
	}
	if (ret->shown)
		return NULL;
	return error_format("%s needs %s, which %s lacks%s; record with `perf record -e "
			    "sched:sched_switch --switch-events --call-graph dwarf`%s",
			    setting_name(SETTING_OFF_CPU), lack, recording->name, why ?: "",
			    advice_text(ADVICE_RECORD_WAITS));
}
