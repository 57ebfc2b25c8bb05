#include "output/inspect/event_list_text.h"

#include <inttypes.h>

#include "base/text.h"
#include "output/inspect/attr_text.h"

static void append_fields(struct buffer *out, const struct event *event)
{
	if (event->attr.type != PERF_TYPE_TRACEPOINT) {
		buffer_append_string(out, "(not a tracepoint)");
		return;
	}
	size_t start = out->size;
	const struct trace_fields *fields =
		event->trace_format ? &event->trace_format->fields : &(struct trace_fields){ 0 };
	FOR_EACH_TRACE_FIELD (field, fields)
		if (!field->is_common)
			buffer_printf(out, "%s%s", out->size == start ? "trace_fields: " : ",",
				      field->name);
	if (out->size == start)
		buffer_append_string(out, "(no trace field)");
}

static void append_event(struct buffer *out, const struct event *event,
			 const struct event_list_style *style)
{
	bool has_details = style->shows_attrs || style->shows_frequency;
	text_append_printable(out, event->name);
	buffer_append_string(out, has_details || style->shows_fields ? ": " : "");
	if (style->shows_attrs)
		attr_text_append(out, event, ": ");
	else if (style->shows_frequency)
		buffer_printf(out, "sample_%s=%" PRIu64, event->attr.freq ? "freq" : "period",
			      (uint64_t)event->attr.sample_period);
	if (style->shows_fields) {
		buffer_append_string(out, has_details ? ", " : "");
		append_fields(out, event);
	}
	buffer_append_string(out, "\n");
}

// The members of a group follow one another, so each adds its part of the line.
static void append_member(struct buffer *out, const struct event_list *events,
			  const struct event *event)
{
	bool is_first = event->leader == event->index;
	bool is_last = event->index + 1 == events->all.count || event[1].leader != event->leader;
	if (is_first && !is_last && g_strcmp0(event->group_name, "{anon_group}") != 0)
		text_append_printable(out, event->group_name ?: "");
	buffer_append_string(out, !is_first ? "," : is_last ? "" : "{");
	text_append_printable(out, event->name);
	buffer_append_string(out, !is_last ? "" : is_first ? "\n" : "}\n");
}

void event_list_text_append(struct buffer *out, const struct event_list *events,
			    const struct event_list_style *style)
{
	bool has_tracepoints = false, has_groups = false;
	for (size_t i = 0; i < events->all.count; i++) {
		const struct event *event = &events->all.items[i];
		if (style->shows_groups)
			append_member(out, events, event);
		else
			append_event(out, event, style);
		has_tracepoints |= event->attr.type == PERF_TYPE_TRACEPOINT;
		has_groups |= event->leader != i;
	}
	// Scripts drop or look for these lines, so they are perf's to the letter.
	if (has_tracepoints && !style->shows_fields)
		buffer_append_string(out, "# Tip: use 'perf evlist --trace-fields' to show fields "
					  "for tracepoint events\n");
	if (has_groups && !style->shows_groups)
		buffer_append_string(out,
				     "# Tip: use 'perf evlist -g' to show group information\n");
}
