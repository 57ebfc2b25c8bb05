// The fields of a tracepoint's sample, as values and as labels. A label is taken as the bytes of
// its fields, so each distinct one is formatted only once.
// Threads: as for the observer.
#pragma once

#include "base/run/field_value.h"
#include "dimension/observation.h"

static inline enum field_type field_type_of(const struct trace_field *field)
{
	return field->kind == TRACE_INTEGER  ? FIELD_IS_NUMBER
	       : field->kind == TRACE_STRING ? FIELD_IS_STRING
					     : FIELD_IS_ARRAY;
}

// `data` is from trace_data(). A field that lies outside it is missing.
static inline struct field_value field_value_of(const struct trace_field *field, struct bytes data)
{
	struct field_value value = { .type = field_type_of(field) };
	bool fits = field->kind == TRACE_INTEGER  ? trace_field_integer(field, data, &value.number)
		    : field->kind == TRACE_STRING ? trace_field_string(field, data, &value.string)
						  : trace_field_bytes(field, data, &value.string);
	value.is_negative = field->is_signed && (int64_t)value.number < 0;
	return fits ? value : (struct field_value){ 0 };
}

// All that a field's text depends on besides its bytes: the event, and the kernel's code, which
// names addresses.
static inline uint64_t sample_context(const struct observation *seen)
{
	return address_space_serial(seen->item->task->kernel) * (MOST_EVENTS + 1) +
	       seen->item->event->index;
}

// `field` is one of the observation's event, or NULL.
static inline struct raw_value sample_field_take(const struct observation *seen,
						 const struct trace_field *field)
{
	struct bytes bytes;
	if (!field ||
	    !trace_field_bytes(
		    field, trace_data(&seen->item->event->trace_format->fields, seen->sample->raw),
		    &bytes))
		return (struct raw_value){ 0 };
	return (struct raw_value){ sample_context(seen), { bytes.data, bytes.size } };
}

struct label_value sample_field_resolve(const struct observation *seen,
					const struct trace_field *field, bool is_raw);

// For the rows `trace` and `fields`. The label of the second is a field list.
struct raw_value sample_fields_take(const struct observation *seen, const void *layout);
struct label_value sample_trace_resolve(const struct observation *seen, const void *layout,
					struct raw_value raw);
struct label_value sample_fields_resolve(const struct observation *seen, const void *layout,
					 struct raw_value raw);
