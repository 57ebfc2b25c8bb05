#include "dimension/sample_fields.h"

#include <inttypes.h>

#include "dimension/field_list.h"
#include "ingest/header/tracepoints.h"

static struct bytes data_of(const struct observation *seen)
{
	const struct trace_fields *fields = event_trace_fields(seen->item->event);
	return fields ? trace_data(fields, seen->sample->raw) : (struct bytes){ 0 };
}

struct raw_value sample_fields_take(const struct observation *seen,
				    G_GNUC_UNUSED const void *layout)
{
	if (!seen->item->event->trace_format)
		return (struct raw_value){ 0 };
	return (struct raw_value){ sample_context(seen), seen->sample->raw };
}

struct label_value sample_trace_resolve(const struct observation *seen,
					G_GNUC_UNUSED const void *layout,
					G_GNUC_UNUSED struct raw_value raw)
{
	struct buffer *text = &seen->observer->text;
	text->size = 0;
	return (struct label_value){ .text = observation_append_trace(seen, text)
						     ? buffer_as_string(text)
						     : NULL };
}

// As libtraceevent shows a field of which the print format says nothing.
static void append_by_type(struct buffer *out, const struct trace_field *field,
			   struct field_value value)
{
	if (value.type == FIELD_IS_STRING) {
		buffer_append(out, value.string.data, value.string.size);
	} else if (value.type == FIELD_IS_ARRAY) {
		buffer_append_string(out, "ARRAY[");
		for (size_t i = 0; i < value.string.size; i++)
			buffer_printf(out, "%s%02x", i ? ", " : "", value.string.data[i]);
		buffer_append_string(out, "]");
	} else if (field->is_pointer || (!field->is_signed && strstr(field->type, "long"))) {
		buffer_printf(out, "0x%" PRIx64, value.number);
	} else {
		buffer_printf(out, value.is_negative ? "%" PRId64 : "%" PRIu64, value.number);
	}
}

static const char *format_field(const struct observation *seen, const struct trace_field *field,
				struct field_value value, bool is_raw, struct buffer *out)
{
	out->size = 0;
	seen->observer->traced_task = seen->item->task;
	if (value.type == FIELD_IS_STRING ||
	    !tracepoint_append_field(seen->observer->tracepoints, seen->item->event,
				     seen->sample->raw, field, is_raw, out))
		append_by_type(out, field, value);
	return buffer_as_string(out);
}

struct label_value sample_field_resolve(const struct observation *seen,
					const struct trace_field *field, bool is_raw)
{
	struct field_value value =
		field ? field_value_of(field, data_of(seen)) : (struct field_value){ 0 };
	if (!value.type)
		return (struct label_value){ 0 };
	return field_label(value, format_field(seen, field, value, is_raw, &seen->observer->text));
}

struct label_value sample_fields_resolve(const struct observation *seen,
					 G_GNUC_UNUSED const void *layout,
					 G_GNUC_UNUSED struct raw_value identity)
{
	struct bytes data = data_of(seen);
	if (!data.size)
		return (struct label_value){ 0 };
	struct buffer *list = &seen->observer->text, raw = { 0 }, shown = { 0 };
	list->size = 0;
	FOR_EACH_TRACE_FIELD (field, &seen->item->event->trace_format->fields) {
		struct listed_field listed = { field->name, .value = field_value_of(field, data) };
		if (field->is_common || !listed.value.type)
			continue;
		listed.raw = format_field(seen, field, listed.value, true, &raw);
		listed.shown = format_field(seen, field, listed.value, false, &shown);
		field_list_append(list, &listed, field->may_be_address);
	}
	buffer_deinit(&raw);
	buffer_deinit(&shown);
	return (struct label_value){ .text = list->size ? buffer_as_string(list) : NULL };
}
