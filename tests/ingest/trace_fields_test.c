#include <inttypes.h>

#include "ingest/format/trace_fields.h"
#include "support/command.h"
#include "support/given_tracepoints.h"

static const char *value_of(const struct trace_field *field, struct bytes data)
{
	uint64_t number;
	struct bytes bytes;
	if (field->kind == TRACE_INTEGER)
		return trace_field_integer(field, data, &number) ? format("%" PRId64, number)
								 : "outside";
	if (field->kind == TRACE_STRING)
		return trace_field_string(field, data, &bytes)
			       ? format("'%.*s'", (int)bytes.size, bytes.data)
			       : "outside";
	if (!trace_field_bytes(field, data, &bytes))
		return "outside";
	const char *text = "array";
	for (size_t i = 0; i < trace_array_length(field, bytes); i++)
		text = format("%s %" PRId64, text, trace_array_element(field, bytes, i));
	return text;
}

#define BYTES(text)                                                                                \
	{                                                                                          \
		(const uint8_t *)(text), sizeof(text) - 1                                          \
	}

static const struct {
	const char *line;
	struct bytes data;
	const char *value;
	bool is_big_endian;
} readings[] = {
	{ FIELD("s8 x", 1, 1, 1), BYTES("\0\xfe"), .value = "-2" },
	{ FIELD("u8 x", 1, 1, 0), BYTES("\0\xfe"), .value = "254" },
	{ FIELD("short x", 0, 2, 1), BYTES("\xfe\xff"), .value = "-2" },
	{ FIELD("short x", 0, 2, 1), BYTES("\xff\xfe"), "-2", true },
	{ FIELD("unsigned int x", 0, 4, 0), BYTES("\xff\0\0\1"), "4278190081", true },
	{ FIELD("const void * x", 0, 8, 0), BYTES("\1\0\0\0\1\0\0\0"), .value = "4294967297" },
	{ FIELD("int x", 1, 4, 1), BYTES("\0\0\0\0"), .value = "outside" },
	{ FIELD("char x[4]", 0, 4, 1), BYTES("ab\0d"), .value = "'ab'" },
	{ FIELD("char x[TASK_COMM_LEN]", 0, 4, 1), BYTES("abcdef"), .value = "'abcd'" },
	{ FIELD("char x[]", 2, 0, 1), BYTES("abcdef"), .value = "'cdef'" },
	{ FIELD("__data_loc char[] x", 1, 4, 1), BYTES("-\6\0\3\0-ab\0"), .value = "'ab'" },
	{ FIELD("__data_loc char[] x", 1, 4, 1), BYTES("-\0\3\0\6-ab\0"), "'ab'", true },
	{ FIELD("__data_loc char[] x", 1, 4, 1), BYTES("-\6\0\4\0-ab\0"), .value = "outside" },
	{ FIELD("__data_loc char[] x", 1, 4, 1), BYTES("-\0\0"), .value = "outside" },
	{ FIELD("__data_loc char[] x", 0, 4, 1), BYTES("\4\0\0\0"), .value = "''" },
	{ FIELD("__rel_loc char[] x", 1, 4, 1), BYTES("-\1\0\3\0-ab\0"), .value = "'ab'" },
	{ FIELD("__rel_loc char[] x", 1, 4, 1), BYTES("-\2\0\3\0-ab\0"), .value = "outside" },
	{ FIELD("__data_loc u16[] x", 0, 4, 0), BYTES("\4\0\4\0\1\0\2\0"), .value = "array 1 2" },
	{ FIELD("word_t x[2]", 0, 4, 1), BYTES("\0\1\xff\xff"), "array 1 -1", true },
	{ FIELD("__u8 x[sizeof(struct in_addr)]", 0, 4, 0), BYTES("\177\0\0\1"),
	  .value = "array 127 0 0 1" },
	{ FIELD("struct odd x", 0, 3, 0), BYTES("\1\2\3"), .value = "array 1 2 3" },
};

TEST_EACH(a_field_is_read_as_it_is_declared, readings)
{
	struct arena arena = { 0 };
	const struct trace_fields fields = trace_fields_parse(
		(struct bytes){ (const uint8_t *)readings[_i].line, strlen(readings[_i].line) }, 1,
		(struct trace_abi){ readings[_i].is_big_endian, 8 }, &arena);
	const struct trace_field *field = trace_field_named(&fields, "x");
	ck_assert_ptr_nonnull(field);
	ck_assert_str_eq(value_of(field, readings[_i].data), readings[_i].value);
	ck_assert_int_eq(trace_fields_fit(&fields, readings[_i].data),
			 strcmp(readings[_i].value, "outside") != 0);
	ck_assert_str_eq(value_of(field, (struct bytes){ 0 }), "outside");
	arena_deinit(&arena);
}

struct named {
	uint16_t offset, size;
	char text[8];
};

TEST(fields_outside_their_record_are_counted_as_damage)
{
	int event = given_tracepoint(.name = "fs:open",
				     .fields = FIELD("__data_loc char[] name", 8, 4, 1));
	given_sample(.time = 1, TRACE_DATA(event, struct named, 12, 4, "abc"));
	write_recording();
	assert_lacks(fastreport("report", "-s", "comm").err, "outside");

	given_sample(.time = 2, TRACE_DATA(event, struct named, 12, 400, "abc"));
	given_sample(.time = 3, .raw = trace_data_of(event, NULL, 0), .raw_size = 4);
	write_recording();
	struct outcome outcome = fastreport("report", "-s", "comm");
	assert_contains(outcome.err, "fields that lie outside their record: 2\n");
	assert_contains(outcome.out, "Samples: 3 ");
}
