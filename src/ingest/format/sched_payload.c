#include "ingest/format/sched_payload.h"

static enum sched_tracepoint tracepoint_named(const char *name)
{
	static const char *const names[] = {
		[TRACEPOINT_SWITCH] = "sched_switch",
		[TRACEPOINT_WAKING] = "sched_waking",
		[TRACEPOINT_WAKEUP] = "sched_wakeup",
		[TRACEPOINT_WAKEUP_NEW] = "sched_wakeup_new",
		[TRACEPOINT_MIGRATE] = "sched_migrate_task",
		[TRACEPOINT_RUNTIME] = "sched_stat_runtime",
	};
	for (enum sched_tracepoint i = TRACEPOINT_SWITCH; i < G_N_ELEMENTS(names); i++)
		if (strcmp(name, names[i]) == 0)
			return i;
	return TRACEPOINT_OTHER;
}

// One that is missing makes the layout that of no known tracepoint.
static const struct trace_field *require(struct sched_layout *layout, const char *name,
					 enum trace_field_kind kind)
{
	const struct trace_field *field = trace_field_named(layout->fields, name);
	if (!field || field->kind != kind)
		layout->tracepoint = TRACEPOINT_OTHER;
	return field;
}

// The print format lists the bits, as in `{ 0x00000002, "D" }`. Higher ones mark a preemption.
static void read_letters(struct sched_layout *layout, struct bytes format)
{
	g_autofree char *text = g_strndup((const char *)format.data, format.size);
	for (char *at = text; (at = strchr(at, '{'));) {
		uint64_t bit = g_ascii_strtoull(at + 1, &at, 0);
		at += strspn(at, ", ");
		if (__builtin_popcountll(bit) != 1 || bit >> SCHED_STATE_BITS || at[0] != '"' ||
		    !g_ascii_isalpha(at[1]))
			continue;
		// 'x' is the state of a thread that has ended, in kernels before 4.14.
		layout->letters[__builtin_ctzll(bit)] = (char)(at[1] == 'x' ? 'X' : at[1]);
		layout->letter_bits |= (uint32_t)bit;
	}
	if (layout->letter_bits)
		return;
	static const char current[] = "SDTtXZPI";
	memcpy(layout->letters, current, sizeof(current));
	layout->letter_bits = (1 << strlen(current)) - 1;
}

static void find_switch_fields(struct sched_layout *layout)
{
	layout->tid = require(layout, "prev_pid", TRACE_INTEGER);
	layout->name = require(layout, "prev_comm", TRACE_STRING);
	layout->priority = require(layout, "prev_prio", TRACE_INTEGER);
	layout->state = require(layout, "prev_state", TRACE_INTEGER);
	layout->next_tid = require(layout, "next_pid", TRACE_INTEGER);
	layout->next_name = require(layout, "next_comm", TRACE_STRING);
	layout->next_priority = require(layout, "next_prio", TRACE_INTEGER);
}

static void find_thread_fields(struct sched_layout *layout)
{
	layout->tid = require(layout, "pid", TRACE_INTEGER);
	layout->name = require(layout, "comm", TRACE_STRING);
	if (layout->tracepoint == TRACEPOINT_RUNTIME) {
		layout->runtime = require(layout, "runtime", TRACE_INTEGER);
		return;
	}
	layout->priority = require(layout, "prio", TRACE_INTEGER);
	bool moves = layout->tracepoint == TRACEPOINT_MIGRATE;
	layout->from_cpu = moves ? require(layout, "orig_cpu", TRACE_INTEGER) : NULL;
	layout->to_cpu = require(layout, moves ? "dest_cpu" : "target_cpu", TRACE_INTEGER);
}

struct sched_layout sched_layout_of(const struct event *event)
{
	struct sched_layout layout = { .fields = event_trace_fields(event) };
	const struct trace_format *format = event->trace_format;
	if (!layout.fields || strcmp(format->system, "sched") != 0)
		return layout;
	layout.tracepoint = tracepoint_named(format->name);
	layout.flags = require(&layout, "common_flags", TRACE_INTEGER);
	layout.running_tid = require(&layout, "common_pid", TRACE_INTEGER);
	if (layout.tracepoint == TRACEPOINT_SWITCH) {
		find_switch_fields(&layout);
		read_letters(&layout, format->text);
	} else if (layout.tracepoint != TRACEPOINT_OTHER) {
		find_thread_fields(&layout);
	}
	return layout;
}
