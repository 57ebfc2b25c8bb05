#include "merge/spans/span_events.h"

#include "base/advice.h"
#include "ingest/header/record_command.h"

#define NAME_JOINT ".."

// The kernel's pairs that do not simply nest. Both names go on alike, as with sys_enter_read.
static const struct known_pair {
	const char *system, *enter, *exit, *key;
	enum span_nesting nesting;
} known_pairs[] = {
	{ "raw_syscalls", "sys_enter", "sys_exit", "id", SPANS_NEVER_NEST },
	{ "syscalls", "sys_enter_", "sys_exit_", "__syscall_nr", SPANS_NEVER_NEST },
	// A mutex begins again each time that it goes from spinning to sleeping, and ends once.
	{ "lock", "contention_begin", "contention_end", "lock_addr", SPANS_NEST_BY_KEY },
};

// What follows `start` in the name of a tracepoint of that system, or NULL.
static const char *rest_of_name(const struct event *event, const char *system, const char *start)
{
	const struct trace_format *format = event->trace_format;
	return format && strcmp(format->system, system) == 0 &&
			       g_str_has_prefix(format->name, start)
		       ? format->name + strlen(start)
		       : NULL;
}

static const struct known_pair *known_pair_of(const struct event *enter, const struct event *exit)
{
	for (size_t i = 0; i < G_N_ELEMENTS(known_pairs); i++) {
		const struct known_pair *pair = &known_pairs[i];
		const char *rest = rest_of_name(enter, pair->system, pair->enter);
		if (rest && g_strcmp0(rest, rest_of_name(exit, pair->system, pair->exit)) == 0)
			return pair;
	}
	return NULL;
}

const struct trace_field *span_event_integer(const struct event *event, const char *name)
{
	const struct trace_fields *fields = event_trace_fields(event);
	const struct trace_field *field = fields ? trace_field_named(fields, name) : NULL;
	return field && field->kind == TRACE_INTEGER ? field : NULL;
}

// Probes of the kernel have the same field, so they are told by their usual systems.
static bool is_in_user_code(const struct event *event)
{
	if (span_event_integer(event, "__probe_ip") || span_event_integer(event, "__probe_func"))
		return !rest_of_name(event, "probe", "") && !rest_of_name(event, "kprobes", "");
	return rest_of_name(event, "user_events", "") || event->attr.type == PERF_TYPE_BREAKPOINT;
}

static struct error *check_event(const struct event *event)
{
	const char *why = why_event_skips(event);
	if (why)
		return error_format("%s lacks most of its occurrences%s", event->name, why);
	if (!event_has(event, PERF_SAMPLE_TID | PERF_SAMPLE_TIME))
		return error_format("%s lacks the thread and time of each sample", event->name);
	return NULL;
}

struct error *span_events_pair(const struct event *enter, const struct event *exit,
			       struct span_events *ret)
{
	const struct known_pair *pair = known_pair_of(enter, exit);
	*ret = (struct span_events){ .enter.event = enter, .exit.event = exit };
	if (pair && span_event_integer(enter, pair->key) && span_event_integer(exit, pair->key)) {
		ret->enter.key = span_event_integer(enter, pair->key);
		ret->exit.key = span_event_integer(exit, pair->key);
	}
	ret->nesting = pair		       ? pair->nesting
		       : is_in_user_code(exit) ? SPANS_MAY_BE_LEFT
					       : SPANS_NEST;
	return check_event(enter) ?: check_event(exit);
}

// Handlers of interrupts end on the CPU on which they began.
static bool stays_on_its_cpu(const struct event *event)
{
	return rest_of_name(event, "irq", "") || rest_of_name(event, "irq_vectors", "") ||
	       rest_of_name(event, "timer", "hrtimer_expire_") ||
	       rest_of_name(event, "timer", "timer_expire_") ||
	       rest_of_name(event, "csd", "csd_function_");
}

// What follows a tracepoint's system, or NULL. Other events have at most modifiers behind a colon.
static const char *without_system(const char *name)
{
	const char *colon = strchr(name, ':');
	return colon && colon[1 + strspn(colon + 1, "ukhIGHpPSDWebR")] ? colon + 1 : NULL;
}

// Only modifiers or terms may follow it.
static bool starts_with_name(const char *whole, const char *name)
{
	if (!g_str_has_prefix(whole, name))
		return false;
	const char *rest = whole + strlen(name);
	return !*rest || *rest == '/' || (*rest == ':' && !without_system(rest));
}

static bool is_called(const char *whole, const char *name)
{
	return starts_with_name(whole, name) ||
	       (without_system(whole) && starts_with_name(without_system(whole), name));
}

char *span_events_name(const struct span_events *events)
{
	return g_strconcat(events->enter.event->name, NAME_JOINT, events->exit.event->name, NULL);
}

bool span_names_fit(struct span_names names, const char *name)
{
	g_auto(GStrv) sides = g_strsplit(name, NAME_JOINT, 2);
	return sides[0] && sides[1] && is_called(sides[0], names.enter) &&
	       is_called(sides[1], names.exit);
}

char *span_names_spell(struct span_names names)
{
	return g_strconcat(without_system(names.enter) ?: names.enter, ",",
			   without_system(names.exit) ?: names.exit, NULL);
}

static struct error *find_event(const struct event_list *events, const char *name,
				const struct event **ret)
{
	g_autoptr(GString) names = g_string_new(NULL);
	unsigned count = 0;
	for (size_t i = 0; i < events->all.count; i++) {
		const struct event *event = &events->all.items[i];
		if (strcmp(event->name, name) == 0) {
			*ret = event;
			return NULL;
		}
		if (is_called(event->name, name) && !count++)
			*ret = event;
		if (!event_is_dummy(event))
			g_string_append_printf(names, "%s%s", names->len ? ", " : "", event->name);
	}
	if (count == 1)
		return NULL;
	return error_format("it has %s called '%s'; its events are %s",
			    count ? "several events" : "no event", name, names->str);
}

struct error *span_events_find(const struct recording *recording, struct span_names names,
			       struct span_events *ret)
{
	const struct event *enter = NULL, *exit = NULL;
	struct error *err = find_event(&recording->events, names.enter, &enter);
	err = err ?: find_event(&recording->events, names.exit, &exit);
	if (!err && enter == exit)
		err = error_format("both names are of %s", enter->name);
	err = err ?: span_events_pair(enter, exit, ret);
	if (!err && record_command_of(recording).lacks_cpus &&
	    !(stays_on_its_cpu(enter) && stays_on_its_cpu(exit)))
		err = error_format(ONLY_SOME_CPUS);
	return error_wrap(err, "%s cannot be used with %s", setting_name(SETTING_SPAN),
			  recording->name);
}

uint64_t span_side_key(const struct span_side *side, const struct sample *sample)
{
	uint64_t key = 0;
	if (side->key)
		trace_field_integer(side->key, sample->raw, &key);
	return key;
}
